"""The printed theory: what it says, how wide it is, and that it is enough to predict from."""

import re

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from printed import worked_by_hand
from theories import COMBINATIONS, random_rows, random_theory

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.theory.calendar import WEEKDAYS, calendar_features
from r2hybrid.theory.explanation import sentences
from r2hybrid.theory.rules import Curve, Factor, Interval, LevelGroup, LevelTable, Limit, Model, OneOf, Rule, Term
from r2hybrid.theory.theory import Theory

WEIGHT = Numeric("weight", 2800.0, 1600.0, 5100.0, 800.0)
POWER = Numeric("power", 90.0, 50.0, 230.0, 40.0, has_missing=True)
TURBO = Numeric("turbo", 0.0, 0.0, 1.0, 0.4, is_whole=True)
SOLD = Numeric("sold", 19_000.0, 18_000.0, 20_000.0, 500.0, is_date=True)
STATE = Nominal("state", ("poor", "fair", "good", "new", None), None, is_ordered=True)
FIRST = Model(
    23.4,
    (Term(2.0, (Factor("turbo"),)), Term(-0.0052, (Factor("weight", 3000.0),))),
    (Limit("weight", 1600.0, 5100.0), Limit("turbo", 0.0, 1.0), Limit("power", 50.0, 230.0)),
    (
        LevelTable("state", (LevelGroup(("poor", "fair", "good", None), -0.1, 390), LevelGroup(("new",), 4.0, 8)), 0.5),
        Curve("power", ((50.0, 4.2), (80.0, 1.1), (230.0, -3.5)), 2.0),
        LevelTable("weekday(sold)", (LevelGroup(WEEKDAYS[:5], -0.2, 298), LevelGroup(WEEKDAYS[5:], 0.6, 100)), 0.3),
    ),
)
BY_WEIGHT = (Term(0.001, (Factor("weight", 2000.0),)),)
CARS = Theory(
    Numeric("mpg", 23.0, 9.0, 47.0, 8.0),
    (WEIGHT, POWER, TURBO, SOLD, STATE),
    (
        Rule((), FIRST, 398, 1.9),
        Rule(
            (OneOf("weekday(sold)", WEEKDAYS[5:]), Interval("hour(sold)", 7.5, 17.0)),
            Model(1.5, BY_WEIGHT, FIRST.limits[:1]),
            40,
            2.0,
        ),
        Rule((Interval("day_of_year(sold)", 358.0),), Model(0.0, BY_WEIGHT, (Limit("weight", 1800.0),)), 9, 2.5),
    ),
    "sum",
    features=calendar_features(SOLD),
)
ROWS = pd.DataFrame(
    {
        "weight": [4000, 1700, 9000],
        "power": [None, 65, 300],
        "turbo": [1, 0, 2],
        "sold": pd.to_datetime(["2024-03-02 08:00", "2023-12-24 18:00", "2023-12-25 10:00"]),
        "state": ["fair", "new", None],
    }
)
TARIFF = """\
3 rules for mpg, size 18. Every rule that applies adds its value.

Rule 1: 398 rows, MAD 1.9
  Start from a baseline of 23.4, and add each effect:

  weight  -5.2 per 1000 above 3000

  power     50    80   230
    adds  +4.2  +1.1  -3.5

  turbo  +2 when 1

  state
    -0.1  poor to good, (missing) (390 rows)
    +4.0  new (8 rows)

  weekday(sold)
    -0.2  Monday to Friday (298 rows)
    +0.6  Saturday, Sunday (100 rows)

Exceptions, which add to the above:

Rule 2: 40 rows, MAD 2
  IF   weekday(sold) is Saturday or Sunday AND hour(sold) is 08:00 to 17:59
  THEN add 1.5 + 0.001 * (weight - 2000)

Rule 3: 9 rows, MAD 2.5
  IF   day_of_year(sold) is 24 Dec to 31 Dec
  THEN add 0.001 * (weight - 2000)
  limits: weight from 1800

"""


def test_a_sum_reads_like_a_tariff():
    assert str(CARS).startswith(TARIFF)
    assert str(CARS).count("1600 to 5100") == 1
    np.testing.assert_allclose(worked_by_hand(str(CARS), ROWS), CARS.predict(ROWS))


@pytest.mark.parametrize(
    ("scale", "amounts", "slope"),
    [(1e-2, "+0.042  +0.011  -0.035", "0.00001"), (1e4, "+42000  +11000  -35000", "10"), (1e-9, "+4.2e-09", "1e-12")],
)
def test_numbers_are_short_at_any_scale(scale, amounts, slope):
    curve = Curve("power", tuple((x, scale * y) for x, y in FIRST.effects[1].points))
    rules = (
        Rule((), Model(0.0, effects=(curve,)), 9, scale),
        Rule((), Model(0.0, (replace(BY_WEIGHT[0], coefficient=0.001 * scale),)), 9, scale),
    )
    text = str(replace(CARS, target=replace(CARS.target, spread=8 * scale), rules=rules))
    assert f"adds  {amounts}" in text and f"THEN add {slope} * " in text


def known_levels(theory, rows):
    """A reader takes an unseen level for a missing one, and is not misled by case."""
    encoded = zip(theory.inputs, theory.predictor.encode(rows), strict=True)
    return rows.assign(**{a.name: [a.levels[int(i)] for i in cells] for a, cells in encoded if isinstance(a, Nominal)})


