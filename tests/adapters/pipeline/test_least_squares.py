import numpy as np
import pytest

from aepo.adapters.simulation.pipeline.least_squares import solve_least_squares

TIMES = np.linspace(0, 4, 40)


def decay(seed):
    seen = 3 * np.exp(-0.7 * TIMES) + 1 + np.random.default_rng(seed).normal(0, 0.05, len(TIMES))
    return lambda at: at[0] * np.exp(-at[1] * TIMES) + at[2] - seen


def test_it_finds_the_numbers_and_leaves_one_that_changes_nothing():
    found = solve_least_squares(decay(0), np.array([0.5, 2.0, 0.0, 9.0]), 30)
    assert found == pytest.approx([3, 0.7, 1, 9], rel=0.05)


def test_it_stays_where_nothing_is_to_be_gained():
    assert solve_least_squares(lambda _: np.ones(3), np.ones(2), 10).tolist() == [1, 1]


def test_it_steps_back_from_where_the_model_fails():
    def residuals(at):
        return np.exp(at) - 1.9 if at[0] < 0.7 else np.full(1, np.nan)

    assert solve_least_squares(residuals, np.zeros(1), 30) == pytest.approx(np.log(1.9), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_it_fits_as_well_as_scipy(seed):
    from scipy.optimize import least_squares

    residuals, start = decay(seed), np.random.default_rng(seed).uniform(0.1, 4, 3)
    ours = residuals(solve_least_squares(residuals, start, 50))
    assert ours @ ours / 2 == pytest.approx(least_squares(residuals, start).cost, rel=1e-3)
