"""Canvas, by its downloads."""
