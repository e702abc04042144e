import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.formula"

MISTAKES = [
    ("form.scale", lambda p, alpha: 100 * exact(p, alpha)),
    ("fwer.complement", lambda p, alpha: 1 - exact(p, alpha)),
    ("fwer.sum", lambda p, alpha: p * alpha),
    ("fwer.sum", lambda p, alpha: min(1, p * alpha)),
    ("fwer.all_false", lambda p, alpha: alpha**p),
    ("fwer.all_false", lambda p, alpha: 1 - alpha**p),
    ("fwer.fixed_argument", lambda p, alpha: exact(p, 0.05)),
    ("fwer.fixed_argument", lambda p, alpha: exact(118, alpha)),
    ("fwer.fixed_argument", lambda p, alpha: exact(118, 0.05)),
    ("fwer.decimals", lambda p, alpha: round(exact(p, alpha), 2)),
    ("fwer.decimals", lambda p, alpha: round(exact(p, alpha), 3)),
]


def exact(p, alpha):
    return 1 - (1 - alpha) ** p


def matches(student, values, formula):
    tolerance = student.params["tolerance"]
    return all(abs(value - formula(*case)) <= tolerance for case, value in values.items())


def first_miss(student, values):
    p, alpha = next(case for case in values if not matches(student, {case: values[case]}, exact))
    return student.function("fwer").shown({"p": p, "alpha": alpha})


def answers(student, cases):
    return {(p, alpha): student.function("fwer").number(p=p, alpha=alpha) for p, alpha in cases}


def usual_answers(student):
    rng = np.random.default_rng(student.setup.probe_seed)
    drawn = [(int(rng.integers(11, 20)), float(rng.uniform(0.02, 0.05))) for _ in range(6)]
    return answers(student, [(3, 0.1), (2, 0.5), (10, 0.01), (20, 0.05), (118, 0.05), *drawn])


@test_case(name="usual_arguments", points=4, hidden=True)
def usual_arguments(env):
    student = Student.of(env)
    values = student.shared(usual_answers)
    if not matches(student, values, exact):
        known = (key for key, formula in MISTAKES if matches(student, values, formula))
        raise Finding(next(known, "fwer.wrong"), name="fwer", **first_miss(student, values))


@test_case(name="extreme_arguments", points=2, hidden=True)
def extreme_arguments(env):
    usual_arguments.call_func(env)
    student = Student.of(env)
    extremes = [(0, 0.05), (0, 0.9), (1, 0.05), (1, 0.999), (4, 0.7), (300, 1e-4), (300, 0.3)]
    values = answers(student, extremes)
    try:
        values |= answers(student, [(5000, 1e-5), (20_000, 1e-4)])
    except Finding as finding:  # a right recursion or binomial sum outgrows Python here
        if not finding.message.params.get("error", "").startswith(("Recursion", "Overflow")):
            raise
    if not matches(student, values, exact):
        raise Finding("fwer.extremes", name="fwer", **first_miss(student, values))
