"""The shell's greeting, with queries that have answers on the theory at hand."""

import numpy as np

from r2hybrid.bridge.terms import atom, number
from r2hybrid.data.schema import Floats, Nominal, Numeric
from r2hybrid.export.prolog_terms import amount, level
from r2hybrid.theory.decimals import rounded_near
from r2hybrid.theory.rules import Curve
from r2hybrid.theory.theory import Theory

_SHOWN = 3


def banner(theory: Theory, has_rows: bool) -> str:
    count = len(theory.rules)
    lines = [f"{count} rule{'s' * (count != 1)} for {atom(theory.target.name)}. Try:", ""]
    lines += [f"  {text}" for text in sample_queries(theory, has_rows)]
    lines += ["", "A column that a case leaves out is missing." + " No table was given for example/3." * (not has_rows)]
    return "\n".join([*lines, "Press ; for the next answer, and Ctrl-D to leave.", "", ""])


def sample_queries(theory: Theory, has_rows: bool = False) -> list[str]:
    swings = {a.name: np.ptp(_sweep(theory, a, [a])) for a in theory.inputs if isinstance(a, Numeric)}
    numbers = sorted((a for a in theory.inputs if isinstance(a, Numeric)), key=lambda a: -swings[a.name])[:_SHOWN]
    pairs = [f"{atom(a.name)} = {amount(a, a.fill)}" for a in numbers]
    pairs += [f"{atom(a.name)} = {level(a, a.fill)}" for a in theory.inputs if isinstance(a, Nominal)][:1]
    case = f"[{', '.join(pairs)}]"
    queries = [f"predict({case}, Y).", f"why({case}).", "theory_rule(Id, Conditions, Model)."]
    if any(isinstance(effect, Curve) for effect in theory.rules[0].model.effects):
        queries.append("effect(Name, curve(Points)).")
    if has_rows:
        queries.append("example(Row, Case, Actual), predict(Case, Y).")
    if mentioned := [name for rule in theory.rules for name in rule.attributes]:
        queries.append(f"mentions(Id, {atom(mentioned[-1])}).")
    queries.append(f"findall(Other, overlap({len(theory.rules)}, Other), Others).")
    if not numbers or np.ptp(sweep := _sweep(theory, numbers[0], numbers)) <= 1e-6 * theory.target.spread:
        return [*queries, "bounds([], Low, High)."]
    name, change = atom(numbers[0].name), max(sweep - sweep[0], key=abs)
    goal = number(rounded_near(sweep[0] + change / 2, abs(change) / 4, abs(change) / 4))
    allowed = ", ".join(atom(attribute.name) for attribute in numbers)
    return [
        *queries,
        f"bounds([{name} >= {amount(numbers[0], numbers[0].fill)}], Low, High).",
        f"counterfactual({case}, {'at_least' if change > 0 else 'at_most'}({goal}), [{allowed}], NewCase).",
        f"monotonicity_violation({name}, Direction, Case1, Case2).",
    ]


def _sweep(theory: Theory, moving: Numeric, given: list[Numeric]) -> Floats:
    """The prediction with the `given` numbers at their stand-ins, and then as one of them crosses its range."""
    values = [moving.fill, *np.linspace(moving.low, moving.high, 9)]
    matrix = np.empty((len(theory.inputs), len(values)))
    for row, attribute in zip(matrix, theory.inputs, strict=True):
        if isinstance(attribute, Nominal):
            row[:] = attribute.levels.index(attribute.fill)
        else:
            row[:] = values if attribute is moving else attribute.fill if attribute in given else np.nan
    return theory.predictor.predict(matrix)
