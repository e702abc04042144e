from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.zeros"


def require_counts(env, variable):
    student = Student.of(env)
    counts = student.numbers(variable, len(student.params["C_values"]))
    if not all(count.is_integer() and count >= 0 for count in counts):
        raise Finding("form.counts", name=variable)


@test_case(name="l1_form", points=0, hidden=False)
def l1_form(env):
    require_counts(env, "l1_zeros")


@test_case(name="l2_form", points=0, hidden=False)
def l2_form(env):
    require_counts(env, "l2_zeros")
