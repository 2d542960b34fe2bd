"""The additive evaluator's answers, against refitting everything from an explicit matrix."""

import numpy as np
import pytest
from naive import design_matrix, planted_sample, ridge_regression, sample_of

from r2hybrid.fitting.design import ROOT
from r2hybrid.fitting.effects import Axis
from r2hybrid.search.additive.effects import Effects
from r2hybrid.search.additive.evaluator import AdditiveEvaluator
from r2hybrid.search.additive.prices import TermPrices
from r2hybrid.search.questions import Edit

seeds = pytest.mark.parametrize("seed", range(3))

AXES = [Axis(3, np.array([-4, -1, -0.3, 0.2, 1, 4])), Axis(4, np.arange(5.0))]
PRICES = TermPrices(slope=3.0, root_slope=2.4, product=5.0, root_product=5.0, level=0.7, surcharge=10.0)
TRUE_RULE = [(">", 1, 0.4)]


def started(sample, axes=AXES, prices=PRICES):
    evaluator = AdditiveEvaluator(sample, sample.weights, Effects(axes, {}, sample, sample.weights), 10)
    evaluator.start(prices)
    evaluator.refresh()
    return evaluator


def penalised_error(evaluator, without=()):
    joint = evaluator.joint
    slots, matrix = design_matrix(joint, AXES)
    kept = ~np.isin(slots, without)
    target = joint.residuals.working_target
    return ridge_regression(matrix[kept], target, joint.sample.weights, joint.system.ridges[slots[kept]])[1]


def noise_after(evaluator, conditions, fall):
    """The noise on a rule's rows once it has lowered their squared error by `fall`."""
    joint, sample = evaluator.joint, evaluator.joint.sample
    rows = np.unpackbits(sample.bits(conditions).view(np.uint8), bitorder="little")[: sample.n_rows] > 0
    squares = np.sum((sample.weights * joint.residuals.raw)[rows] ** 2)
    left = max(squares - max(fall, 0), 0.3 * squares) * joint.noise.inflation
    return 0.8 * (left + 10 * joint.noise.variance) / (sample.weights[rows].sum() + 10) + 0.2 * joint.noise.variance


@seeds
def test_a_trials_gain_is_the_fall_in_error_when_all_is_refitted(seed):
    evaluator = started(planted_sample(seed))
    evaluator.add_effect(3)
    evaluator.add_effect(4)

    def adopted(conditions, extended=None, replaced=()):
        evaluator.refresh()
        edit = Edit(conditions, extended, list(replaced))
        before, terms = penalised_error(evaluator), evaluator.joint.n_terms
        _, gain, added, _, _ = evaluator.trial(edit, PRICES)
        rule = evaluator.adopt(edit, PRICES)
        fall = before - penalised_error(evaluator)
        assert gain == pytest.approx(fall / noise_after(evaluator, conditions, fall), abs=0.02, rel=1e-3)
        assert added == evaluator.joint.n_terms - terms
        return rule, gain

    wide, gain = adopted([(">", 1, -0.2)])
    assert gain > 50
    adopted([("=<", 0, 0.5), ("in", 4, [0, 3])])
    adopted([], extended=ROOT)
    assert adopted(TRUE_RULE, replaced=[wide])[1] > 50


@seeds
def test_no_answer_depends_on_the_questions_before_it(seed):
    def answers(curious):
        evaluator = started(planted_sample(seed))
        evaluator.use_loss("huber")
        evaluator.refresh()
        first = Edit([(">", 1, 0.0)], None, [])
        results = []
        for question in (
            lambda: evaluator.adopt(first, PRICES),
            evaluator.refresh,
            lambda: evaluator.trial(Edit(TRUE_RULE, None, [1]), PRICES),
            lambda: evaluator.worth([1]),
            lambda: evaluator.cuts([[]], 2, 0, PRICES),
            evaluator.absent_effects,
        ):
            if curious:
                evaluator.trial(first, PRICES)
                evaluator.trial(Edit([(">", 2, 0.0)], None, [1] if results else []), PRICES)
                evaluator.cuts([first.conditions], 2, 0, PRICES)
                evaluator.absent_effects()
            results.append(question())
        return results, evaluator.joint.predictions().tolist()

    assert answers(curious=True) == answers(curious=False)


@seeds
def test_worth_is_what_refitting_without_a_rule_loses(seed):
    evaluator = started(planted_sample(seed))
    evaluator.adopt(Edit([(">", 0, 0.0)], None, []), PRICES)
    rule = evaluator.adopt(Edit(TRUE_RULE, None, []), PRICES)
    evaluator.refresh()
    ((_, gain, loss, terms),) = evaluator.worth([rule])
    slots = evaluator.joint.slots_of(rule)
    assert loss == pytest.approx(penalised_error(evaluator, slots) - penalised_error(evaluator), rel=1e-4)
    assert gain == pytest.approx(loss / noise_after(evaluator, TRUE_RULE, 0), rel=1e-3)
    assert terms == len(slots)


