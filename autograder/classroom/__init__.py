"""A whole class: batch, resume and outputs."""
