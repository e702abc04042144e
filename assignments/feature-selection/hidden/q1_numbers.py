from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.numbers"


def compare(student, variable, exact, mistakes):
    value, tolerance = student.number(variable), student.params["tolerance"] + 1e-9
    if min(abs(value - exact), abs(value - round(exact, 4))) > tolerance:
        known = (key for key, wrong in mistakes if abs(value - wrong) <= tolerance / 2)
        raise Finding(next(known, "number.wrong"), name=variable)


@test_case(name="expected_count", points=4, hidden=True)
def expected_count(env):
    student = Student.of(env)
    p, alpha = student.params["p"], student.params["alpha"]
    mistakes = [
        ("count.rounded", round(p * alpha)),
        ("count.rounded", int(p * alpha)),
        ("count.true_negatives", p * (1 - alpha)),
    ]
    compare(student, "expected_false_positives", p * alpha, mistakes)


@test_case(name="probability", points=4, hidden=True)
def probability(env):
    student = Student.of(env)
    p, alpha = student.params["p"], student.params["alpha"]
    if not 0 <= student.number("prob_any_false_positive") <= 1:
        raise Finding("form.scale", name="prob_any_false_positive")
    exact = 1 - (1 - alpha) ** p
    mistakes = [
        ("fwer.complement", 1 - exact),
        ("fwer.single_test", alpha),
        ("fwer.with_signals", 1 - (1 - alpha) ** (p + 2)),
        ("fwer.decimals", round(exact, 3)),
        ("fwer.certain", 1),
    ]
    compare(student, "prob_any_false_positive", exact, mistakes)
