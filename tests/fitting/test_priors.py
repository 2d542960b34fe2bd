"""An effect's evidence is the Bayes factor that Gaussian densities give."""

import numpy as np
import pytest
from naive import hats, planted_sample
from scipy.stats import multivariate_normal

from r2hybrid.fitting.effects import Axis, point_gram, positions_on
from r2hybrid.fitting.priors import likeliest, prior_of

POINTS = np.array([-3.0, -1, -0.5, 0, 0.5, 1, 3])


@pytest.mark.parametrize("kind", ["curve", "ordered", "unordered"])
def test_shapes_are_orthonormal_over_the_rows_and_leave_out_the_constant(kind):
    sample = planted_sample(0)
    x = sample.values[3].clip(-3, 3)
    basis = hats(x, POINTS)
    gram = point_gram(positions_on([Axis(3, POINTS)], sample), 0, sample.weights)
    np.testing.assert_allclose(gram, basis * sample.weights @ basis.T, atol=1e-4)
    shapes, profiles = prior_of(kind, POINTS, gram)
    columns = shapes @ basis
    assert len(shapes) == len(POINTS) - 1
    np.testing.assert_allclose(columns * sample.weights @ columns.T, np.eye(len(shapes)), atol=1e-5)
    np.testing.assert_allclose(columns @ sample.weights, 0, atol=1e-4)
    np.testing.assert_allclose(profiles.sum(axis=1), 1)


@pytest.mark.parametrize("is_orthonormal", [True, False])
@pytest.mark.parametrize("size", [0.0, 2.0, 30.0])
def test_the_likeliest_scale_has_the_highest_bayes_factor(is_orthonormal, size):
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(60, 5)) + rng.normal(size=(60, 1))
    columns = np.linalg.qr(columns)[0] if is_orthonormal else columns / 10
    noise, profile = 0.5, np.array([0.5, 0.25, 0.15, 0.07, 0.03])
    y = columns @ (size * rng.normal(size=5) * profile**0.5) + rng.normal(0, noise**0.5, 60)

    def evidence(variances):
        with_effect = multivariate_normal(cov=noise * (np.eye(60) + columns * variances @ columns.T))
        return 2 * (with_effect.logpdf(y) - multivariate_normal(cov=noise * np.eye(60)).logpdf(y))

    gram = np.empty((0, 0)) if is_orthonormal else columns.T @ columns
    variances = np.empty(5)
    found = likeliest(profile[None], gram, columns.T @ y, noise, variances)
    assert found == pytest.approx(evidence(variances))
    assert found > max(evidence(scale * profile) for scale in np.geomspace(0.01, 1e5, 40)) - 0.7
