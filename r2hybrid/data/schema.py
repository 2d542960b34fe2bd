"""What training saw of each column."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Level = str | None
"""A category. None is the level for "missing"."""
TimeKind = Literal["duration", "time_of_day"]
SECONDS_A_UNIT: dict[TimeKind, float] = {"duration": 86_400.0, "time_of_day": 3_600.0}
"""A duration is a number of days, and a time of day a number of hours since midnight."""
FEW_LEVELS = 32
"""A column with no more distinct texts than this may well hold levels, whatever they look like."""


class Spelling(NamedTuple):
    """How a column's cells were written. `Numeric` keeps these fields, and explains them."""

    time_kind: TimeKind | None = None
    unit: str = ""
    notation: str = ""
    missing_marks: tuple[str, ...] = ()


class Numeric(Struct, frozen=True, tag="numeric", forbid_unknown_fields=True):
    """A column of numbers. A date is a number of days since 1970-01-01, in UTC."""

    name: str
    fill: float
    """The stand-in for a missing value."""
    low: float
    high: float
    spread: float
    """The standard deviation."""
    has_missing: bool = False
    is_date: bool = False
    is_whole: bool = False
    """Whether training saw only whole numbers, or for a date only whole days."""
    time_kind: TimeKind | None = None
    """A length of time that is given for any other column counts in days too."""
    unit: str = ""
    """What training's cells had after their number, such as "kg". A new cell has the same, or is a bare number."""
    notation: str = ""
    """The decimal mark or the order of dates in training's text. It settles new text that could be read two ways."""
    missing_marks: tuple[str, ...] = ()
    """The user's own marks for a missing value. One that is a number or a date matches by its value."""

    def __post_init__(self) -> None:
        if self.low > self.high or self.spread < 0:
            raise ValueError(f"{self.name!r} has an impossible range")


class Nominal(Struct, frozen=True, tag="nominal", dict=True, forbid_unknown_fields=True):
    """A column of categories. Truth values are the levels "false" and "true"."""

    name: str
    levels: tuple[Level, ...]
    fill: Level
    """The level that any value outside `levels` counts as."""
    is_ordered: bool = False
    """Whether `levels` stand in an order of their own, such as poor, fair and good. "Missing" comes last."""

    def __post_init__(self) -> None:
        if self.fill not in self.levels or len(set(self.levels)) < len(self.levels):
            raise ValueError(f"{self.name!r} repeats a level, or lacks its stand-in")

    @cached_property
    def positions(self) -> dict[Level, int]:
        return {level: position for position, level in enumerate(self.levels)}


Attribute = Numeric | Nominal
