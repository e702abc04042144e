"""Files as the tests see them: the student's folder, with the assignment's own modules."""

import filecmp
import os
import shutil
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

OWN_RECORDS = {("autograder.model.failure", "Failure"), ("autograder.model.failure", "Place")}


class Files:
    """Controls a test's file access.

    `given` is the assignment's copy, which students cannot reach.
    """

    def __init__(self, scratch: Path, given: Path, withheld: Collection[str]) -> None:
        self._scratch, self._given, self._withheld = scratch, given, withheld
        self._last_opened = ""
        self.has_written = False  # the latest case wrote a file that student code can read
        self._refuse: Callable[[str], None] | None = None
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
        """Copy a withheld file to the student's folder if the test passes its name to them."""
        self._last_opened = ""  # so that nothing in the worker's reply can be unpickled
        for argument in arguments if self._withheld else ():
            is_path = issubclass(type(argument), str | Path)
            if is_path and (name := self._name(argument)) in self._withheld:
                (self._scratch / name).unlink(missing_ok=True)
                shutil.copyfile(self._given / name, self._scratch / name)

    def _name(self, path: str | Path) -> str:
        """The path relative to the student's folder. Empty for a path outside it."""
        whole = Path(os.path.normpath(self._scratch / path))
        is_inside = whole.is_relative_to(self._scratch)
        return whole.relative_to(self._scratch).as_posix() if is_inside else ""

    def _is_as_given(self, name: str) -> bool:
        try:
            return filecmp.cmp(self._given / name, self._scratch / name, shallow=False)
        except OSError, ValueError:
            return False

    @contextmanager
    def guarded(self, refuse: Callable[[str], None]) -> Iterator[None]:
        """In this context, only unchanged assignment files are unpickled or read as withheld."""
        self._refuse, self._last_opened, self.has_written = refuse, "", False
        try:
            yield
        finally:
            self._refuse = None

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in ("open", "pickle.find_class") and (refuse := self._refuse):
            self._refuse = None  # avoid recursion: the checks below open files too
            is_allowed = self._may_open(*args) if event == "open" else self._may_unpickle(args)
            self._refuse = refuse
            if not is_allowed:
                refuse("file")
                raise PermissionError("a test may not load what student code may have written")

    def _may_open(self, file: object, mode: object, flags: int) -> bool:
        name = self._name(file) if isinstance(file, str | Path) else ""
        self.has_written |= bool(name and flags & (os.O_WRONLY | os.O_RDWR))
        self._last_opened = name or self._last_opened
        return name not in self._withheld or self._is_as_given(name)

    def _may_unpickle(self, wanted: tuple[Any, ...]) -> bool:
        return wanted in OWN_RECORDS or self._is_as_given(self._last_opened)
