"""Canvas, through the files that it exports and imports."""
