from otter.test_files import test_case

from autograder.probes.forms import Sample, positions
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.selection"


def sample(env):
    return Student.of(env).shared(Sample, "l1_select", 12)


@test_case(name="form", points=0, hidden=False)
def form(env):
    value = sample(env).value()
    if value.items or not value.is_collection:  # keeping no column is no slip of form
        positions("l1_select", value, sample(env).width)


@test_case(name="defaults", points=1, hidden=False)
def defaults(env):
    form.call_func(env)
    sample(env).require_defaults()
