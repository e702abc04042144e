"""What people type into the pages."""
