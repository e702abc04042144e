"""Files as the tests see them: the student's folder, with the assignment's own modules."""

import filecmp
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

OWN_RECORDS = {("autograder.model.failure", "Failure"), ("autograder.model.failure", "Place")}


class Files:
    """`given` is the assignment's own copy, which student code cannot reach."""

    def __init__(self, scratch: Path, given: Path, withheld: Collection[str]) -> None:
        self._scratch, self._given, self._withheld = scratch, given, withheld
        self._last_opened = ""
        self.on_refusal: Callable[[str], None] | None = None  # set while a test runs
        sys.path.append(str(given))
        sys.addaudithook(self._audit)

    def enter(self) -> None:
        os.chdir(self._scratch)

    def is_withheld_module(self, module: str) -> bool:
        path = module.replace(".", "/")
        return not {f"{path}.py", f"{path}/__init__.py"}.isdisjoint(self._withheld)

    def is_shared_module(self, module: str) -> bool:
        path = self._given.joinpath(*module.split("."))
        exists = path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()
        return exists and not self.is_withheld_module(module)

    def hand_over(self, arguments: Iterable[Any]) -> None:
        """A test that passes a withheld file's name to student code means it to be read."""
        for argument in arguments if self._withheld else ():
            is_path = issubclass(type(argument), str | Path)
            if is_path and (name := self._name(argument)) in self._withheld:
                (self._scratch / name).unlink(missing_ok=True)
                shutil.copyfile(self._given / name, self._scratch / name)

    def _name(self, path: str | Path) -> str:
        """From the student's folder. Empty for a path outside it."""
        whole = Path(os.path.normpath(self._scratch / path))
        is_inside = whole.is_relative_to(self._scratch)
        return whole.relative_to(self._scratch).as_posix() if is_inside else ""

    def _is_as_given(self, name: str) -> bool:
        try:
            return filecmp.cmp(self._given / name, self._scratch / name, shallow=False)
        except OSError:
            return False

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        """A test may not take a student's file for a withheld one, or unpickle what they made."""
        if event not in ("open", "pickle.find_class") or not (refuse := self.on_refusal):
            return
        self.on_refusal = None  # the checks open files too
        try:
            if (
                event == "open"
                and isinstance(args[0], str | Path)
                and (name := self._name(args[0]))
            ):
                self._last_opened = name
                is_refused = name in self._withheld and not self._is_as_given(name)
            else:
                is_foreign = event != "open" and args not in OWN_RECORDS
                is_refused = is_foreign and not self._is_as_given(self._last_opened)
        finally:
            self.on_refusal = refuse
        if is_refused:
            refuse("file")
            raise PermissionError("a test may not load this, as student code may have written it")
