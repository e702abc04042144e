from contextlib import suppress

import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q2.summary"


def ignores_seed(student):
    """Whether three seeds give one result, on small public data."""
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(260) % 2)
    X = rng.normal(size=(260, 30)) + 0.2 * y[:, None]
    with suppress(Finding):
        function = student.function("select_and_evaluate")
        return len({function(X, y, seed=seed) for seed in (1, 2, 3)}) == 1
    return False


@test_case(name="seeds_form", points=0, hidden=False)
def seeds_form(env):
    Student.of(env).seeds("auc_seeds", Student.of(env).params["auc_runs"])


@test_case(name="scores_form", points=0, hidden=False)
def scores_form(env):
    Student.of(env).numbers("auc_scores", Student.of(env).params["auc_runs"])


@test_case(name="scores_differ", points=0, hidden=False)
def scores_differ(env):
    student = Student.of(env)
    if len(set(student.numbers("auc_scores", student.params["auc_runs"]))) == 1:
        if ignores_seed(student):
            raise Finding("seed.ignored", name="select_and_evaluate")
        raise Finding("summary.all_equal", name="auc_scores")


@test_case(name="mean_form", points=0, hidden=False)
def mean_form(env):
    Student.of(env).number("auc_mean")


@test_case(name="std_form", points=0, hidden=False)
def std_form(env):
    Student.of(env).number("auc_std")
