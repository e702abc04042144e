from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q5.nnz"


@test_case(name="count", points=4, hidden=True)
def count(env):
    student = Student.of(env)
    rows, categories = (student.params["one_hot"][key] for key in ("rows", "categories"))
    mistakes = {
        rows * categories: "nnz.all_cells",
        rows * (categories - 1): "nnz.zeros",
        categories: "nnz.categories",
    }
    if (found := student.number("q5_nnz")) != rows:
        raise Finding(mistakes.get(found, "nnz.wrong"), name="q5_nnz")
