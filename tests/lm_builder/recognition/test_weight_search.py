import numpy as np
import pytest

from lm_builder.recognition.tuning import ScoredList, Weights, fit_weights


def lists_ranked_by(lm_weight, penalty):
    """Lists in which only the hypothesis that is cheapest under these weights has no error."""
    random, lists = np.random.default_rng(0), []
    for _ in range(600):
        costs = random.normal(size=(6, 3)) * [8 * lm_weight, 8, 2]
        total = costs @ [1, lm_weight, penalty]
        lists.append(ScoredList(costs, (total > total.min()).astype(float)))
    return lists


@pytest.mark.parametrize(("lm_weight", "penalty"), [(0.37, 0.9), (1.7, -3.0), (14.0, 20.0)])
def test_the_search_finds_weights_off_any_grid_and_in_any_scale(lm_weight, penalty):
    found = fit_weights(lists_ranked_by(lm_weight, penalty), {})
    assert found.lm_weight == pytest.approx(lm_weight, rel=0.1)
    assert found.insertion_penalty == pytest.approx(penalty, rel=0.25)


def test_a_given_weight_stays():
    found = fit_weights(lists_ranked_by(2, 0), {"lm_weight": None, "insertion_penalty": 0.12345})
    assert found.insertion_penalty == 0.12345
    assert found.lm_weight == pytest.approx(2, rel=0.1)


def test_lists_that_tell_nothing_leave_the_defaults():
    assert fit_weights([ScoredList(np.eye(3), np.ones(3))], {}) == Weights()


def test_a_second_models_share_is_found_with_the_other_weights():
    random, lists = np.random.default_rng(0), []
    for _ in range(400):
        costs = random.normal(size=(8, 5)) * [3, 3, 1, 1, 3]
        total = costs @ [1, 2, 0, -1, 2 * 0.25]
        lists.append(ScoredList(costs, (total > total.min()).astype(float)))
    found = fit_weights(lists, {"letter_bonus": None, "second_pass_weight": None})
    assert found.lm_weight == pytest.approx(2, rel=0.15)
    assert found.second_pass_weight == pytest.approx(0.25, abs=0.05)
