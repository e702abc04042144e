"""`vidra new`: a small working assignment to start from."""

import re
from pathlib import Path

from autograder.model.assignment import BUNDLED, available
from autograder.model.errors import UserError
from autograder.model.storage import save

FOLDERS = ("assignments", "reference", "templates")


def create(name: str, root: Path) -> list[Path]:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}", name):
        raise UserError("name an assignment with lower-case letters, digits and hyphens")
    if name in available() or any((root / folder / name).exists() for folder in FOLDERS):
        raise UserError(f"{name} exists already; choose another name")
    created = []
    for folder in FOLDERS:
        model = BUNDLED / "templates" / "scaffold" / folder
        for file in sorted(model.rglob("*.*")):
            if "__pycache__" not in file.parts:
                created.append(root / folder / name / file.relative_to(model))
                save(created[-1], file.read_bytes())
    return created
