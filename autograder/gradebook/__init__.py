"""Grades and their history. A pure function turns an event into a new state and history rows."""