def test_trimming_drops_just_the_terms_that_do_not_pay():
    rng = np.random.default_rng(0)
    values = np.linalg.qr(rng.normal(size=(1000, 5)) - 0)[0].T * 1000**0.5
    sample = sample_of(values[:4], values[4] + np.sqrt(np.array([1, 5, 12, 40]) / 1000) @ values[:4])

    def kept(root_slope, fee):
        evaluator = started(sample, [], PRICES._replace(root_slope=0.01))
        evaluator.trim(PRICES._replace(root_slope=root_slope), fee)
        return sorted(evaluator.joint.fit_of(ROOT).terms.factors[1:, 0].tolist())

    assert (kept(0.01, 0), kept(2.4, 0), kept(8.0, 0), kept(2.4, 2), kept(2.4, 8)) == (
        [0, 1, 2, 3], [1, 2, 3], [2, 3], [2, 3], [3],
    )  # fmt: skip


def test_a_near_copy_of_a_rule_is_its_twin():
    evaluator = started(planted_sample(0, 2000))
    rule = evaluator.adopt(Edit([(">", 1, -0.5)], None, []), PRICES)
    twins = [evaluator.trial(Edit([(">", 1, bound)], None, []), PRICES)[4] for bound in (-0.4, 0.0, -3.0)]
    assert twins == [rule, "none", ROOT]


def test_screening_finds_the_cut_and_the_gain_that_trying_each_finds():
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 6, (2, 900))
    y = 2 * np.isin(levels[1], [1, 4]) + rng.normal(size=900)
    evaluator = started(sample_of(levels, y, n_levels=[6, 6]), [])
    (_, gain, cut), *_ = evaluator.cuts([[]], 2, 0, PRICES)[0]
    inside = np.isin(levels[1], [1, 4])
    residuals = y - y.mean()
    explained = [residuals[side].sum() ** 2 / side.sum() for side in (inside, ~inside)]
    variance = evaluator.joint.noise.variance
    noise = 0.8 * (np.sum(residuals[inside] ** 2) - explained[0] + 10 * variance) / (inside.sum() + 10) + 0.2 * variance
    assert cut == ("in", 1, [1, 4])
    assert gain == pytest.approx(sum(explained) / noise - 4 * PRICES.level, abs=0.6)


@seeds
def test_screening_and_sliding_find_a_planted_cut(seed):
    evaluator = started(planted_sample(seed, 3000))
    ((_, _, cut), *_) = evaluator.cuts([[]], 2, 0, PRICES)[0]
    assert cut[1:] == (1, 0.4)
    rule = evaluator.adopt(Edit([(">", 1, 0.1)], None, []), PRICES)
    evaluator.refresh()
    (move,) = evaluator.moves([rule], 4, 1000, 2)
    assert move[3] == (">", 1, pytest.approx(0.45))


def test_levels_change_sides_and_a_needless_condition_goes():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.integers(0, 5, 2000), rng.random(2000)])
    evaluator = started(sample_of(values, 3 * (values[0] < 3) + rng.normal(size=2000), n_levels=[5, 0]), [])
    wrong, needless = ("in", 0, [0, 1]), ("=<", 1, 0.9)
    rule = evaluator.adopt(Edit([wrong, needless], None, []), PRICES)
    evaluator.refresh()
    moves = evaluator.moves([rule], 4, 50, 2)
    assert ("move", rule, wrong, ("in", 0, [0, 1, 2])) in moves
    assert ("drop", rule, needless) in moves
    assert ("drop", rule, wrong) not in moves


def test_an_effect_loses_its_evidence_to_a_rule_that_does_its_work():
    rng = np.random.default_rng(0)
    values = np.vstack([rng.normal(size=(4, 1000)), rng.integers(0, 5, 1000)])
    evaluator = started(sample_of(values, 2 * (values[4] < 2) + rng.normal(size=1000), n_levels=[0, 0, 0, 0, 5]))
    gains = {column: gain for _, column, _, gain, _, _ in evaluator.absent_effects()}
    assert gains[4] > 400
    assert gains.get(3, 0) < 5
    evaluator.add_effect(4)
    evaluator.refresh()
    evaluator.tune_effects()
    ((_, _, _, gain, freedom, _),) = evaluator.worth_of_effects([4])
    assert gain > 800
    assert freedom == pytest.approx(4, abs=0.1)
    evaluator.adopt(Edit([("in", 4, [0, 1])], None, []), PRICES)
    assert evaluator.worth_of_effects([4])[0][3] < 20
