"""Curves, tables of levels and the parts of a date, as data."""

import msgspec
import pandas as pd
import pytest

from r2hybrid.data.schema import Nominal, Numeric
from r2hybrid.theory.calendar import calendar_features
from r2hybrid.theory.predictor import values_of
from r2hybrid.theory.rules import Curve, Interval, LevelGroup, LevelTable, Model, Rule
from r2hybrid.theory.theory import Theory

X = Numeric("x", 1.0, 0.0, 4.0, 1.0)
KIND = Nominal("kind", ("a", "b", None), None)
DATE = Numeric("date", 19_000.0, 18_000.0, 20_000.0, 500.0, is_date=True)
CURVE = Curve("x", ((0.0, 1.0), (2.0, 3.0), (4.0, 2.0)))
TABLE = LevelTable("kind", (LevelGroup(("a", None), -1.0), LevelGroup(("b",), 5.0)))
THEORY = Theory(
    X,
    (X, KIND, DATE),
    (Rule((), Model(10.0, effects=(CURVE, TABLE)), 9, 1.0), Rule((Interval("x", 9.0),), Model(100.0), 1, 1.0)),
    "sum",
    features=calendar_features(DATE),
)


def test_a_curve_goes_on_beyond_its_outer_points():
    rows = pd.DataFrame({"x": [-1, 1, 2, 6, None], "kind": ["a", "b", None, "B", "a"], "date": pd.NaT})
    assert THEORY.predict(rows).tolist() == [9, 17, 12, 16, 11]


def test_the_parts_of_a_date_are_those_of_pandas():
    dates = pd.date_range("1895-01-01", "2105-01-01", freq="173h", unit="us")
    days = (dates.asi8 / 864e8)[None]
    weekday, day, hour = (values_of(feature.expression, [DATE], days) for feature in calendar_features(DATE))
    assert weekday.tolist() == dates.weekday.tolist()
    assert day.tolist() == (dates.day_of_year + (~dates.is_leap_year & (dates.month > 2))).tolist()
    assert hour.tolist() == dates.hour.tolist()


def effects(data):
    return data["rules"][0]["model"]["effects"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: effects(data)[0].update(attribute="kind"), "two effects"),
        (lambda data: effects(data)[0].update(attribute="weekday(date)"), "no numeric attribute"),
        (lambda data: effects(data)[0]["points"].reverse(), "rising order"),
        (lambda data: effects(data)[1].update(attribute="date"), "no attribute with levels"),
        (lambda data: effects(data)[1]["groups"].pop(), "each level once"),
        (lambda data: effects(data)[1]["groups"][1]["levels"].append("a"), "each level once"),
        (lambda data: effects(data)[1]["groups"][1].update(levels=["c"]), "each level once"),
        (lambda data: effects(data)[1]["groups"].append({"levels": [], "value": 1}), "no empty group"),
        (lambda data: data["rules"].reverse(), "only the first rule"),
        (lambda data: data.update(combination="best"), "only the first rule of a sum"),
        (lambda data: data["features"][0]["expression"].update(operator="hour"), "no weekdays"),
    ],
)
def test_damaged_effects_are_refused(damage, message):
    data = msgspec.json.decode(msgspec.json.encode(THEORY))
    assert msgspec.convert(data, Theory) == THEORY
    damage(data)
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.convert(data, Theory)
