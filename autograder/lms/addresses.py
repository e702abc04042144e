"""Which addresses Vidra will send a token or a grade to."""

from urllib.parse import SplitResult

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_secure(url: SplitResult) -> bool:
    """HTTPS, or plain HTTP that never leaves this machine."""
    if url.scheme == "http":
        return url.hostname in LOOPBACK
    return url.scheme == "https" and bool(url.hostname)
