"""Reads a notebook or a script, known by its content and not by its name."""

import json
import re
from typing import Any

from autograder.intake import refusal, scripts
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
WEB_PAGE = re.compile(r"<[!?a-z]|from: <saved by|mime-version:")
MERGE_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)
MAX_CHECKER_OUTPUT = 20_000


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
    is_markdown = scripts.is_markdown(name, text)
    if WEB_PAGE.match(start) and not (is_markdown and name.lower().endswith("md")):
        raise Refusal(Status.UNSUPPORTED, "other_format", format="HTML")
    if start.startswith("{"):
        work = _notebook(name, text)
    elif "\0" in text.rstrip("\0"):
        raise Refusal(Status.UNSUPPORTED, "not_code")
    else:
        work = (scripts.markdown if is_markdown else scripts.python)(name, _clean(text))
    size = sum(len(cell.source) for cell in work.cells if cell.is_code)
    require_at_most(size, refusal.MAX_CODE, "too_much_code")
    return work


def _notebook(name: str, text: str) -> Work:
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        cause = "merge_conflict" if MERGE_CONFLICT.search(text) else "broken_notebook"
        raise Refusal(Status.UNREADABLE, cause) from error
    try:
        cells = notebook.get("cells")
        if cells is None:  # format 3
            cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        cells = [cell for cell in cells if isinstance(cell, dict)]
        has_outputs = any(map(_outputs, cells))  # if they were cleared, they show no error either
        read = tuple(_cell(cell, has_outputs) for cell in cells)
        checks = (cell for cell, own in zip(cells, read, strict=True) if "checker." in own.source)
        return Work(name, read, checker_said=frozenset(x for c in checks for x in _printed(c)))
    except (KeyError, TypeError) as error:
        raise Refusal(Status.UNSUPPORTED, "not_code") from error


def _outputs(cell: dict[str, Any]) -> list[dict[str, Any]]:
    outputs = cell.get("outputs")
    return [one for one in outputs if isinstance(one, dict)] if isinstance(outputs, list) else []


def _printed(cell: dict[str, Any]) -> list[str]:
    texts = (output.get("text") for output in _outputs(cell))
    pieces = (piece for text in texts for piece in (text if isinstance(text, list) else [text]))
    return "".join(p for p in pieces if isinstance(p, str))[:MAX_CHECKER_OUTPUT].splitlines()


def _cell(cell: dict[str, Any], has_outputs: bool) -> Cell:
    source = _clean("".join(cell.get("source") or cell.get("input") or ""))
    is_code = cell.get("cell_type", "code") == "code"
    if not is_code:  # pasted pictures can run to megabytes
        source = re.sub(r"data:[\w/+]+;base64,[\w+/=]+", "", source)[:50_000]
    count = cell.get("execution_count")
    number = count if type(count) is int and 0 < count < 10**6 else None
    has_failed = any(output.get("output_type") == "error" for output in _outputs(cell))
    ran_well = bool(number) and has_outputs and not has_failed
    return Cell(source, is_code, _clean(str(cell.get("id", "")))[:64], number, ran_well)


def _clean(text: str) -> str:
    """Unix line ends, and nothing that cannot be written as UTF-8."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return text.encode(errors="replace").decode()
