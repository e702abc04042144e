"""What an experiment asks of one run of the code, and what comes back."""

import base64
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from autograder.model.failure import Failure, Place

ROWS_PER_SOURCE = 2**24  # row 5 of the third table that the code loads is 2 * 2**24 + 5
UNKNOWN = -1
MAX_DEPTH = 6  # of a site


@dataclass(frozen=True)
class _Packed:
    """Between processes, an array is its bytes in base64."""

    dtype: str

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema  # which a student's notebook may not have

        return core_schema.no_info_after_validator_function(
            lambda text: np.frombuffer(base64.b64decode(text), self.dtype), core_schema.str_schema()
        )


def packed(record: "Record | None") -> Any:
    """Plain data for another process, which validates it as a `Record`."""
    from pydantic_core import to_jsonable_python

    def plain(array: Any) -> Any:
        return base64.b64encode(array.tobytes()).decode() if array.ndim else array.item()

    return to_jsonable_python(record, fallback=plain)


Rows = Annotated[NDArray[np.integer[Any]], _Packed("i4")]
Numbers = Annotated[NDArray[np.float64], _Packed("f8")]
Site = tuple[Place, ...]  # the code's own lines on the call stack, from the innermost out


def as_rows(positions: Any = ()) -> Rows:
    return np.asarray(positions, dtype=np.int32)


def as_numbers(values: Any = ()) -> Numbers:
    return np.asarray(values, dtype=float).ravel()


def alike(one: Numbers, other: Numbers) -> bool:
    """To within the rounding of 32-bit floats."""
    return len(one) == len(other) and np.allclose(one, other, rtol=1e-6, atol=2e-5, equal_nan=True)


@dataclass(eq=False)
class Event:
    """One watched use of a library."""

    number: int
    action: Literal["fit", "predict", "split"]
    step: str
    roles: list[str]
    site: Site
    statement: int | None  # in a traced run: the one that made the call
    parent: int | None  # the fit inside which this happened
    rows: Rows  # of a split: its test side
    width: int = 0
    inputs: Numbers = field(default_factory=as_numbers)  # equal inputs give equal numbers
    # By row, as the place of the class or the number. In a prediction, NaN where there is none.
    labels: Numbers = field(default_factory=as_numbers)
    scores: Numbers = field(default_factory=as_numbers)  # by row, and continuous
    # Of a fit:
    label: str = ""  # the column of the source behind its labels
    settings: int = 0  # a digest of its parameters
    is_continued: bool = False  # the same object was fitted before
    state: int = 0  # in a traced run: a digest of all that it learned
    luck: int = 0  # a digest of the shared random generators, as it began
    given: dict[str, str] = field(default_factory=dict)  # its parameters that are plain values
    learned: Numbers = field(default_factory=as_numbers)  # of a selector: the columns that it kept
    scorer: str = ""  # a selector's scoring function, if it is scikit-learn's own
    matrix: Numbers = field(default_factory=as_numbers)  # its input, if the trial asks
    # Of a prediction:
    owner: int | None = None  # the fit behind it
    decided: Numbers = field(default_factory=as_numbers)

    @property
    def place(self) -> Place | None:
        return self.site[0] if self.site else None

    @property
    def known_rows(self) -> Rows:
        return as_rows(self.rows[self.rows != UNKNOWN])

    def is_given_the_same_as(self, other: "Event") -> bool:
        is_set_alike = (self.step, self.settings) == (other.step, other.settings)
        return is_set_alike and alike(self.inputs, other.inputs)

    def repeats(self, other: "Event") -> bool:
        """Whether two fits had the same settings and data, and learned the same."""
        return self.is_given_the_same_as(other) and alike(self.learned, other.learned)


@dataclass(frozen=True)
class Pin:
    """What a splitter was given. Given the same again, it draws the same split."""

    rows: Rows
    labels: Rows
    groups: Rows


@dataclass(frozen=True)
class Output:
    """The few numbers in something that a program printed, or kept under a name."""

    site: Site
    name: str
    numbers: tuple[str, ...]  # as written
    after: int  # the number of events before it
    word: str = ""  # a variable's short text or whole number


@dataclass
class TracedStatement:
    """One traced statement. By name, each value has a digest that leaves out the changed rows."""

    place: Place
    caller: int | None
    reads: dict[str, int]
    writes: dict[str, int] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # those of the writes that hold rows
    copies: list[int] = field(default_factory=list)  # digests of values with a changed row twice


@dataclass(frozen=True)
class Edit:
    """New contents for some rows of the sources. `changes.py` has the styles."""

    style: str
    rows: Rows
    label: str = ""  # the column that holds the labels
    donors: Rows = field(default_factory=as_rows)  # for each row, the one whose label it takes


@dataclass(frozen=True)
class Trial:
    edits: tuple[Edit, ...] = ()
    pins: dict[str, Pin] = field(default_factory=dict)
    traced: Rows | None = None  # trace each statement, leaving these rows out of the digests
    until: Place | None = None  # a program may end after the statement that has this line
    adopts: bool = False  # a table that comes from no known one is a source too
    is_marking: bool = False  # keep a number for each row of a fit too
    matrices: bool = False  # keep the input of models and of mutual information
    stop_at_scorer: bool = False  # end the run when mutual information is first asked for


@dataclass
class Record:
    events: dict[int, Event] = field(default_factory=dict)  # by number; long loops are thinned
    pins: dict[str, Pin] = field(default_factory=dict)
    vocabularies: list[tuple[int, int]] = field(default_factory=list)  # rows encoded; digest
    outputs: list[Output] = field(default_factory=list)
    statements: list[TracedStatement] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # of the sources
    label: str = ""  # the column of labels, where the arguments or the loader name one
    failure: Failure | None = None  # that ended the run
    returned: Any = None  # a function's result, which its caller adds

    def of(self, action: str, role: str | None = None) -> list[Event]:
        return [e for e in self.events.values() if e.action == action and role in (None, *e.roles)]

    def fits(self, role: str | None = None) -> list[Event]:
        return self.of("fit", role)

    def ancestors(self, event: Event) -> list[Event]:
        """The fits inside which this event happened, from the innermost out."""
        parent = self.events.get(-1 if event.parent is None else event.parent)
        return [parent, *self.ancestors(parent)] if parent else []

    def within(self, outer: Event) -> list[Event]:
        """This fit and every fit inside it."""
        return [fit for fit in self.fits() if outer in (fit, *self.ancestors(fit))]

    def is_sound(self) -> bool:
        """The code can reach its recorder, so nothing in a record is taken on trust."""
        limits = np.array([*self.sizes, 0])

        def is_whole(number: int, event: Event) -> bool:
            size, (source, row) = len(event.rows), divmod(event.known_rows, ROWS_PER_SOURCE)
            by_row = event.labels, event.scores, event.decided
            return (
                event.number == number
                and event.step.isidentifier()
                and len(event.step) <= 40
                and 0 <= event.width < 10**8
                and bool(((source >= 0) & (row < limits[source.clip(0, len(self.sizes))])).all())
                and all(link is None or link < number for link in (event.parent, event.owner))
                and all(len(numbers) in (0, size) for numbers in by_row)
                and len(event.matrix) in (0, size * event.width)
                and (
                    event.action != "predict"
                    or len(event.inputs) == len(event.decided) == len(event.labels) == size
                )
            )

        callers = (s.caller is None or 0 <= s.caller < n for n, s in enumerate(self.statements))
        return all(callers) and all(is_whole(*item) for item in self.events.items())
