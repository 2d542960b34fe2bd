import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from sklearn.exceptions import NotFittedError
from theories import COMBINATIONS, random_theory

from r2hybrid import AdditiveR2Regressor, R2Regressor, datasets, load, plots, report_html
from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.errors import DataError
from r2hybrid.evaluation.held_out import evidence
from r2hybrid.theory.rules import Curve, Factor, Interval, LevelGroup, LevelTable, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory
from r2hybrid.theory.wording import Wording

X, y = datasets.make("L1", 120)
PLANTED = Theory(
    Numeric("y", 0.0, 0.0, 20.0, 5.0),
    (Numeric("x", 0.0, 0.0, 9.0, 3.0), Nominal("c", ("a", "b"), "a")),
    (
        Rule((), Model(0.0, (Term(2.0, (Factor("x"),)),)), 10, 0.0),
        Rule((OneOf("c", ("b",)),), Model(1.0), 5, 0.0),
        Rule((Interval("x", above=6.5),), Model(0.0), 3, 0.0),
    ),
    "sum",
)
ROWS = pd.DataFrame({"x": np.arange(10.0), "c": ["a", "b"] * 5})


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def model():
    return R2Regressor("numeric", intervals=True).fit(X, y)


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.mark.parametrize("combination", COMBINATIONS)
@pytest.mark.parametrize("seed", range(5))
def test_the_table_says_all_that_the_text_does(combination, seed):
    theory = random_theory(
        np.random.default_rng(seed), combination=combination, awkward=True, effects=True, calendar=seed % 2
    )
    page, wording = Page(theory._repr_html_()), Wording(theory, full=False)
    tariff, pieces = wording.tariff, [wording.heading(), *map(wording.own_limits, theory.all_rules)]
    for effect in map(wording.effect, tariff.entries):
        pieces += [effect.name, effect.phrase, *map("".join, effect.points), *map(" ".join, effect.groups)]
    pieces += [" ".join(wording.model(rule.model)) for rule in theory.all_rules[tariff.has_baseline :]]
    pieces += [" ".join(wording.conditions(rule.conditions)) for rule in theory.rules[tariff.has_baseline :]]
    assert [piece for piece in (*pieces, *wording.foot()) if piece not in page.text] == []
    assert page.tags.count("tr") == len(tariff.entries) + len(theory.all_rules) - tariff.has_baseline + 1
    assert "script" not in page.tags


@pytest.mark.filterwarnings("error")
def test_a_report_is_self_contained_and_text_stays_text():
    rng, hostile = np.random.default_rng(0), r"$\frac$ <script>温度"
    day = rng.integers(0, 400, 300)
    frame = pd.DataFrame({hostile: rng.choice([hostile, "", None], 300), '"><b': day.astype("M8[D]")})
    target = pd.Series(50.0 * (frame[hostile] == hostile) + day / 10, name=f"</title>{hostile}")
    page = Page(report_html(AdditiveR2Regressor().fit(frame, target), frame, target))
    assert "script" not in page.tags and f"Rules for {target.name}" in page.text
    pictures = [base64.b64decode(a.partition(",")[2]).decode() for a in page.addresses if a.startswith("data:")]
    assert len(pictures) >= 5 and all(re.match("data:|#", address) for address in page.addresses)
    assert r">$\frac$ &lt;script&gt;温度<" in "".join(pictures)


def test_a_constant_target_on_two_unnamed_rows():
    rows, target = np.eye(2), [3.0, 3.0]
    assert "undefined" in report_html(R2Regressor("numeric").fit(rows, target), rows, target)


def test_the_training_table_is_judged_on_held_out_rows(model, tmp_path):
    model.save(tmp_path / "model.json")
    for fitted in (model, load(tmp_path / "model.json")):
        shown = evidence(fitted, X.assign(id=range(len(X))), y.to_numpy(), None)
        assert shown.rows == "held-out rows"
        np.testing.assert_array_equal(shown.predicted, model.held_out_predictions_)
    assert not np.allclose(shown.predicted, model.predict(X))


