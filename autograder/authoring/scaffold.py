"""`vidra new`: a small working assignment to start from."""

import re
from collections.abc import Iterable
from pathlib import Path

from autograder.model.assignment import BUNDLED
from autograder.model.errors import UserError
from autograder.model.storage import save, tree
from autograder.model.text import read_text
from autograder.report.notebook import ipynb
from autograder.sources import find

FOLDERS = ("assignments", "reference", "templates")
MODELS = BUNDLED / "templates" / "scaffold"
CELL = re.compile(r"^%% (raw|markdown|code)\n", re.MULTILINE)


def folders(name: str, root: Path) -> list[Path]:
    files = (file for top in FOLDERS for file in tree(MODELS / top, f"{top}/{name}/"))
    return _create(name, root, files)


def master(name: str, root: Path, language: str) -> list[Path]:
    pieces = CELL.split(read_text(MODELS / "master" / f"{language}.txt").replace("NAME", name))
    cells = enumerate(zip(pieces[1::2], pieces[2::2], strict=True))
    written = ipynb((kind, text.strip(), f"cell-{n}", False) for n, (kind, text) in cells).encode()
    folder = f"assignments/{name}/"
    data = tree(MODELS / "master" / language, folder)
    return _create(name, root, [(f"{folder}{name}.ipynb", written), *data])


def _create(name: str, root: Path, files: Iterable[tuple[str, bytes]]) -> list[Path]:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}", name):
        raise UserError("name an assignment with lower-case letters, digits and hyphens")
    if name in find.available() or any((root / folder / name).exists() for folder in FOLDERS):
        raise UserError(f"{name} exists already; choose another name")
    created = []
    for path, content in files:
        save(root / path, content)
        created.append(root / path)
    return created
