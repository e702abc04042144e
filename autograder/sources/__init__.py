"""Finds and reads assignments: Vidra's folders, and otter's zips and master notebooks."""
