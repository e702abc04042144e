from otter.test_files import test_case

from autograder.probes.evaluation import EvaluationProbe
from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.function"


def probe(env):
    return Student.of(env).shared(EvaluationProbe, "evaluate")


@test_case(name="isolation", points=4, hidden=True)
def isolation(env):
    probe(env).require_isolation()


@test_case(name="auc", points=2, hidden=True)
def auc(env):
    probe(env).require_auc()


@test_case(name="seed", points=1, hidden=True)
def seed(env):
    probe(env).require_seed()
