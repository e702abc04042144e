"""What the hidden tests share."""
