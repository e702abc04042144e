"""Public checks of form, shared by every function that takes `X` and `y`."""

from typing import Any

import numpy as np

from autograder.model.finding import Finding, once
from autograder.probes.student import Student
from autograder.probes.values import Value


def positions(name: str, value: Value, width: int) -> list[int]:
    """The column positions that a function returned."""
    kinds = {item.kind for item in value.items}
    if value.is_collection and kinds == {"truth"}:
        raise Finding("form.mask", name=name)
    if not value.is_collection or kinds - {"integer"}:
        raise Finding("form.positions", name=name)
    if not all(0 <= item.number < width for item in value.items):
        raise Finding("form.position_range", name=name)
    return [int(item.number) for item in value.items]


class Sample:
    """Calls `name(X, y, ...)` on small public data, whose error messages may be shown."""

    def __init__(self, student: Student, name: str, width: int) -> None:
        self.name, self.function, self.width = name, student.function(name), width
        params = student.params[name]
        self.defaults = {key: params[key] for key in params["arguments"]}
        rng = np.random.default_rng(1)
        self._y = rng.permutation(np.arange(260) % 2)
        self._X = rng.normal(size=(260, width))
        self._other_X = self._X.copy()
        # All columns but the first two tell something; in the other matrix those two tell all.
        self._X[:, 2:] = 0.6 * self._X[:, 2:] + (1.6 * self._y + rng.normal(size=260))[:, None]
        self._other_X[:, :2] += 6 * self._y[:, None]

    @once
    def value(self) -> Value:
        return self.function(self._X, self._y, **self.defaults)

    def require_share(self) -> None:
        """One number between 0 and 1."""
        if not self.value().is_number:
            raise Finding("form.returns_number", name=self.name)
        if not 0 <= self.value().number <= 1:
            raise Finding("form.scale", name=self.name)

    @once
    def require_use_of_arguments(self) -> None:
        """Other data must give another result."""
        if self._gives_the_same(self._other_X, self.defaults):
            raise Finding("form.ignores_data", name=self.name)

    def require_defaults(self) -> None:
        self.value()
        shown = self.function.definition.defaults
        for key, expected in self.defaults.items():
            if key in shown and shown[key].is_number:
                is_right = shown[key].number == expected
            else:  # such as `seed=None`, resolved inside the function
                others = {k: v for k, v in self.defaults.items() if k != key}
                is_right = self._gives_the_same(self._X, others)
            if not is_right:
                raise Finding(
                    "form.default", name=self.name, setting=f"{key}={expected}", calls_made=[]
                )

    def _gives_the_same(self, X: Any, kwargs: dict[str, Any]) -> bool:
        expected = self.value()
        try:
            return self.function(X, self._y, **kwargs) == expected
        except Finding:
            return False
