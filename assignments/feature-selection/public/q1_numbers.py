from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.numbers"


@test_case(name="expected_form", points=0, hidden=False)
def expected_form(env):
    Student.of(env).number("expected_false_positives")


@test_case(name="probability_form", points=0, hidden=False)
def probability_form(env):
    if not 0 <= Student.of(env).number("prob_any_false_positive") <= 1:
        raise Finding("form.scale", name="prob_any_false_positive")
