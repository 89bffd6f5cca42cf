import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure


@pytest.fixture(scope="module")
def predictive(regressor, houses):
    return regressor.predict_distribution(houses[:4])


def test_summaries_agree_with_integrals_of_the_density(predictive):
    y = predictive.mean + predictive.std * np.linspace(-15, 15, 20_001)[:, None]
    mass = np.exp(predictive.log_prob(y)) * (y[1] - y[0])
    np.testing.assert_allclose(mass.sum(0), 1, atol=1e-4)
    np.testing.assert_allclose((mass * y).sum(0), predictive.mean, rtol=1e-4)
    crps = ((predictive.cdf(y) - (y >= predictive.mean)) ** 2).sum(0) * (y[1] - y[0])
    np.testing.assert_allclose(predictive.crps(predictive.mean), crps, rtol=1e-2)
    low, high = predictive.interval(0.8)
    np.testing.assert_allclose([predictive.cdf(low), predictive.above(high)], 0.1)


def test_arguments_broadcast_and_points_can_be_chosen(predictive):
    assert predictive.quantile([[0.1], [0.9]]).shape == (2, 4)
    np.testing.assert_array_equal(predictive[1::2].quantile(0.3), predictive.quantile(0.3)[1::2])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(predictive)).std, predictive.std)
    assert repr(predictive).startswith("<Predictive of 'price' (real) at 4 points: ")
    with pytest.raises(ValueError, match="there are 4 points"):
        predictive.cdf([1, 2, 3])
    with pytest.raises(ValueError, match="from 0 to 1"):
        predictive.quantile(95)


def test_samples_follow_the_quantiles(regressor, houses, predictive):
    draws = regressor.sample_y(houses[:4], n_samples=999)
    assert draws.shape == (4, 999)
    np.testing.assert_allclose((draws.T < predictive.quantile(0.8)).mean(0), 0.8, atol=0.05)


def test_the_plot_draws_the_mean_in_order(predictive):
    axes = predictive.plot([3, 1, 2, 0], ax=Figure().subplots())
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), predictive.mean[[3, 1, 2, 0]])
    assert axes.collections[0].get_label() == "90% interval"
