import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.metrics import roc_auc_score

from autograder.probes import datasets
from autograder.probes.scoring import roc_auc
from autograder.probes.student import agrees


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 5))))
def test_the_auc_is_scikit_learns_even_with_ties(pairs):
    y, scores = np.array([(0, 1), (1, 2), *pairs]).T
    assert roc_auc(y, scores) == pytest.approx(roc_auc_score(y, scores))


@given(st.floats(0, 1), st.integers(3, 12))
def test_rounding_to_three_decimals_or_more_agrees(exact, decimals):
    assert agrees(round(exact, decimals), exact)
    assert not agrees(exact + 0.002, exact)


@pytest.mark.parametrize("seed", range(5))
def test_the_two_scorers_disagree_on_the_data_made_for_each(seed):
    rng = np.random.default_rng(seed)
    y = datasets.labels(rng, 300)

    def best(scores):
        return sorted(np.argsort(scores)[-3:])

    linear = datasets.for_f_test(rng, y, 3)
    curved = datasets.for_mutual_information(rng, y, 3, 8)
    assert best(f_classif(linear.X, y)[0]) == list(linear.planted)
    assert best(mutual_info_classif(linear.X, y)) != list(linear.planted)
    assert best(mutual_info_classif(curved.X, y)) == list(curved.planted)
    assert best(f_classif(curved.X, y)[0]) != list(curved.planted)
