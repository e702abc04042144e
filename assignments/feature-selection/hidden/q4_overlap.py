from collections import Counter
from contextlib import suppress
from itertools import combinations, combinations_with_replacement, pairwise, product

import numpy as np
from otter.test_files import test_case
from support.course import orders, own_results
from support.jaccard import true_index
from support.selection import SelectionProbe

from autograder.model.finding import Finding
from autograder.probes.student import Student, agrees

OK_FORMAT = False
name = "q4.overlap"


def whole(number):
    return int(number) if number.is_integer() else number


def as_set(student, value):
    """Positions, even from a function that wrongly returns names or a mask: that costs once."""
    names = orders(student)[2]
    if value.items and all(item.kind == "truth" for item in value.items):
        return frozenset(j for j, item in enumerate(value.items) if item.number)
    return frozenset(
        names.index(item.text) if item.text in names else item.text or whole(item.number)
        for item in value.items
    )


def own_sets(student):
    seeds = range(student.params["selection_runs"])
    results = own_results(student, "select_features", SelectionProbe, seeds)
    return [as_set(student, value) for value in results]


def reported_sets(student):
    student.function("select_features")
    values = student.collection("selected_sets", student.params["selection_runs"])
    if not all(value.is_collection and value.items for value in values):
        raise Finding("overlap.form", name="selected_sets")
    sets = [as_set(student, value) for value in values]
    if len(set(sets)) == 1:
        if len(set(student.shared(own_sets))) == 1:
            student.shared(SelectionProbe, "select_features").require_seed()
        raise Finding("overlap.all_equal", name="selected_sets")
    return sets


def indices(student, pairs):
    """The overlaps of these pairs by the true index, also rounded, and by the student's own."""
    true = [true_index(a, b) for a, b in pairs]
    yield true
    yield from (np.round(true, decimals) for decimals in (3, 4, 5))
    with suppress(Finding):
        own = student.function("jaccard")
        yield [own.number(a=set(a), b=set(b)) for a, b in pairs]


def is_mean_over(student, pairs):
    value = student.number("mean_jaccard")
    return any(agrees(value, np.mean(overlaps)) for overlaps in indices(student, list(pairs)))


@test_case(name="sets", points=3, hidden=True)
def sets(env):
    student = Student.of(env)
    if Counter(reported_sets(student)) != Counter(student.shared(own_sets)):
        raise Finding("overlap.not_own", name="selected_sets")


@test_case(name="mean_overlap", points=3, hidden=True)
def mean_overlap(env):
    student = Student.of(env)
    sets = reported_sets(student)
    if is_mean_over(student, combinations(sets, 2)):
        return
    if not 0 <= student.number("mean_jaccard") <= 1:
        raise Finding("form.scale", name="mean_jaccard")
    has_arrays = any(value.kind == "sequence" for value in student.value("selected_sets").items)
    if has_arrays and student.number("mean_jaccard") == 1:
        raise Finding("overlap.arrays", name="mean_jaccard", uses_names=["selected_sets"])
    mistakes = [
        ("overlap.with_itself", product(sets, repeat=2)),
        ("overlap.with_itself", combinations_with_replacement(sets, 2)),
        ("overlap.some_pairs", pairwise(sets)),
        ("overlap.some_pairs", product(sets[:1], sets[1:])),
    ]
    known = (key for key, pairs in mistakes if is_mean_over(student, pairs))
    raise Finding(next(known, "overlap.mean"), name="mean_jaccard")
