"""Vidra: auto-graded exercises on feature selection and data leakage."""

__version__ = "0.2.0"
