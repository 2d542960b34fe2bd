"""A theory as its users meet it: the data of a rule set, which also predicts and prints itself."""

from functools import cached_property
from typing import Any

from msgspec.structs import replace

from r2hybrid.data.schema import Floats
from r2hybrid.theory.html import theory_html
from r2hybrid.theory.predictor import Predictor
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.text import theory_text


class Theory(RuleSet, frozen=True):
    """It adds no fields. The views that it calls take a `RuleSet`, so none of them imports this module."""

    def without_unused_features(self) -> "Theory":
        if not self.features:
            return self
        used = {name for rule in self.all_rules for name in rule.attributes}
        return replace(self, features=tuple(feature for feature in self.features if feature.attribute.name in used))

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self)

    def predict(self, X: Any) -> Floats:
        """Predict for a frame, whose columns are matched by name, or for an array with all columns in order."""
        return self.predictor.predict(self.predictor.encode(X))

    def __str__(self) -> str:
        return theory_text(self)

    def _repr_html_(self) -> str:
        return theory_html(self)

    def __repr__(self) -> str:
        return str(self)
