from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q4.overlap"


@test_case(name="sets_form", points=0, hidden=False)
def sets_form(env):
    student = Student.of(env)
    sets = student.collection("selected_sets", student.params["selection_runs"])
    if not all(chosen.is_collection and chosen.items for chosen in sets):
        raise Finding("overlap.form", name="selected_sets")


@test_case(name="mean_form", points=0, hidden=False)
def mean_form(env):
    if not 0 <= Student.of(env).number("mean_jaccard") <= 1:
        raise Finding("form.scale", name="mean_jaccard")
