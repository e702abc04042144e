"""Grades a whole class from the command line, into an output folder."""
