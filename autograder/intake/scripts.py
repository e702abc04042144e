"""Work that is plain text: a script, a notebook exported as one, or a notebook in Markdown."""

import re

from autograder.intake import refusal
from autograder.intake.refusal import Refusal, require_at_most
from autograder.model.result import Status
from autograder.model.work import Cell, Work

LOOKS_LIKE_CODE = re.compile(r"^(def \w+|import \w|from [\w.]+ import |\w+ *=(?!=))", re.MULTILINE)
TEXT_CELL = re.compile(r"^# ?%%.*\[(?:markdown|md)\].*\n((?:(?!# ?%%).+\n?|\n)*)", re.MULTILINE)
MARIMO = re.compile(r"^app = marimo\.App\(", re.MULTILINE)  # its cells are function bodies

# Colab and jupytext export magics as comments. Magics that run or write code are restored.
EXPORTED = re.compile(r"^# (Commented out IPython magic|%%( |$)| +jupytext:)", re.MULTILINE)
LINE_MAGIC = re.compile(r"^([ \t]*)# ([ \t]*%(?:time|prun|run|pylab)\b)", re.MULTILINE)
COLAB_CELL_MAGIC = re.compile(
    r"^(# Commented out IPython.*\n)# %%(time|capture|writefile)\b(.*)\n((?:#.*\n?)*)", re.MULTILINE
)

# The opening of a code cell in jupytext, Quarto, R Markdown and MyST.
PYTHON_FENCE = r" ?\{?(i?python3?\b|code-cell\})"
MYST_OPTIONS = re.compile(r"\A(---\n.*?\n---\n|(:[\w-]+:[^\n]*\n)+)", re.DOTALL)


def python(name: str, source: str) -> Work:
    if not (name.lower().endswith(".py") or LOOKS_LIKE_CODE.search(source)):
        raise Refusal(Status.UNSUPPORTED, "not_code")
    require_at_most(len(source), refusal.MAX_CODE, "too_much_code")
    if MARIMO.search(source):
        raise Refusal(Status.UNSUPPORTED, "other_format", format="marimo")
    if EXPORTED.search(source):
        source = LINE_MAGIC.sub(r"\1\2", COLAB_CELL_MAGIC.sub(_restored, source))
    texts = (
        Cell(_uncommented(text).replace('"""', ""), is_code=False)
        for text in TEXT_CELL.findall(source)
    )
    return Work(name, (Cell(source), *texts), is_script=True)


def _restored(cell: re.Match[str]) -> str:
    """Uncomment a cell magic that Colab exported, keeping the line numbers."""
    note, magic, options, lines = cell.groups()
    if magic == "writefile":
        arguments = magic, options.strip(), _uncommented(lines)
        return f"{note}get_ipython().run_cell_magic{arguments!r}\n{lines}"
    return f"{note}# %%{magic}{options}\n{_uncommented(lines)}"


def _uncommented(lines: str) -> str:
    return re.sub(r"^# ?", "", lines, flags=re.MULTILINE)


def is_markdown(name: str, text: str) -> bool:
    return not name.lower().endswith(".py") and bool(re.search(f"(?m)^```+{PYTHON_FENCE}", text))


def markdown(name: str, source: str) -> Work:
    from markdown_it import MarkdownIt

    require_at_most(len(source), refusal.MAX_CODE, "too_much_code")
    lines, cells, reached = source.split("\n"), [], 0
    for token in MarkdownIt("zero").enable("fence").parse(source):
        if token.type == "fence" and token.map and re.match(PYTHON_FENCE, token.info):
            cells.append(Cell("\n".join(lines[reached : token.map[0]]).strip(), is_code=False))
            cells.append(Cell(MYST_OPTIONS.sub("", token.content).rstrip()))
            reached = token.map[1]
    cells.append(Cell("\n".join(lines[reached:]).strip(), is_code=False))
    return Work(name, tuple(cell for cell in cells if cell.source))
