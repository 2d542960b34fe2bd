"""A structure, a loss and batches of rows give the coefficients that other solvers give."""

import numpy as np
import pytest
from naive import hats, planted_sample, ridge_regression, term_values
from sklearn.linear_model import PoissonRegressor

from r2hybrid.fitting.effects import Axis
from r2hybrid.fitting.losses import SquaredError
from r2hybrid.fitting.refit import fit_coefficients
from r2hybrid.fitting.sample import Sample
from r2hybrid.fitting.structure import EffectForm, RuleForm, Structure
from r2hybrid.fitting.terms import constants, joined, slopes

AXIS = Axis(3, np.array([-4, -1, 0, 1, 4.0]))
SHAPES = np.eye(5)[1:]


class Poisson:
    """A loss that the project does not have, to show that a small class is all it takes."""

    def negative_gradients(self, y, scores):
        return y - np.exp(scores)

    def hessians(self, y, scores):
        return np.exp(scores)


def structure_and_matrix(sample, ridge):
    first = joined(constants(1), slopes(np.array([0, 2]), np.array([0.0, 0.5])))
    second = joined(constants(1), slopes(np.array([2]), np.array([0.0])))
    rules = [RuleForm([], first, np.r_[0, ridge, ridge]), RuleForm([(">", 1, 0.4)], second, np.full(2, ridge))]
    matrix = np.vstack(
        [
            term_values(sample.inputs, first),
            term_values(sample.inputs, second) * (sample.values[1] > 0.4),
            SHAPES @ hats(sample.values[3], AXIS.points),
        ]
    )
    return Structure(rules, [EffectForm(AXIS, SHAPES, np.full(4, ridge))]), matrix


def in_batches(sample, count):
    """Sorted, so that the first batch lacks the second rule's rows."""
    return [sample.take(rows) for rows in np.array_split(sample.values[1].argsort(), count)]


@pytest.mark.parametrize("count", [1, 4])
def test_least_squares_does_not_depend_on_the_batches(count):
    sample = planted_sample(0)
    structure, matrix = structure_and_matrix(sample, 2.0)
    solution, fitted = fit_coefficients(structure, SquaredError(), in_batches(sample, count))
    expected, _ = ridge_regression(matrix, sample.target, sample.weights, structure.ridges)
    np.testing.assert_allclose(solution.coefficients, expected, atol=1e-5)
    np.testing.assert_allclose(fitted, (expected @ matrix)[sample.values[1].argsort()], atol=1e-5)
    of_rules, (at_points,) = structure.split(solution.coefficients)
    np.testing.assert_allclose(np.r_[*of_rules, at_points], np.r_[expected[:5], 0, expected[5:]], atol=1e-5)


def test_offsets_are_part_of_the_score():
    sample = planted_sample(1)
    structure, matrix = structure_and_matrix(sample, 1.0)
    offsets = sample.values[0] ** 2
    solution, _ = fit_coefficients(structure, SquaredError(), sample.with_offsets(offsets).batches())
    expected, _ = ridge_regression(matrix, sample.target - offsets, sample.weights, structure.ridges)
    np.testing.assert_allclose(solution.coefficients, expected, atol=1e-5)


def test_another_loss_gives_its_own_fit():
    plain = planted_sample(2, 1000)
    counts = np.random.default_rng(0).poisson(np.exp(0.1 * plain.target)).astype(float)
    sample = Sample(plain.values, counts, plain.weights, plain.scales)
    structure, matrix = structure_and_matrix(sample, 3.0)
    solution, _ = fit_coefficients(structure, Poisson(), in_batches(sample, 2))
    peer = PoissonRegressor(alpha=3.0 / 1000, tol=1e-10, max_iter=1000).fit(matrix[1:].T, counts, sample.weights)
    np.testing.assert_allclose(solution.coefficients, np.r_[peer.intercept_, peer.coef_], atol=1e-4)
