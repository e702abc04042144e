"""Moodle, by its downloads (`export`, `worksheet`) or directly (the rest)."""
