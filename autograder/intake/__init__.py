"""Turns what students hand in into cells of code."""
