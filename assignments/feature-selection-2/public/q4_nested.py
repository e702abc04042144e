import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.nested"

FOLD_COUNTS, KS = (3, 5), [3]


def has_number_per_fold(value, folds):
    is_finite = [item.is_number and np.isfinite(item.number) for item in value.items]
    return value.kind == "sequence" and is_finite == [True] * folds


def result(function, folds):
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(150) % 2)
    X = rng.normal(size=(150, 6)) + y[:, None]
    value = function(X, y, fold=np.arange(150) % folds, ks=KS)
    is_complete = [has_number_per_fold(item, folds) for item in value.items]
    if value.kind != "sequence" or is_complete != [True, True]:
        raise Finding("form.per_fold", name="nested_auc")
    return value.items


@test_case(name="form", points=0, hidden=False)
def form(env):
    function, results, findings = Student.of(env).function("nested_auc"), {}, {}
    for folds in FOLD_COUNTS:
        try:
            results[folds] = result(function, folds)
        except Finding as finding:
            if finding.message.key in ("run.timeout", "run.budget"):
                raise
            findings[folds] = finding
    if results and findings:
        raise Finding(
            "form.fold_count",
            name="nested_auc",
            works=min(results),
            fails=min(findings),
            calls_made=[],
        )
    if findings:
        raise findings[min(findings)]
    for aucs, chosen in results.values():
        if not all(k.number in KS for k in chosen.items):
            raise Finding("form.chosen_k", name="nested_auc")
        if not all(0 <= auc.number <= 1 for auc in aucs.items):
            raise Finding("form.scale", name="nested_auc")
