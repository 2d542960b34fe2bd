"""The joint fit stays the ridge regression that an explicit matrix gives."""

import numpy as np
import pytest
from naive import design_matrix, planted_sample, ridge_regression, sample_of
from scipy.optimize import minimize
from scipy.special import huber

from r2hybrid.fitting.design import ROOT, correlate
from r2hybrid.fitting.effects import Axis, point_gram, positions_on
from r2hybrid.fitting.joint import _SHRINKAGE, JointFit
from r2hybrid.fitting.losses import Huber, SquaredError
from r2hybrid.fitting.priors import prior_of
from r2hybrid.fitting.terms import NO_INPUT, Terms, constants, joined, slopes

AXES = [Axis(3, np.array([-4, -1, -0.3, 0.2, 1, 4])), Axis(4, np.arange(5.0))]
PRODUCT = Terms(np.array([[0, 2, NO_INPUT]]), np.array([[0.3, -0.2, 0.0]]))


def with_root(sample, loss=None, axes=(), ridge=0.5):
    joint = JointFit(sample, sample.weights, loss or SquaredError(), positions_on(axes, sample))
    terms = joined(constants(1), slopes(np.arange(sample.n_inputs), np.zeros(sample.n_inputs)))
    joint.add_terms(ROOT, sample.everything, terms, np.r_[0.0, np.full(sample.n_inputs, ridge)])
    return joint


def check(joint, target):
    slots, matrix = design_matrix(joint, AXES)
    expected, _ = ridge_regression(matrix, target, joint.sample.weights, joint.system.ridges[slots])
    np.testing.assert_allclose(joint.system.coefficients[slots], expected, atol=1e-4)
    np.testing.assert_allclose(joint.predictions(), expected @ matrix, atol=1e-4)
    products = correlate(joint.design, joint.size, joint.sample.everything, target)
    np.testing.assert_allclose(products[slots], matrix @ target, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_it_stays_a_ridge_regression_as_rules_effects_and_offsets_come_and_go(seed):
    sample = planted_sample(seed)
    joint = with_root(sample, axes=AXES)
    rules = []
    for threshold in np.linspace(-1, 1, 40):  # more than there is room for at first
        rules.append(joint.unused_rule())
        terms = joined(constants(1), slopes(np.array([2]), np.array([0.1])), PRODUCT)
        joint.add_terms(rules[-1], sample.bits([(">", len(rules) % 4, threshold)]), terms, np.ones(3))
    for number, kind in enumerate(["curve", "unordered"]):
        shapes, _ = prior_of(kind, AXES[number].points, point_gram(joint.design.positions, number, sample.weights))
        joint.add_effect(number, shapes, np.full(len(shapes), 0.1))
    check(joint, sample.target)
    joint.remove_rules(np.array(rules[::2]))
    joint.add_terms(joint.unused_rule(), sample.bits([("in", 4, [1, 2])]), PRODUCT, np.ones(1))
    check(joint, sample.target)
    joint.remove_effect(0)
    offsets = np.sin(np.arange(sample.n_rows))
    joint.add_offsets(offsets)
    check(joint, sample.target - offsets)
    joint.refresh()
    np.testing.assert_allclose(joint.residuals.raw, sample.target - offsets - joint.predictions(), atol=0.05)


def test_refreshes_converge_to_hubers_fit():
    rng = np.random.default_rng(0)
    x = rng.normal(size=400)
    sample = sample_of([x], x + rng.standard_t(2, 400) + 30 * (rng.random(400) < 0.03))
    joint = with_root(sample, ridge=0.0)
    for _ in range(30):
        joint.use_loss(Huber(cap=joint.loss.cap))
    cap = joint.loss.cap
    assert cap == pytest.approx(2.5 * np.abs(sample.target - joint.predictions()).mean(), rel=0.01)
    best = minimize(lambda b: huber(cap, sample.target - b[0] - b[1] * x).sum(), [0, 0]).x
    np.testing.assert_allclose(joint.system.coefficients[:2], best, atol=1e-3)


def test_overshooting_a_piled_end_is_free():
    x = np.linspace(-2, 2, 200)
    joint = with_root(sample_of([x], np.maximum(x, 0)), SquaredError(floor=0.0), ridge=0.0)
    for _ in range(200):
        joint.use_loss(joint.loss)
    np.testing.assert_allclose(joint.system.coefficients[:2], [0, 1], atol=0.01)


def test_the_last_fit_shrinks_each_coefficient_by_its_certainty():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(2, 400))
    sample = sample_of(values, 0.05 * values[0] + values[1] + rng.normal(size=400))
    joint = with_root(sample, ridge=0.0)
    joint.add_terms(joint.unused_rule(), sample.bits([(">", 0, 0.5)]), constants(1), np.zeros(1))
    slots, matrix = design_matrix(joint)
    plain = joint.system.coefficients[slots].copy()
    joint.shrink()
    kept = joint.system.coefficients[slots] / plain
    noise = joint.noise_by_rule(np.array([1])).item()
    variance = noise * np.linalg.inv(matrix @ matrix.T)[3, 3]
    assert joint.system.ridges[slots[3]] == pytest.approx(_SHRINKAGE * noise / (plain[3] ** 2 + variance), rel=0.02)
    assert kept[2] > 0.99
    assert kept[3] < 0.6
    assert joint.predictions().mean() == pytest.approx(sample.target.mean(), abs=1e-6)


def test_a_rules_noise_is_that_of_its_rows_drawn_toward_the_tables():
    x = np.linspace(0, 1, 4000)
    sample = sample_of([x], np.random.default_rng(0).normal(size=4000) * np.where(x > 0.5, 3, 1))
    joint = with_root(sample)
    joint.add_terms(1, sample.bits([(">", 0, 0.5)]), constants(1), np.zeros(1))
    joint.refresh()
    assert joint.noise_by_rule(np.array([0, 1])) == pytest.approx([5, 0.8 * 9 + 0.2 * 5], rel=0.05)
