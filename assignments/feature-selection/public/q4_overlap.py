from contextlib import suppress

import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.overlap"


def listed(student):
    found = student.collection("selected_sets", student.params["selection_runs"])
    if not all(chosen.is_collection and chosen.items for chosen in found):
        raise Finding("overlap.form", name="selected_sets")
    return found


def members(chosen):
    if all(item.kind == "truth" for item in chosen.items):
        return frozenset(j for j, item in enumerate(chosen.items) if item.number)
    return frozenset(item.text or item.number for item in chosen.items)


def are_alike(results):
    return len(set(map(members, results))) == 1


def ignores_seed(student):
    """On small public data: pure noise, so that other rows give other columns."""
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(200, 30)), rng.permutation(np.arange(200) % 2)
    with suppress(Finding):
        function = student.function("select_features")
        return are_alike([function(X, y, seed=seed) for seed in (1, 2, 3)])
    return False


def is_one_for_sets_too(student):
    """If so, the mistake is in `jaccard` itself, and costs points there."""
    first, *others = map(members, listed(student))
    with suppress(Finding):
        own = student.function("jaccard")
        return all(own.number(a=set(first), b=set(other)) == 1 for other in others)
    return False


@test_case(name="sets_form", points=0, hidden=False)
def sets_form(env):
    listed(Student.of(env))


@test_case(name="sets_differ", points=0, hidden=False)
def sets_differ(env):
    student = Student.of(env)
    if are_alike(listed(student)):
        if ignores_seed(student):
            raise Finding("overlap.seed_unused", name="select_features")
        raise Finding("overlap.all_equal", name="selected_sets")


@test_case(name="mean_form", points=0, hidden=False)
def mean_form(env):
    student = Student.of(env)
    mean = student.number("mean_jaccard")
    if not 0 <= mean <= 1:
        raise Finding("form.scale", name="mean_jaccard")
    if mean == 1 and not are_alike(listed(student)):
        has_arrays = any(chosen.kind == "sequence" for chosen in listed(student))
        if has_arrays and not is_one_for_sets_too(student):
            raise Finding("overlap.arrays", name="mean_jaccard", uses_names=["selected_sets"])
