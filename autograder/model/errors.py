"""Errors that are not a student's mistake."""


class UserError(Exception):
    """Something the person at the command line can put right. Shown as one message."""


class GraderFault(Exception):
    """Vidra or the host failed. No score may be drawn from such a run."""
