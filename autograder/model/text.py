"""Text from users' machines: decoding it, and comparing it loosely."""

import re
import unicodedata
from pathlib import Path

from bs4.dammit import UnicodeDammit


def decode(content: bytes) -> str:
    """Decode by the byte order mark, else as UTF-8, else in Hungarian Windows' code page."""
    encodings = ["utf-8", "cp1250", "latin-1"]
    return (content and UnicodeDammit(content, user_encodings=encodings).unicode_markup) or ""


def read_text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decode(path.read_bytes()))


def folded(text: str) -> str:
    """Lower-case letters and digits without accents, for comparing headers and names."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))


def number(text: str) -> float | None:
    """Parse a number with a decimal point or comma, ignoring thousands separators."""
    match = re.fullmatch(r"(-?[\d.,]*?)(?:[.,](\d+))?([eE][+-]?\d\d?)?", "".join(text.split()))
    if not match or not re.search(r"\d", match[1] + (match[2] or "")):
        return None
    return float(f"{re.sub('[.,]', '', match[1])}.{match[2] or 0}{match[3] or ''}")
