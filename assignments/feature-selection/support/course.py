"""Calls the student's functions on a fresh copy of the course data: their `X` may have changed."""

from functools import cache

from autograder.model.finding import Finding
from autograder.probes.records import Call
from support.data import make_orders

_orders = cache(make_orders)


def orders(student):
    return _orders(**student.params["data"])


def own_results(student, name, probe, seeds):
    """What the function gives for each seed, whether or not it is right."""
    function, (X, y, _) = student.function(name), orders(student)
    try:
        student.shared(probe, name).require_seed()
        recall = True
    except Finding:  # the notebook's own results may be ones that no call repeats
        recall = False
    return [function.send(Call(name, (X, y), {"seed": s}, recall=recall)).value for s in seeds]
