from otter.test_files import test_case

from autograder.probes.forms import Sample
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.function"


@test_case(name="form", points=1, hidden=False)
def form(env):
    sample = Student.of(env).shared(Sample, "evaluate", 20)
    sample.require_share()
    sample.require_use_of_arguments()
    sample.require_defaults()
