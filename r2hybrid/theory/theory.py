"""A theory as its users meet it: the data of a rule set, which also predicts and prints itself."""

from functools import cached_property
from typing import Any

import pandas as pd
from msgspec.structs import replace

from r2hybrid.data.schema import Floats
from r2hybrid.theory.frame import theory_frame
from r2hybrid.theory.html import theory_html
from r2hybrid.theory.predictor import Predictor
from r2hybrid.theory.printing import theory_text
from r2hybrid.theory.ruleset import RuleSet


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

    def to_text(self) -> str:
        """The whole theory, with enough digits to work by hand. `str` shortens long lists and has fewer digits."""
        return theory_text(self, full=True)

    def to_frame(self) -> pd.DataFrame:
        """A row for each intercept, term, point of a curve and level of a table, with nothing rounded."""
        return theory_frame(self)

    def __str__(self) -> str:
        return theory_text(self)

    def _repr_html_(self) -> str:
        return theory_html(self)

    def __repr__(self) -> str:
        return str(self)
