"""Reads a notebook or a script, known by its content and not by its name."""

import json
import re
from typing import Any

from autograder.intake import refusal
from autograder.intake.refusal import Refusal, require_at_most
from autograder.model.result import Status
from autograder.model.text import decode
from autograder.model.work import Cell, Work

OTHER_FORMATS = {
    b"%PDF": "PDF",
    b"\xd0\xcf\x11\xe0": "Word",
    b"{\\rtf": "RTF",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"Rar!": "RAR",
    b"7z\xbc\xaf": "7z",
    b"\x1f\x8b": "gzip",
}
LOOKS_LIKE_CODE = re.compile(r"^(def \w+|import \w|from [\w.]+ import |\w+ *=(?!=))", re.MULTILINE)
TEXT_CELL = re.compile(r"^# ?%%.*\[(?:markdown|md)\].*\n((?:(?!# ?%%).+\n?|\n)*)", re.MULTILINE)
# Colab's export comments out the whole of a cell that starts with a cell magic.
COLAB_MAGIC = re.compile(
    r"^(# Commented out IPython.*\n# %%(?:time|capture).*\n)((?:#.*\n?)*)", re.M
)


def read(name: str, content: bytes) -> Work:
    for signature, kind in OTHER_FORMATS.items():
        if content.startswith(signature):
            raise Refusal(Status.UNSUPPORTED, "other_format", format=kind)
    if content.startswith(b"PK\x03\x04"):
        if b"PK\x05\x06" in content[-70_000:]:
            raise Refusal(Status.UNSUPPORTED, "other_format", format="Office")
        raise Refusal(Status.UNREADABLE, "broken_zip")
    text = decode(content).lstrip("\ufeff")
    start = text.lstrip()[:100].lower()
    if not start:
        raise Refusal(Status.EMPTY, "empty")
    if start.startswith(("<!doctype", "<html", "<?xml")):
        raise Refusal(Status.UNSUPPORTED, "other_format", format="HTML")
    work = _notebook(name, text) if start.startswith("{") else _script(name, text)
    size = sum(len(cell.source) for cell in work.cells if cell.is_code)
    require_at_most(size, refusal.MAX_CODE, "too_much_code")
    return work


def _notebook(name: str, text: str) -> Work:
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Refusal(Status.UNREADABLE, "broken_notebook") from error
    try:
        cells = notebook.get("cells")
        if cells is None:  # format 3
            cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        return Work(name, tuple(_cell(cell) for cell in cells if isinstance(cell, dict)))
    except (KeyError, TypeError) as error:
        raise Refusal(Status.UNSUPPORTED, "not_code") from error


def _cell(cell: dict[str, Any]) -> Cell:
    source = _clean("".join(cell.get("source") or cell.get("input") or ""))
    is_code = cell.get("cell_type", "code") == "code"
    if not is_code:  # pasted pictures can run to megabytes
        source = re.sub(r"data:[\w/+]+;base64,[\w+/=]+", "", source)[:50_000]
    return Cell(source, is_code, _clean(str(cell.get("id", "")))[:64])


def _script(name: str, text: str) -> Work:
    source = _clean(text)
    if "\0" in text.rstrip("\0") or not (
        name.lower().endswith(".py") or LOOKS_LIKE_CODE.search(source)
    ):
        raise Refusal(Status.UNSUPPORTED, "not_code")
    require_at_most(len(source), refusal.MAX_CODE, "too_much_code")
    source = COLAB_MAGIC.sub(lambda match: match[1] + _uncommented(match[2]), source)
    texts = (
        Cell(_uncommented(text).replace('"""', ""), is_code=False)
        for text in TEXT_CELL.findall(source)
    )
    return Work(name, (Cell(source), *texts), is_script=True)


def _uncommented(lines: str) -> str:
    return re.sub(r"^# ?", "", lines, flags=re.MULTILINE)


def _clean(text: str) -> str:
    """Unix line ends, and nothing that cannot be written as UTF-8."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return text.encode(errors="replace").decode()
