"""The plain data that passes between a test and the process that holds the student's code."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from autograder.model.failure import Failure, Place

ValueKind = Literal[
    "missing", "placeholder", "none", "truth", "integer", "real", "text",
    "sequence", "set", "mapping", "function", "other",
]  # fmt: skip


@dataclass(frozen=True)
class Value:
    """A student's object, reduced to data. It carries no behaviour, so it cannot fake equality."""

    kind: ValueKind
    number: float = 0.0
    text: str = ""
    items: tuple["Value", ...] = ()

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "real")

    @property
    def is_collection(self) -> bool:
        return self.kind in ("sequence", "set")

    @property
    def data(self) -> Any:
        """As a number, a text or a list, for a test to compare. None for anything else."""
        if self.is_collection:
            return [item.data for item in self.items]
        if self.is_number or self.kind == "truth":
            return self.number
        return self.text if self.kind == "text" else None

    @property
    def first_number(self) -> float | None:
        """The number itself, or the first one in a pair such as `(auc, model)`."""
        return next((value.number for value in (self, *self.items) if value.is_number), None)


@dataclass(frozen=True)
class Definition:
    """What can be told of a function without calling it."""

    defaults: dict[str, Value]
    is_empty: bool
    is_handout: bool
    place: Place | None
    keeps_stub: bool = False  # the template's `return ...` still stands among the student's lines


@dataclass(frozen=True)
class Call:
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)
    entropy: int = 0  # seeds whatever the student leaves unseeded
    positional: bool = False  # pass `kwargs` by position where the signature allows it
    recall: bool = False  # answer from the notebook's own run if it made this very call
    watch: bool = False  # record what scikit-learn is given; `args[0]` is the data matrix
    matrices: bool = False  # also record the input of classifiers and scorers
    stop_at_scorer: bool = False  # end the call when mutual information is first asked for


@dataclass
class Event:
    """One watched use of scikit-learn."""

    action: Literal["fit", "predict", "mutual_info"]
    step: str
    roles: list[str]
    place: Place | None
    parent: int | None  # the fit inside which this happened
    rows: list[int]  # positions in the data matrix; -1 where unknown
    width: int
    signature: list[float]  # one number a row: equal rows give equal numbers
    scores: list[float] = field(default_factory=list)  # by row; by column for mutual information
    learned: list[float] = field(default_factory=list)
    positives: list[bool] = field(default_factory=list)  # by row: given the class that it scores
    owner: int | None = None  # the fit behind a prediction
    kept: int | None = None  # how many columns a selector kept
    scorer: str = ""  # a selector's scoring function, if it is scikit-learn's own
    matrix: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class Reply:
    value: Value = Value("none")
    failure: Failure | None = None
    changed_arguments: bool = False
    keeps_state: bool = False  # a watched call stored something for later calls; that was undone
    events: list[Event] = field(default_factory=list)


class Subject(Protocol):
    """The student's finished program: in this process, or in a sandbox."""

    def look(self, name: str) -> Value: ...

    def define(self, name: str, handout: str) -> Definition: ...

    def call(self, call: Call) -> Reply: ...

    def cause(self, name: str) -> Failure | None:
        """The failed statement that should have set this name, if there is one."""
