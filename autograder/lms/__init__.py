"""Reads the exports and rosters of each LMS, and writes what is uploaded to it."""
