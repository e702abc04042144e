"""The `env` of an otter test: the student's global names, each fetched when it is first used."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from autograder.boundary.handles import is_handle
from autograder.judge import borrowing
from autograder.judge.asking import JudgeLink
from autograder.judge.files import Files
from autograder.probes.student import ENV_KEY, Student


class NameResolver:
    """Fetches the student's globals for one run of a case, and records which were used."""

    def __init__(
        self,
        link: JudgeLink,
        files: Files,
        meanings: Mapping[str, str],
        student: Callable[[], Student],
        *,
        uses_originals: bool = False,  # use the real `np`, `abs`, ... if the student rebound them
    ) -> None:
        self.link, self._files, self._meanings = link, files, meanings
        self._student, self._uses_originals = student, uses_originals
        self.used: dict[str, Any] = {}  # the student's values that the case fetched
        self.missing: list[str] = []
        self.replaced: list[str] = []  # names such as `np` that the student rebound
        self.uses_probes = False

    def has(self, name: object) -> bool:
        return name == ENV_KEY or (isinstance(name, str) and self._home(name) is not None)

    def _home(self, name: str) -> str | None:
        return None if name.startswith("__") else self.link.home(name)

    def fetch(self, name: str) -> Any:
        if name == ENV_KEY:
            self.uses_probes = True
            return self._student()
        if (home := self._home(name)) is None:
            self.missing.append(name)
            raise KeyError(name)
        if home and (own := borrowing.borrow(name, home, self._meanings, self._files)) is not None:
            return own
        value = self.used[name] = self.link.look(name)
        if self._meanings.get(name) and (is_handle(value) or callable(value)):
            self.replaced.append(name)
            return borrowing.imported(self._meanings[name]) if self._uses_originals else value
        return value


class Env(dict[str, Any]):
    """A test's globals. Assignments go to the worker, except in the copy that a doctest gets."""

    def __init__(self, names: NameResolver, *, is_copy: bool = False) -> None:
        super().__init__(__name__="__main__")
        self._names, self._is_copy = names, is_copy

    def __missing__(self, name: str) -> Any:
        value = self._names.fetch(name)
        return super().setdefault(name, value) if self._is_copy else value

    def __setitem__(self, name: str, value: Any) -> None:
        if self._is_copy:
            super().__setitem__(name, value)
        else:
            self._names.link.ask("bind", name, value)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or self._names.has(name)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def keys(self) -> Any:
        return dict.fromkeys([*self._names.link.names, *super().keys()]).keys()

    def __iter__(self) -> Iterator[str]:
        return iter(list[str](self.keys()))

    def __len__(self) -> int:
        return len(self.keys())

    def items(self) -> Any:
        return {name: self.get(name) for name in self}.items()

    def values(self) -> Any:
        return [self.get(name) for name in self]

    def copy(self) -> Env:
        twin = Env(self._names, is_copy=True)
        twin.update(super().items())
        return twin
