from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.formula"


@test_case(name="form", points=0, hidden=False)
def form(env):
    if not 0 <= Student.of(env).function("fwer").number(p=3, alpha=0.1) <= 1:
        raise Finding("form.scale", name="fwer")