@pytest.mark.filterwarnings("ignore::r2hybrid.errors.DataWarning")
@pytest.mark.parametrize("combination", COMBINATIONS)
@pytest.mark.parametrize("seed", range(24))
def test_the_full_text_gives_the_predictions(combination, seed):
    rng = np.random.default_rng(seed)
    theory = random_theory(rng, combination=combination, effects=seed % 4 > 0, calendar=seed % 2 > 0)
    ordered = (replace(a, is_ordered=seed % 3 == 0) if isinstance(a, Nominal) else a for a in theory.attributes)
    theory = replace(theory, attributes=tuple(ordered))
    rows = known_levels(theory, random_rows(theory, rng, 40))
    # Far outside its range, an unlimited column magnifies the rounding of its coefficient.
    for a, cells in zip(theory.inputs, theory.predictor.encode(rows), strict=True):
        if isinstance(a, Numeric):
            rows.loc[np.abs(cells - a.fill) > 10 * (a.high - a.low), a.name] = None
    predictions = theory.predict(rows)
    np.testing.assert_allclose(worked_by_hand(theory.to_text(), rows), predictions, atol=1e-3 * theory.target.spread)
    if "shortened" not in str(theory):
        np.testing.assert_allclose(worked_by_hand(str(theory), rows), predictions, atol=2e-2 * theory.target.spread)


def sprawling(name_length):
    rng = np.random.default_rng(0)
    numbers = [Numeric(f"x{i}".ljust(name_length, "_"), 0.5, 0.0, 1.0, 0.3) for i in range(80)]
    levels = tuple(f"place {i}".ljust(name_length, ".") for i in range(600))
    place = Nominal("p" * name_length, levels, levels[0])
    table = LevelTable(place.name, tuple(LevelGroup(levels[i::30], i / 10, 20) for i in range(30)))
    curve = Curve(numbers[0].name, tuple((i / 59, rng.normal()) for i in range(60)))
    slopes = tuple(Term(rng.normal(), (Factor(a.name, 0.5),)) for a in numbers[1:])
    limits = tuple(Limit(a.name, 0.0, 1.0) for a in numbers)
    product = Term(1.0, tuple(Factor(a.name, 0.25) for a in numbers[:3]))
    rules = (
        Rule((), Model(1.0, slopes, limits, (table, curve)), 600, 1.0),
        Rule((OneOf(place.name, levels[:200]), Interval(numbers[1].name, 0.1, 0.9)), Model(2.0, (product,)), 200, 1.0),
    )
    theory = Theory(Numeric("y" * name_length, 0.0, -9.0, 9.0, 3.0), (*numbers, place), rules, "sum")
    return theory, pd.DataFrame({a.name: rng.random(10) for a in numbers} | {place.name: levels[::60]})


@pytest.mark.parametrize("name_length", [3, 45, 110, 300])
def test_no_line_is_too_long_and_nothing_is_lost(name_length):
    theory, rows = sprawling(name_length)
    short, full = str(theory), theory.to_text()
    assert max(map(len, f"{short}\n{full}".splitlines())) <= 120
    assert "20 more groups" in short and "192 more" in short and "to_text()" in short
    assert "more" not in full and len(short) < len(full) / 2
    np.testing.assert_allclose(worked_by_hand(full, rows), theory.predict(rows), atol=3e-3)


@pytest.mark.parametrize("seed", range(10))
def test_awkward_names_stay_on_their_lines(seed):
    theory = random_theory(np.random.default_rng(seed), combination="sum", awkward=True, effects=True, calendar=True)
    assert all(line.isprintable() and len(line) <= 120 for line in theory.to_text().split("\n"))


def test_the_frame_has_every_number():
    frame = CARS.to_frame()
    assert frame["kind"].value_counts().to_dict() == {"level": 12, "slope": 4, "intercept": 3, "point": 3}
    assert frame.query("kind == 'point'")[["x", "value"]].to_numpy().tolist() == [[50, 4.2], [80, 1.1], [230, -3.5]]
    assert frame.query("label == 'new'")[["attribute", "value", "rows"]].to_numpy().tolist() == [["state", 4.0, 8]]
    last = ["rule 3", "day_of_year(sold) is 24 Dec to 31 Dec", "slope", "weight", "(weight - 2000)", 2000, 0.001]
    assert frame.iloc[-1].tolist() == [*last, "weight from 1800", 9, 2.5]
    assert (sprawling(3)[0].to_frame()["kind"] == "level").sum() == 600


def test_an_explanation_lists_what_each_effect_adds():
    first, _, beyond = sentences(CARS, CARS.predictor.encode(ROWS))
    assert first.splitlines()[1:8] == [
        "  rule 1 (always) adds 21.4933",
        "    the baseline is 23.4",
        "    weight = 4000 adds -5.2",
        "    power = (missing) adds 0.793333",
        "    turbo = 1 adds 2",
        "    state = fair adds -0.1",
        "    weekday(sold) = Saturday adds 0.6",
    ]
    assert "power = 300 adds -3.5" in beyond
    rule, *parts = map(float, re.findall(r"(?:adds|baseline is) (\S+)", beyond)[:7])
    assert sum(parts) == pytest.approx(rule)
