"""The expression tree that a theory is lowered to. The evaluator runs it, and each export prints it.

A node stands for a number, a level or a truth value in each row, and a plain float is a constant. Only a `Column` of
numbers, a `Call` and a step that names one can be missing. The lowering gives these to no other kinds of node than
`Call`, `Filled` and `IsMissing`, so a printer need not know how its language treats a missing value elsewhere.
"""

from msgspec import Struct

from r2hybrid.data.schema import Attribute, Level, Nominal
from r2hybrid.theory.rules import LevelGroup


class Column(Struct, frozen=True, eq=False):
    """A cell as `data.encoding` reads it: a number, which may be missing, or one of the attribute's levels."""

    attribute: Attribute
    position: int
    """Its row in the encoded matrix."""


class Step(Struct, frozen=True, eq=False):
    """A value with a name, which other nodes share. Steps are told apart by identity, and their names may clash."""

    name: str
    value: "Node"


class Levelled(Struct, frozen=True, eq=False):
    """A column or a feature of categories. A feature's value is the position of its level, and is never missing."""

    value: Column | Step
    attribute: Nominal


class Filled(Struct, frozen=True):
    """The value, or the stand-in where it is missing."""

    value: "Node"
    stand_in: float


class Call(Struct, frozen=True):
    """One of the operators of `features`. It is missing where an argument is, and where it is undefined or huge."""

    operator: str
    arguments: tuple["Node", ...]


class Clip(Struct, frozen=True):
    """The value, or the nearest end where it lies beyond one. None leaves a side open."""

    value: "Node"
    low: float | None
    high: float | None


class Centred(Struct, frozen=True):
    """value - centre"""

    value: "Node"
    centre: float


class Interpolated(Struct, frozen=True, eq=False):
    """The height at this value of the straight lines between points (x, y). The outer lines go on for ever."""

    value: "Node"
    points: tuple[tuple[float, float], ...]


class LookUp(Struct, frozen=True, eq=False):
    """The value of the group that holds the level. Exactly one does."""

    subject: Levelled
    groups: tuple[LevelGroup, ...]


class Sum(Struct, frozen=True):
    parts: tuple["Node", ...]


class Product(Struct, frozen=True):
    factors: tuple["Node", ...]


class Ratio(Struct, frozen=True):
    """It stands only in a branch of `Cases` where the denominator is not 0."""

    numerator: "Node"
    denominator: "Node"


class Cases(Struct, frozen=True):
    """The value of the first branch whose condition holds."""

    branches: tuple[tuple["Node", "Node"], ...]
    """Pairs of a condition and a value."""
    otherwise: "Node"


class Between(Struct, frozen=True):
    """above < value <= up_to, where None leaves a side open."""

    value: "Node"
    above: float | None
    up_to: float | None


class Equals(Struct, frozen=True):
    value: "Node"
    number: float


class Among(Struct, frozen=True):
    """Whether the level is one of these."""

    subject: Levelled
    levels: tuple[Level, ...]


class IsMissing(Struct, frozen=True):
    value: "Node"


class Not(Struct, frozen=True):
    condition: "Node"


class All(Struct, frozen=True):
    """With no conditions, it always holds."""

    conditions: tuple["Node", ...]


Value = float | Column | Step | Filled | Call | Clip | Centred | Interpolated | LookUp | Sum | Product | Ratio | Cases
Truth = Between | Equals | Among | IsMissing | Not | All
Node = Value | Truth
