import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q2.importance"

FUNCTION, WIDTH = "validation_importance", 3


def result(student, seed):
    """On small public data. A seed of None leaves the argument out."""
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(200) % 2)
    X = rng.normal(size=(200, WIDTH)) + y[:, None]
    split = np.resize(["train", "train", "validation", "test"], 200)
    seeding = {} if seed is None else {"seed": seed}
    return student.function(FUNCTION)(X, y, split=split, **seeding)


@test_case(name="form", points=0, hidden=False)
def form(env):
    student = Student.of(env)
    value = student.shared(result, student.params[FUNCTION]["seed"])
    row = value.items[0] if len(value.items) == 1 else value
    is_finite = [item.is_number and np.isfinite(item.number) for item in row.items]
    if row.kind != "sequence" or is_finite != [True] * WIDTH:
        raise Finding("form.per_column", name=FUNCTION)


@test_case(name="defaults", points=1, hidden=False)
def defaults(env):
    form.call_func(env)
    student = Student.of(env)
    seed = student.params[FUNCTION]["seed"]
    shown = student.function(FUNCTION).definition.defaults.get("seed")
    if shown and shown.is_number:
        is_right = shown.number == seed
    else:  # such as `seed=None`, resolved inside the function
        is_right = shown and result(student, None) == student.shared(result, seed)
    if not is_right:
        raise Finding("form.default", name=FUNCTION, setting=f"seed={seed}", calls_made=[])
