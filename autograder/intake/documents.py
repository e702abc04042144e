"""Reads a notebook or a script, recognising the format by content and not by file name."""

import base64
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
CHECK = re.compile(r"checker\.|\.check\(")
FIGURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/svg+xml")
FIGURE = re.compile(rf"data:(?:{'|'.join(map(re.escape, FIGURE_TYPES))});base64,[A-Za-z0-9+/]+=*")
MAX_CHECKER_OUTPUT = 20_000
MAX_CHECKS = 200  # after one cell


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
        if cells is None:  # nbformat 3
            cells = [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        cells = [cell for cell in cells if isinstance(cell, dict)]
        has_outputs = any(map(_outputs, cells))  # cleared outputs would hide errors too
        read = tuple(_cell(cell, has_outputs) for cell in cells)
        checks = (cell for cell, own in zip(cells, read, strict=True) if CHECK.search(own.source))
        assignment = _at(notebook, "metadata", "otter", "assignment_name")
        return Work(
            name,
            read,
            checker_output=frozenset(line for cell in checks for line in _printed(cell)),
            figures={n: found for n, cell in enumerate(cells, 1) if (found := _figures(cell))},
            assignment_name=_clean(str(assignment or ""))[:100],
        )
    except (KeyError, TypeError) as error:
        raise Refusal(Status.UNSUPPORTED, "not_code") from error


def _outputs(cell: dict[str, Any]) -> list[dict[str, Any]]:
    outputs = cell.get("outputs")
    return [one for one in outputs if isinstance(one, dict)] if isinstance(outputs, list) else []


def _at(holder: Any, *keys: str) -> Any:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder


def _texts(value: Any) -> list[str]:
    return [x for x in (value if isinstance(value, list) else [value]) if isinstance(x, str)]


def _printed(cell: dict[str, Any]) -> list[str]:
    texts = (output.get("text") or _at(output, "data", "text/plain") for output in _outputs(cell))
    return "".join("".join(_texts(text)) for text in texts)[:MAX_CHECKER_OUTPUT].splitlines()


def _figures(cell: dict[str, Any]) -> tuple[str, ...]:
    """The images in a cell's outputs, attachments and text, as data URLs."""
    attached = cell.get("attachments")
    bundles = [output.get("data") for output in _outputs(cell)]
    bundles += attached.values() if isinstance(attached, dict) else ()
    is_code = cell.get("cell_type") == "code"
    found = [] if is_code else FIGURE.findall("".join(_texts(cell.get("source"))))
    for bundle in bundles:
        if kind := next((kind for kind in FIGURE_TYPES if _at(bundle, kind)), None):
            content = "".join(_texts(_at(bundle, kind)))
            if content.lstrip().startswith("<"):  # an SVG is saved as text
                content = base64.b64encode(content.encode(errors="replace")).decode()
            found += FIGURE.findall(f"data:{kind};base64,{''.join(content.split())}")[:1]
    return tuple(found)


def _cell(cell: dict[str, Any], has_outputs: bool) -> Cell:
    source = _clean("".join(cell.get("source") or cell.get("input") or ""))
    is_code = cell.get("cell_type", "code") == "code"
    if not is_code:  # pasted pictures can run to megabytes
        source = re.sub(r"data:[\w/+]+;base64,[\w+/=]+", "", source)[:50_000]
    count = cell.get("execution_count")
    number = count if type(count) is int and 0 < count < 10**6 else None
    has_failed = any(output.get("output_type") == "error" for output in _outputs(cell))
    ran_well = bool(number) and has_outputs and not has_failed
    checks = tuple(_texts(_at(cell, "metadata", "otter", "tests")))[:MAX_CHECKS]
    tags = _texts(_at(cell, "metadata", "tags"))
    is_ignored = "otter_ignore" in tags or bool(_at(cell, "metadata", "otter", "ignore"))
    name = _clean(str(cell.get("id", "")))[:64]
    return Cell(source, is_code, name, number, ran_well, checks, is_ignored)


def _clean(text: str) -> str:
    """Normalise line ends, and drop NULs and whatever cannot be encoded as UTF-8."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return text.encode(errors="replace").decode()
