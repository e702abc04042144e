from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = "q3.reason"


@test_case(name="choice", points=7, hidden=True)
def choice(env):
    Student.of(env).require_choice("q3_reason", "fit_input")
