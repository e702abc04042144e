"""One submission's verdict."""
