import numpy as np
from otter.test_files import test_case

from autograder.model.finding import Finding
from autograder.probes.student import Student

OK_FORMAT = False
name = "q3.encoding"


@test_case(name="form", points=0, hidden=False)
def form(env):
    X = np.column_stack([np.arange(30) % 4, 10 * (np.arange(30) % 7)])
    value = Student.of(env).function("one_hot_summary")(X)
    items = [leaf for item in value.items for leaf in item.items or [item]]
    is_whole = [item.is_number and item.number.is_integer() for item in items]
    if value.kind != "sequence" or is_whole != [True] * 4:
        raise Finding("form.summary", name="one_hot_summary")
