from otter.test_files import test_case

from autograder.probes.forms import Sample
from autograder.probes.selection import SelectionProbe
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.selection"


def probe(env):
    student = Student.of(env)
    student.shared(Sample, "select_features", 12).require_use_of_arguments()
    return student.shared(SelectionProbe, "select_features")


@test_case(name="isolation", points=2, hidden=True)
def isolation(env):
    probe(env).require_isolation()


@test_case(name="training_split", points=1, hidden=True)
def training_split(env):
    probe(env).require_split()


@test_case(name="mutual_information", points=2, hidden=True)
def mutual_information(env):
    probe(env).require_mutual_information()


@test_case(name="best_columns", points=1, hidden=True)
def best_columns(env):
    probe(env).require_best_columns()


# A leak still earns these, and the defaults: a third of the part.
@test_case(name="column_count", points=1, hidden=True)
def column_count(env):
    probe(env).require_k()


@test_case(name="seed", points=1, hidden=True)
def seed(env):
    probe(env).require_seed()
