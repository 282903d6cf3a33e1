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
    ratios = resampled_ratios([base, base + 0.01, base + noise - noise.mean()], np.ones(500))
    assert paired_p_value(ratios[0], ratios[1]) < 0.01
    assert paired_p_value(ratios[0], ratios[2]) > 0.5
    assert paired_p_value(ratios[0], ratios[0]) == 1