def test_reordered_rows_keep_their_own_predictions(model):
    shown = evidence(model, X[::-1], y[::-1].to_numpy(), None)
    assert shown.rows == "held-out rows"
    assert np.corrcoef(shown.actual, shown.predicted)[0, 1] > 0.9


def test_groups_are_held_out_whole(model):
    shown = evidence(model, X, y.to_numpy(), X["a1"] >= 1)
    assert np.abs(shown.actual - shown.predicted).mean() > 5 * model.held_out_error_.mae


def test_another_table_is_not_called_held_out(model):
    assert "held-out" not in report_html(model, X[:50], y[:50])


def test_training_rows_are_called_so_when_nothing_can_be_refitted():
    model = R2Regressor().fit(X, y).set_params(engine="numeric", background="gone.pl")
    assert evidence(model, X, y.to_numpy(), None).rows == "training rows"


def test_what_cannot_be_reported_is_refused(model):
    with pytest.raises(NotFittedError):
        report_html(R2Regressor(), X, y)
    with pytest.raises(DataError, match="fitted rule learner"):
        report_html(model.theory_, X, y)
    with pytest.raises(DataError, match="one value for each"):
        report_html(model, X, y[:5])
    with pytest.raises(DataError, match="one label for each"):
        report_html(model, X, y, groups=[1, 2])


def test_scatter_plots_put_predictions_across(ax):
    plots.predicted_against_actual([1, 5], [2, 3], ax)
    plots.residuals([1, 5], [2, 3], ax)
    assert [dots.get_offsets().tolist() for dots in ax.collections] == [[[2, 1], [3, 5]], [[2, -1], [3, 2]]]


def test_an_effect_is_the_mean_over_the_other_attributes(ax):
    np.testing.assert_allclose(plots.effect(PLANTED, ROWS, "x", ax).lines[0].get_ydata(), 2 * ROWS["x"] + 0.5)
    assert plots.effect(PLANTED, ROWS, "c", ax).lines[1].get_xdata().tolist() == [10, 9]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "a"]
    with pytest.raises(DataError, match="Did you mean 'x'"):
        plots.effect(PLANTED, ROWS, "X", ax)


def test_effects_are_drawn_strongest_first_on_one_scale():
    curve = Curve("x", ((0.0, -1.0), (3.0, 2.0), (9.0, 0.5)), 1.0)
    table = LevelTable("c", (LevelGroup(("b",), -7.0), LevelGroup(("a",), 5.0)), 6.0)
    theory = replace(PLANTED, rules=(Rule((), Model(3.0, effects=(curve, table)), 10, 0.0),))
    bars, line = plots.effects(theory, Figure()).axes
    assert [bars.get_title("left"), line.get_title("left")] == ["c", "x"]
    assert [bar.get_height() for bar in bars.patches] == [-7, 5]
    assert [label.get_text() for label in bars.get_xticklabels()] == ["b", "a"]
    assert line.lines[0].get_xydata().tolist() == [[0, -1], [3, 2], [9, 0.5]]
    assert line.get_ylim() == bars.get_ylim()
    with pytest.raises(DataError, match="no effects"):
        plots.effects(replace(PLANTED, combination="average"), Figure())


def test_the_report_shows_the_effects(model):
    additive = AdditiveR2Regressor().fit(ROWS, 2 * ROWS["x"])
    assert "What each column adds" in report_html(additive, ROWS[:8], ROWS["x"][:8])
    assert "What each column adds" not in report_html(model, X[:50], y[:50])


def test_the_rule_map_sorts_rows_by_prediction(ax):
    shares = plots.rule_map(PLANTED, ROWS[::-1], ax).images[0].get_array()
    assert shares.tolist() == [[1] * 10, [0, 1] * 5, [0] * 7 + [1] * 3]
