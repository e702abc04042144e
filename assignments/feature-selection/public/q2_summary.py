from otter.test_files import test_case

from autograder.probes.student import Student

OK_FORMAT = False
name = "q2.summary"


@test_case(name="seeds_form", points=0, hidden=False)
def seeds_form(env):
    Student.of(env).seeds("auc_seeds", Student.of(env).params["auc_runs"])


@test_case(name="scores_form", points=0, hidden=False)
def scores_form(env):
    Student.of(env).numbers("auc_scores", Student.of(env).params["auc_runs"])


@test_case(name="mean_form", points=0, hidden=False)
def mean_form(env):
    Student.of(env).number("auc_mean")


@test_case(name="std_form", points=0, hidden=False)
def std_form(env):
    Student.of(env).number("auc_std")
