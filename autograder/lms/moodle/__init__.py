"""Moodle, through its files (`export`, `worksheet`) or its web service (the other modules)."""
