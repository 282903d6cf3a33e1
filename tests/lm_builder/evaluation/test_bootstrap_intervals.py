import math

import numpy as np
import pytest

from lm_builder.evaluation.bootstrap import interval, paired_p_value, resampled_ratios


def test_the_interval_of_a_mean_is_the_normal_one():
    values = np.random.default_rng(1).normal(10, 2, 2000)
    low, high = interval(resampled_ratios(values, np.ones(2000))[0])
    error = 1.96 * values.std() / 2000**0.5
    assert (low, high) == pytest.approx((values.mean() - error, values.mean() + error), abs=0.015)


def test_pairing_finds_a_small_steady_gain_and_not_noise():
    random = np.random.default_rng(2)
    base, noise = random.normal(10, 5, 500), random.normal(0, 1, 500)
    assert paired_p_value(base, base + 0.01) < 0.01
    assert paired_p_value(base, base + noise - noise.mean()) > 0.5
    assert paired_p_value(base, base) == 1


def test_counts_are_resampled_as_other_numbers_are():
    random = np.random.default_rng(3)
    words = random.integers(1, 20, 3000)
    errors = random.binomial(words, 0.2)
    as_counts, as_floats = (resampled_ratios(errors, w)[0] for w in (words, words.astype(float)))
    assert interval(as_counts) == pytest.approx(interval(as_floats), abs=0.001)


@pytest.mark.parametrize(("wins", "losses"), [(1, 0), (5, 0), (6, 0), (9, 3), (15, 6), (60, 40)])
def test_single_errors_give_the_p_value_of_the_sign_test(wins, losses):
    trials = wins + losses
    exact = 2 * sum(math.comb(trials, count) for count in range(losses + 1)) / 2**trials
    first, second = [0] * wins + [1] * losses + [2] * 50, [1] * wins + [0] * losses + [2] * 50
    assert paired_p_value(first, second) == pytest.approx(exact, rel=0.04)
