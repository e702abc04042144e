"""The plain data that passes between a test and the process that holds the student's code."""

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from autograder.model.failure import Failure, Place
from autograder.probes.values import Value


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
    value: Value = field(default_factory=Value)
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
