from otter.test_files import test_case
from support.embedded import LassoSelectionProbe

from autograder.probes.student import Student

OK_FORMAT = False
name = "q1.selection"


@test_case(name="nonzero_kept", points=3, hidden=True)
def nonzero_kept(env):
    Student.of(env).shared(LassoSelectionProbe).require_kept()


@test_case(name="zero_dropped", points=3, hidden=True)
def zero_dropped(env):
    Student.of(env).shared(LassoSelectionProbe).require_dropped()
