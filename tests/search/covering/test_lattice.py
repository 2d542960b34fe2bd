import numpy as np
import pytest
from naive import regression, sample_of, term_values

from r2hybrid.fitting.terms import slopes
from r2hybrid.search.covering.lattice import Region, least_squares
from r2hybrid.search.covering.prices import CoveringPrices

PRICES = CoveringPrices(term=8, choice=1, factor=0.75, surcharge=10, levels_a_term=3)
RNG = np.random.default_rng(0)
X = RNG.normal(size=(5, 1200))
NOISE = RNG.normal(size=1200)
WEIGHTS = RNG.uniform(0.2, 1.8, 1200)
ROWS = np.arange(0, 1200, 2, dtype=np.uint32)


def region(y, prices=PRICES, values=X, weights=WEIGHTS):
    return Region(sample_of(values, y, weights), ROWS, prices)


def products_in(fitted):
    return sorted(tuple(sorted(j for j in factors if j >= 0)) for factors in fitted.fit.terms.factors.tolist())


def predicted(fitted):
    return fitted.fit.coefficients @ term_values(X, fitted.fit.terms)[:, ROWS]


def test_the_constant_and_the_evidence():
    here, weights = region(NOISE), WEIGHTS[ROWS]
    mean = np.average(NOISE[ROWS], weights=weights)
    assert here.constant().fit.coefficients == pytest.approx([mean])
    assert here.constant().mad == pytest.approx(np.average(np.abs(NOISE[ROWS] - mean), weights=weights))
    assert (here.weight, here.effective_rows) == pytest.approx(
        (weights.sum(), weights.sum() ** 2 / (weights @ weights))
    )


def test_the_full_model_and_a_refit_are_weighted_least_squares():
    y = 3 + X[0] + NOISE
    intercept, *others = regression(X[:, ROWS], y[ROWS], WEIGHTS[ROWS])[0]
    expected = intercept + others @ X[:, ROWS]
    for fitted in (region(y).full(), least_squares(sample_of(X, y, WEIGHTS), ROWS, slopes(np.arange(5), np.ones(5)))):
        np.testing.assert_allclose(predicted(fitted), expected)
        assert fitted.mad == pytest.approx(np.average(np.abs(y[ROWS] - expected), weights=WEIGHTS[ROWS]))


@pytest.mark.parametrize(("margin", "n_terms"), [(-0.01, 2), (0.01, 1)])
def test_a_slope_pays_its_price_for_its_rivals_and_for_uneven_weights(margin, n_terms):
    y, weights = 0.3 * X[0] + NOISE, WEIGHTS[ROWS]
    errors = [regression(X[:count, ROWS], y[ROWS], weights)[1] for count in (0, 1)]
    design_effect = len(weights) * (weights @ weights) / weights.sum() ** 2
    worth = (len(ROWS) - 2) * np.log(errors[0] / errors[1]) / design_effect
    prices = PRICES._replace(term=worth - np.log(5) + margin)
    assert len(region(y, prices).linear().fit.coefficients) == n_terms


def test_a_slope_is_shrunk_as_if_noise_gained_three_times_the_design_effect():
    y, weights = 0.3 * X[0] + NOISE, WEIGHTS[ROWS]
    (_, slope), error, _ = regression(X[:1, ROWS], y[ROWS], weights)
    gain = regression([], y[ROWS], weights)[1] - error
    design_effect = len(weights) * (weights @ weights) / weights.sum() ** 2
    share = gain / (gain + 3 * design_effect * error / (len(ROWS) - 2))
    assert region(y).linear().fit.coefficients[1:] == pytest.approx([share * slope])


def test_products_of_two_and_three_come_back_unless_they_cost_too_much():
    y = X[0] + X[1] + X[2] + 2 * X[0] * X[1] + X[0] * X[1] * X[2] + NOISE
    assert products_in(region(y).products()) == [(), (0,), (0, 1), (0, 1, 2), (1,), (2,)]
    assert region(y, PRICES._replace(factor=100)).products() is None
    assert region(X[0] + NOISE).products() is None


def test_a_slope_on_a_handful_of_rows_pays_the_surcharge():
    flag = (np.arange(1200) < 8).astype(float)
    y = 3 * flag + NOISE * (1 - flag)
    assert products_in(region(y, PRICES._replace(surcharge=1), [flag], None).linear()) == [(), (0,)]
    assert products_in(region(y, PRICES, [flag], None).linear()) == [()]


def test_slopes_lead_then_a_u_shape_and_a_constant_input_never():
    values = np.vstack([X[:4], np.full(1200, 0.3)])
    leading = region(0.5 * X[3] + X[1] ** 2 + NOISE, PRICES._replace(term=20), values).leading
    assert leading[:2] == [3, 1] and sorted(leading) == [0, 1, 2, 3]
