from otter.test_files import test_case

from autograder.probes.forms import Sample
from autograder.probes.student import Student

OK_FORMAT = False
name = "q3.fix"


def sample(env):
    return Student.of(env).shared(Sample, "fixed_evaluate", 30)


@test_case(name="form", points=0, hidden=False)
def form(env):
    sample(env).require_share()
    sample(env).require_use_of_arguments()


@test_case(name="defaults_form", points=0, hidden=False)
def defaults_form(env):
    sample(env).require_defaults()
