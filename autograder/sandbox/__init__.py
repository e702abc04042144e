"""Runs student code in a confined process, and answers questions about it."""
