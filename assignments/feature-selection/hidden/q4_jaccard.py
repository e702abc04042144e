from itertools import pairwise

import numpy as np
from otter.test_files import test_case
from support.jaccard import MISTAKES, true_index

from autograder.model.finding import Finding
from autograder.probes.records import Call
from autograder.probes.student import Student, agrees

OK_FORMAT = False
name = "q4.jaccard"

SPECIAL = [
    ({1, 2}, {1, 2}),
    ({1, 2}, {3}),
    ({0}, {0}),
    (set(), {1, 2}),
    ({1, 2}, set()),
    ({-1, 0, 1000}, {1000, 1}),
    (set(range(400)), set(range(100, 700))),
    ({"signal_0", "noise_3", "noise_7"}, {"signal_0", "noise_5"}),
]


def usual_pairs(student):
    rng = np.random.default_rng(student.setup.probe_seed)
    drawn = [set(rng.choice(24, size, replace=False).tolist()) for size in (10, 10, 13, 17)]
    pairs = [({1, 2, 3}, {2, 3, 4, 5}), ({0, 1}, {0, 1, 2, 3, 4, 5}), *pairwise(drawn)]
    return pairs + [(b, a) for a, b in pairs]


def replies(student, pairs):
    function = student.function("jaccard")
    found = [
        function.send(Call("jaccard", (), {"a": a, "b": b}, positional=True)) for a, b in pairs
    ]
    if not all(reply.value.is_number for reply in found):
        raise Finding("form.returns_number", name="jaccard")
    return found


def usual_replies(student):
    return replies(student, usual_pairs(student))


def matches(pairs, found, formula):
    return all(agrees(r.value.number, formula(*p)) for p, r in zip(pairs, found, strict=True))


def mistake(student, key, pairs, found):
    """A finding that shows the first call that gave a wrong number."""
    misses = (p for p, r in zip(pairs, found, strict=True) if not matches([p], [r], true_index))
    a, b = next(misses)
    return Finding(key, name="jaccard", **student.function("jaccard").shown({"a": a, "b": b}))


@test_case(name="usual_sets", points=3, hidden=True)
def usual_sets(env):
    student = Student.of(env)
    pairs, found = usual_pairs(student), student.shared(usual_replies)
    if matches(pairs, found, true_index):
        return
    if matches(pairs, found, lambda a, b: len(b) / len(a)):
        raise mistake(student, "jaccard.and_or", pairs, found)
    values = [reply.value.number for reply in found]
    if not all(0 <= value <= 1 for value in values):
        raise mistake(student, "form.scale", pairs, found)
    if any(reply.changed_arguments for reply in found):
        raise Finding("jaccard.changes_arguments", name="jaccard")
    if values[: len(values) // 2] != values[len(values) // 2 :]:
        raise mistake(student, "jaccard.asymmetric", pairs, found)
    known = (key for key, formula in MISTAKES.items() if matches(pairs, found, formula))
    raise mistake(student, next(known, "jaccard.wrong"), pairs, found)


@test_case(name="special_sets", points=2, hidden=True)
def special_sets(env):
    usual_sets.call_func(env)
    student = Student.of(env)
    if not matches(SPECIAL, found := replies(student, SPECIAL), true_index):
        raise mistake(student, "jaccard.special", SPECIAL, found)


@test_case(name="arguments_kept", points=1, hidden=True)
def arguments_kept(env):
    student = Student.of(env)
    if any(reply.changed_arguments for reply in student.shared(usual_replies)):
        raise Finding("jaccard.changes_arguments", name="jaccard")
    if not any(0 < reply.value.number < 1 for reply in student.shared(usual_replies)):
        usual_sets.call_func(env)  # a constant keeps its arguments too, and earns nothing by it
