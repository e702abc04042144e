from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.reason"


@test_case(name="choice", points=3, hidden=True)
def choice(env):
    Student.of(env).require_choice("q1_reason", "stronger_penalty")
