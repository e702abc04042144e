import numpy as np
from otter.test_files import test_case
from sklearn.datasets import make_classification

from autograder.probes.leaks import require_no_leak

OK_FORMAT = False
name = "q4.nested"


@test_case(name="no_leak", points=0)
def no_leak(nested_auc):
    # Two folds keep the student's wait short: the function runs about twenty times for each.
    X, y = make_classification(160, 20, random_state=0)
    require_no_leak(nested_auc, X, y, fold=np.arange(len(y)) % 2, ks=[2, 8])
