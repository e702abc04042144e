from otter.test_files import test_case

from autograder.probes.forms import Sample, positions
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.selection"


def sample(env):
    return Student.of(env).shared(Sample, "select_features", 12)


@test_case(name="form", points=0, hidden=False)
def form(env):
    positions("select_features", sample(env).value(), sample(env).width)
    sample(env).require_use_of_arguments()


@test_case(name="defaults", points=1, hidden=False)
def defaults(env):
    sample(env).require_use_of_arguments()
    sample(env).require_defaults()
