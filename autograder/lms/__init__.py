"""A module for each outside format: exports and rosters in, uploads out."""
