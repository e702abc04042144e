"""The request for one run of the code (`Trial`), and the record of what happened (`Record`)."""

import base64
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

from autograder.model.failure import Failure, Place

ROWS_PER_SOURCE = 2**24  # row 5 of the third table that the code loads is 2 * 2**24 + 5
UNKNOWN = -1
MAX_DEPTH = 6  # the most stack frames in a `Site`


@dataclass(frozen=True)
class _Packed:
    """Makes pydantic read an array from its bytes in base64."""

    dtype: str

    def __get_pydantic_core_schema__(self, *_: Any) -> Any:
        from pydantic_core import core_schema  # a student's environment may lack it

        return core_schema.no_info_after_validator_function(
            lambda text: np.frombuffer(base64.b64decode(text), self.dtype), core_schema.str_schema()
        )


def packed(record: "Record | None") -> Any:
    """Convert a record to JSON data for another process, which validates it as a `Record`."""
    from pydantic_core import to_jsonable_python

    def plain(array: Any) -> Any:
        return base64.b64encode(array.tobytes()).decode() if array.ndim else array.item()

    return to_jsonable_python(record, fallback=plain)


Rows = Annotated[NDArray[np.integer[Any]], _Packed("i4")]
Numbers = Annotated[NDArray[np.float64], _Packed("f8")]
Site = tuple[Place, ...]  # the student's lines on the call stack, innermost first


def as_rows(positions: Any = ()) -> Rows:
    return np.asarray(positions, dtype=np.int32)


def as_numbers(values: Any = ()) -> Numbers:
    return np.asarray(values, dtype=float).ravel()


def alike(one: Numbers, other: Numbers) -> bool:
    """Whether two arrays are equal to within the rounding of 32-bit floats."""
    return len(one) == len(other) and np.allclose(one, other, rtol=1e-6, atol=2e-5, equal_nan=True)


@dataclass(eq=False)
class Event:
    """One recorded library call."""

    number: int
    action: Literal["fit", "predict", "split"]
    step: str
    roles: list[str]
    site: Site
    statement: int | None  # the calling statement, in a traced run
    parent: int | None  # the enclosing fit
    rows: Rows  # for a split, the test rows
    width: int = 0
    inputs: Numbers = field(default_factory=as_numbers)  # a fingerprint of the input
    # The true label of each row, as a class index or a number. In a prediction, NaN if unknown.
    labels: Numbers = field(default_factory=as_numbers)
    scores: Numbers = field(default_factory=as_numbers)  # a continuous score for each row
    # Only for a fit:
    label: str = ""  # the source column that its labels come from
    settings: int = 0  # a hash of its parameters
    is_continued: bool = False  # the same object was fitted before
    state: int = 0  # a hash of all that it learned, in a traced run
    random_state: int = 0  # a hash of the global random state at its start
    given: dict[str, str] = field(default_factory=dict)  # its plain parameters
    learned: Numbers = field(default_factory=as_numbers)  # weights, or a selector's columns
    scorer: str = ""  # a selector's scoring function, if it is scikit-learn's own
    matrix: Numbers = field(default_factory=as_numbers)  # its input, if the trial asks
    # Only for a prediction:
    owner: int | None = None  # the fit of the model that predicts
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
    """A splitter's input in the first run. Passing it again reproduces the split."""

    rows: Rows
    labels: Rows
    groups: Rows


@dataclass(frozen=True)
class Output:
    """The numbers in a line that a program printed, or in a variable that it set."""

    site: Site
    name: str
    numbers: tuple[str, ...]  # as written
    after: int  # the number of events before it
    word: str = ""  # the value, if it is a short string or an integer


@dataclass
class TracedStatement:
    """One executed statement, with a hash of each variable that leaves out the changed rows."""

    place: Place
    caller: int | None
    reads: dict[str, int]
    writes: dict[str, int] = field(default_factory=dict)
    tables: list[str] = field(default_factory=list)  # the written names that hold rows
    copies: list[int] = field(default_factory=list)  # hashes of tables that repeat a changed row


@dataclass(frozen=True)
class Edit:
    """A change to some rows of the source data. `changes.py` defines the styles."""

    style: str
    rows: Rows
    label: str = ""  # the column that holds the labels
    donors: Rows = field(default_factory=as_rows)  # the row from which each takes its label


@dataclass(frozen=True)
class Trial:
    edits: tuple[Edit, ...] = ()
    pins: dict[str, Pin] = field(default_factory=dict)
    traced: Rows | None = None  # if set, trace each statement, leaving these rows out of the hashes
    until: Place | None = None  # a program may stop after the statement at this line
    adopts: bool = False  # treat a table of unknown origin as a new source
    is_marking: bool = False  # record a fingerprint of each row of a fit
    matrices: bool = False  # keep the input of models and of mutual information
    stop_at_scorer: bool = False  # end the run at the first call of mutual information


@dataclass
class Record:
    events: dict[int, Event] = field(default_factory=dict)  # by number; long loops are thinned
    pins: dict[str, Pin] = field(default_factory=dict)
    # Each encoding's row count and hash of categories.
    vocabularies: list[tuple[int, int]] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)
    statements: list[TracedStatement] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # the number of rows of each source
    label: str = ""  # the label column, if the arguments or the loader show it
    failure: Failure | None = None  # the error that ended the run
    returned: Any = None  # a function's result, added by its caller

    def of(self, action: str, role: str | None = None) -> list[Event]:
        return [e for e in self.events.values() if e.action == action and role in (None, *e.roles)]

    def fits(self, role: str | None = None) -> list[Event]:
        return self.of("fit", role)

    def ancestors(self, event: Event) -> list[Event]:
        """The fits that enclose this event, innermost first."""
        parent = self.events.get(-1 if event.parent is None else event.parent)
        return [parent, *self.ancestors(parent)] if parent else []

    def within(self, outer: Event) -> list[Event]:
        """This fit and every fit inside it."""
        return [fit for fit in self.fits() if outer in (fit, *self.ancestors(fit))]

    def is_sound(self) -> bool:
        """Whether the record is consistent. Student code can reach the recorder and forge one."""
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
