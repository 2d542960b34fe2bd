"""Conditions, models and rules. Each refers to attributes by name."""

from itertools import pairwise

from msgspec import Struct

from r2hybrid.data.schema import Level

MAX_DEGREE = 3


class _Part(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Interval(_Part, frozen=True, tag="interval"):
    """above < value <= up_to, where None leaves a side open."""

    attribute: str
    above: float | None = None
    up_to: float | None = None

    def __post_init__(self) -> None:
        if self.above is None and self.up_to is None:
            raise ValueError(f"an interval on {self.attribute!r} has no bound")

    @property
    def size(self) -> int:
        return (self.above is not None) + (self.up_to is not None)


class OneOf(_Part, frozen=True, tag="one_of"):
    attribute: str
    levels: tuple[Level, ...]

    @property
    def size(self) -> int:
        return 1


class Missing(_Part, frozen=True, tag="missing"):
    """A number was missing, before it took its stand-in."""

    attribute: str
    negated: bool = False

    @property
    def size(self) -> int:
        return 1


class Concept(_Part, frozen=True, tag="concept"):
    """The user's name for a conjunction of conditions."""

    name: str
    conditions: tuple[Interval | OneOf | Missing, ...]
    negated: bool = False

    @property
    def size(self) -> int:
        return sum(condition.size for condition in self.conditions)


Test = Interval | OneOf | Missing
Condition = Test | Concept


class Factor(_Part, frozen=True):
    """value - centre"""

    attribute: str
    centre: float = 0.0


class Term(_Part, frozen=True):
    """A coefficient times a product of factors."""

    coefficient: float
    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.factors) <= MAX_DEGREE:
            raise ValueError(f"a term has {len(self.factors)} factors")


class Limit(_Part, frozen=True):
    """Inside one model, a value beyond low or high counts as that end. None leaves a side open."""

    attribute: str
    low: float | None = None
    high: float | None = None

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise ValueError(f"a limit on {self.attribute!r} is upside down")


class Curve(_Part, frozen=True, tag="curve"):
    """Straight lines between points (value, what it adds). The outer lines go on, as far as the model's limits."""

    attribute: str
    points: tuple[tuple[float, float], ...]
    strength: float = 0.0
    """The standard deviation of what it adds to the training rows."""

    def __post_init__(self) -> None:
        if len(self.points) < 2 or any(left[0] >= right[0] for left, right in pairwise(self.points)):
            raise ValueError(f"the curve of {self.attribute!r} needs two or more points, in rising order")

    @property
    def size(self) -> int:
        return len(self.points)


class LevelGroup(_Part, frozen=True):
    levels: tuple[Level, ...]
    value: float
    rows: int = 0
    """How many training rows have one of these levels."""


class LevelTable(_Part, frozen=True, tag="levels"):
    """What each level adds. Every level of the attribute is in exactly one group."""

    attribute: str
    groups: tuple[LevelGroup, ...]
    strength: float = 0.0
    """The standard deviation of what it adds to the training rows."""

    @property
    def size(self) -> int:
        return len({group.value for group in self.groups})


Effect = Curve | LevelTable


class Model(_Part, frozen=True):
    intercept: float
    terms: tuple[Term, ...] = ()
    limits: tuple[Limit, ...] = ()
    effects: tuple[Effect, ...] = ()
    """Only the first rule of a sum has these, and at most one for an attribute."""

    @property
    def size(self) -> int:
        return 1 + len(self.terms) + sum(effect.size for effect in self.effects)

    @property
    def attributes(self) -> tuple[str, ...]:
        in_terms = (factor.attribute for term in self.terms for factor in term.factors)
        return tuple(dict.fromkeys([*in_terms, *(effect.attribute for effect in self.effects)]))


class Rule(_Part, frozen=True):
    """IF all conditions hold THEN the model."""

    conditions: tuple[Condition, ...]
    model: Model
    coverage: int
    """How many training rows meet the conditions."""
    mad: float
    """The mean absolute error on those rows: of this model, or of the whole theory where rules add up."""

    def __post_init__(self) -> None:
        if self.coverage < 0 or self.mad < 0:
            raise ValueError("a rule's coverage or MAD is negative")

    @property
    def size(self) -> int:
        return self.model.size + sum(condition.size for condition in self.conditions)

    @property
    def tests(self) -> tuple[Test, ...]:
        """The conditions, with each concept replaced by what it tests."""
        return tuple(
            test
            for condition in self.conditions
            for test in (condition.conditions if isinstance(condition, Concept) else (condition,))
        )

    @property
    def attributes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(test.attribute for test in self.tests), *self.model.attributes]))
