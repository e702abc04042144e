import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.nested"

FOLDS, KS = 3, [3]


def has_number_per_fold(value):
    is_finite = [item.is_number and np.isfinite(item.number) for item in value.items]
    return value.kind == "sequence" and is_finite == [True] * FOLDS


@test_case(name="form", points=0, hidden=False)
def form(env):
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(150) % 2)
    X = rng.normal(size=(150, 6)) + y[:, None]
    value = Student.of(env).function("nested_auc")(X, y, fold=np.arange(150) % FOLDS, ks=KS)
    if value.kind != "sequence" or list(map(has_number_per_fold, value.items)) != [True, True]:
        raise Finding("form.per_fold", name="nested_auc")
    aucs, chosen = value.items
    if not all(k.number in KS for k in chosen.items):
        raise Finding("form.chosen_k", name="nested_auc")
    if not all(0 <= auc.number <= 1 for auc in aucs.items):
        raise Finding("form.scale", name="nested_auc")
