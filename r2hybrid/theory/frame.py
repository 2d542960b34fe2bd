"""A theory as a data frame, with nothing rounded and nothing left out."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from r2hybrid.theory.rules import LevelTable, Model
from r2hybrid.theory.ruleset import RuleSet
from r2hybrid.theory.tariff import HeldCurve
from r2hybrid.theory.wording import Wording

_COLUMNS = ["rule", "conditions", "kind", "attribute", "label", "x", "value", "limits", "rows", "mad"]


def theory_frame(theory: RuleSet) -> pd.DataFrame:
    wording, records = Wording(theory), []
    for label, rule in zip(theory.labels, theory.all_rules, strict=True):
        conditions = "no rule applies" if label == "otherwise" else " ".join(wording.conditions(rule.conditions))
        shared = {"rule": label, "conditions": conditions, "rows": rule.coverage, "mad": rule.mad}
        records += [shared | part for part in _parts(wording, rule.model)]
    return pd.DataFrame(records, columns=_COLUMNS).astype({"x": float, "value": float})


def _parts(wording: Wording, model: Model) -> Iterator[dict[str, Any]]:
    limits = {limit.attribute: wording.limit(limit) for limit in model.limits}
    yield {"kind": "intercept", "value": model.intercept}
    for term in model.terms:
        names = dict.fromkeys(factor.attribute for factor in term.factors)
        held = ", ".join(limits[name] for name in names if name in limits)
        part = {"kind": "product", "label": wording.product(term), "value": term.coefficient, "limits": held or None}
        if len(term.factors) == 1:
            part |= {"kind": "slope", "attribute": term.factors[0].attribute, "x": term.factors[0].centre}
        yield part
    for entry in wording.tariff.entries if model.effects else ():
        name = entry.attribute
        if isinstance(entry, HeldCurve):
            curve = {"kind": "point", "attribute": name, "limits": limits.get(name)}
            yield from (curve | {"label": wording.value(name, x), "x": x, "value": y} for x, y in entry.points)
        elif isinstance(entry, LevelTable):
            for group in entry.groups:
                part = {"kind": "level", "attribute": name, "value": group.value, "rows": group.rows}
                yield from (part | {"label": level} for level in group.levels)
