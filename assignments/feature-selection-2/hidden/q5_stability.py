from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = "q5.stability"


@test_case(name="choice", points=4, hidden=True)
def choice(env):
    Student.of(env).require_choice("q5_stability", "sample_varies")
