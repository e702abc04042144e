import math

from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.forms import Sample
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.coefficients"


def sample(env):
    return Student.of(env).shared(Sample, "l1_coefficients", 12)


@test_case(name="form", points=0, hidden=False)
def form(env):
    value = sample(env).value()
    row = value.items[0] if len(value.items) == 1 else value
    is_finite = [item.is_number and math.isfinite(item.number) for item in row.items]
    if row.kind != "sequence" or is_finite != [True] * sample(env).width:
        raise Finding("form.per_column", name="l1_coefficients")
    sample(env).require_use_of_arguments()


@test_case(name="defaults", points=1, hidden=False)
def defaults(env):
    form.call_func(env)
    sample(env).require_defaults()
