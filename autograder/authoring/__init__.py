"""Builds and verifies assignments."""
