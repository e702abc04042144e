from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = "q5.penalty"


@test_case(name="form", points=0, hidden=False)
def form(env):
    Student.of(env).choice("q5_penalty")
