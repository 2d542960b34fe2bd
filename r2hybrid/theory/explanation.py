"""Why a theory predicts what it does: rule by rule for each row, and column by column overall."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from r2hybrid.data.schema import Floats, Nominal
from r2hybrid.theory.text import level_text, name_text
from r2hybrid.theory.theory import Theory
from r2hybrid.theory.wording import Wording

_MOST_SHOWN = 1e5


def explain(theory: Theory, matrix: Floats, index: Any = None) -> pd.DataFrame:
    """What each rule's formula adds, and in the column "limit" what the limits change. Rows sum to the prediction."""
    predictor = theory.predictor
    parts = np.zeros((len(theory.all_rules) + 1, matrix.shape[1]))
    predictor.unlimited_contributions(matrix, out=parts[:-1])
    predictions = predictor.predict(matrix)
    if theory.limits:  # beyond this, what the limits take back would swallow the digits of the sum
        most = _MOST_SHOWN * max(map(abs, theory.limits))
        np.clip(np.nan_to_num(parts, copy=False), -most, most, out=parts)
    parts[-1] = predictions - parts[:-1].sum(axis=0)
    parts[-1, np.abs(parts[-1]) <= 1e-13 * (np.abs(predictions) + theory.target.spread)] = 0.0
    parts += 0.0  # no negative zeros
    return pd.DataFrame(parts.T, index=index, columns=[*theory.labels, "limit"], copy=False)


def sentences(theory: Theory, matrix: Floats) -> Iterator[str]:
    """A paragraph for each row."""
    wording, target = Wording(theory, full=False), name_text(theory.target.name)
    reasons = [" ".join(wording.conditions(rule.conditions)) for rule in theory.rules] + ["no rule applies"]
    leads = [f"  {label} ({reason})" for label, reason in zip(theory.labels, reasons, strict=False)]
    all_applies, all_parts = theory.predictor.applies(matrix).T, explain(theory, matrix).to_numpy()
    predictions, all_effects = theory.predictor.predict(matrix).tolist(), _effect_lines(theory, wording, matrix)
    for applies, parts, prediction, effects in zip(all_applies, all_parts, predictions, all_effects, strict=True):
        lines, amounts = [f"{target} is predicted as {prediction:.6g}."], parts.tolist()
        for rule in applies.nonzero()[0].tolist():
            is_outvoted = theory.combination == "best" and not amounts[rule] and any(amounts[:-1])
            lines.append(
                leads[rule] + (" applies, but has a higher MAD" if is_outvoted else f" adds {amounts[rule]:.6g}")
            )
            lines += effects if rule == 0 else []
        if amounts[-1]:
            lines.append(f"  the limits on extrapolation add {amounts[-1]:.6g}")
        yield "\n".join(lines)


def _effect_lines(theory: Theory, wording: Wording, matrix: Floats) -> Iterator[list[str]]:
    """For each row, the first rule's amount in parts, in the order of the printed theory."""
    model, names = theory.rules[0].model, [entry.attribute for entry in wording.tariff.entries]
    if not names:
        yield from ([] for _ in range(matrix.shape[1]))
        return
    subjects = [term.factors[0].attribute for term in model.terms] + [effect.attribute for effect in model.effects]
    position_of = {name: position for position, name in enumerate(subjects)}  # an effect outranks a term before it
    shown = [position_of[name] for name in names]
    parts, cells = theory.predictor.first_rule_parts(matrix)[1:] + 0.0, theory.predictor.cells(matrix)
    values, others = np.array([cells[name] for name in names]), np.delete(parts, shown, axis=0).sum(axis=0)
    leads = [f"    {name_text(name)} =" for name in names]
    for row_values, amounts, other in zip(values.T, parts[shown].T, others, strict=True):
        lines = [f"    the baseline is {model.intercept:.6g}"]
        for lead, name, value, amount in zip(leads, names, row_values.tolist(), amounts.tolist(), strict=True):
            lines.append(f"{lead} {_cell_text(theory, wording, name, value)} adds {amount:.6g}")
        yield lines + [f"    the other terms add {other:.6g}"] * bool(wording.tariff.other_terms)


def _cell_text(theory: Theory, wording: Wording, name: str, value: float) -> str:
    attribute = theory.by_name[name]
    if isinstance(attribute, Nominal):
        return level_text(attribute.levels[int(value)])
    return level_text(None) if math.isnan(value) else wording.value(name, value)


def importances(theory: Theory, matrix: Floats) -> Floats:
    """For each of the table's columns, its share of how far predictions move when columns are shuffled in turn."""
    predictor, n_rows = theory.predictor, matrix.shape[1]
    predictions, order = predictor.predict(matrix), np.random.default_rng(0).permutation(n_rows)
    shuffled, moved = matrix.copy(), {}
    for column, attribute in enumerate(theory.inputs):
        shuffled[column, order] = matrix[column, np.roll(order, 1)]
        moved[attribute.name] = np.abs(predictor.predict(shuffled) - predictions).mean()
        shuffled[column] = matrix[column]
    shares = np.array([moved.get(attribute.name, 0.0) for attribute in theory.attributes])
    return shares / (shares.sum() or 1.0)
