from contextlib import suppress

import numpy as np
from otter.test_files import test_case
from support.data import make_orders
from support.embedded import CoefficientProbe, blame_set_up_first
from support.lasso import Optimum

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.zeros"


def counts(student, variable):
    found = student.numbers(variable, len(student.params["C_values"]))
    if not all(count.is_integer() and count >= 0 for count in found):
        raise Finding("form.counts", name=variable)
    return np.array(found)


def follows_own_function(student, found, X, y):
    with suppress(Finding):
        own = student.shared(CoefficientProbe).coefficients
        zeros = [np.sum(own(X, y, C) == 0) for C in student.params["C_values"]]
        return len(set(zeros)) > 1 and np.array_equal(found, zeros)
    return False


@test_case(name="l1_counts", points=4, hidden=True)
def l1_counts(env):
    student = Student.of(env)
    found = counts(student, "l1_zeros")
    X, y, _ = make_orders(**student.params["data"])  # afresh: the student's `X` may hold anything
    optima, width = [Optimum(X, y, C) for C in student.params["C_values"]], X.shape[1]

    def is_possible(zeros):
        pairs = zip(optima, zeros, strict=True)
        return all(len(best.dropped) <= count <= width - len(best.kept) for best, count in pairs)

    if not is_possible(found) and not follows_own_function(student, found, X, y):
        blame_set_up_first(student)
        mistakes = {"zeros.nonzero": width - found, "zeros.order": found[::-1]}
        known = (key for key, meant in mistakes.items() if is_possible(meant))
        raise Finding(next(known, "zeros.l1"), name="l1_zeros")


@test_case(name="l2_counts", points=1, hidden=True)
def l2_counts(env):
    student = Student.of(env)
    found = counts(student, "l2_zeros")
    if (found == student.params["data"]["n_noise"] + 2).all():
        raise Finding("zeros.nonzero", name="l1_zeros")  # one message for both lists
    if found.any():
        raise Finding("zeros.l2", name="l2_zeros")
