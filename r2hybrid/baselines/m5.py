"""M5, the model tree of Quinlan (1992), with the details that Wang and Witten (1997) filled in."""

from collections.abc import Iterator, Sequence

import numpy as np

from r2hybrid.baselines import kernels
from r2hybrid.baselines.m5_tree import Input, Leaf, ModelTree, Split, tabulated
from r2hybrid.data.schema import Attribute, Floats, Nominal
from r2hybrid.theory.decimals import simplest_between

LEAVES = {"simplified": kernels.SIMPLIFIED, "full": kernels.FULL, "mean": kernels.MEAN}
_EVERY_CUT_UP_TO, _FEW_CUTS = 250, 32
"""Each cut of the levels is a column of its own, so a column with more levels than the first offers only the second."""


def learn_tree(
    attributes: Sequence[Attribute], matrix: Floats, name: str, y: Floats, leaves: str, smoothing: float
) -> ModelTree:
    """The pruned and smoothed tree for an encoded table."""
    inputs = tuple(_inputs(attributes, matrix, y))
    centre, unit = float(y.mean()), float(y.std()) or 1.0
    if not inputs:
        return ModelTree(name, inputs, {0: Leaf(len(y), centre, np.empty(0))})
    values, target = tabulated(inputs, matrix), (y - centre) / unit
    order = np.argsort(values, axis=1)
    n_levels = np.array([len(a.levels) if isinstance(a, Nominal) else 0 for _, a, _ in inputs], np.int64)
    grown, gaps = kernels.grow(values, target, order, n_levels)
    models, is_leaf = kernels.fit_and_prune(values, target, order[0], grown, LEAVES[leaves])
    counts = grown[:, kernels.END] - grown[:, kernels.START]

    # Smoothing blends a child's prediction with its parent's, all the way up. The blend is linear, so it is worked
    # into the leaves: on the way down, `above` sums the ancestors' parts and `share` is what they leave over.
    nodes: dict[int, Split | Leaf] = {}
    waiting = [(0, np.zeros(len(inputs) + 1), 1.0)]
    while waiting:
        node, above, share = waiting.pop()
        if is_leaf[node]:
            model = (above + share * models[node]) * unit
            nodes[node] = Leaf(int(counts[node]), float(model[-1] + centre), model[:-1])
            continue
        column, lower = grown[node, [kernels.COLUMN, kernels.LOWER]].tolist()
        nodes[node] = Split(column, _threshold(inputs[column], *gaps[node].tolist()), lower, lower + 1)
        for child in (lower, lower + 1):
            parents_share = share * smoothing / (counts[child] + smoothing)
            waiting.append((child, above + parents_share * models[node], share - parents_share))
    return ModelTree(name, inputs, nodes)


def _inputs(attributes: Sequence[Attribute], matrix: Floats, y: Floats) -> Iterator[Input]:
    """k levels, ordered by their mean targets, become the k - 1 ways to cut that order in two."""
    for position, attribute in enumerate(attributes):
        if not isinstance(attribute, Nominal):
            yield Input(position, attribute)
            continue
        codes = matrix[position].astype(np.intp)
        ranked = np.argsort(np.bincount(codes, y) / np.maximum(np.bincount(codes), 1), kind="stable").tolist()
        step = 1 if len(ranked) <= _EVERY_CUT_UP_TO else len(ranked) // _FEW_CUTS
        yield from (Input(position, attribute, tuple(ranked[cut:])) for cut in range(step, len(ranked), step))


def _threshold(tested: Input, below: float, above: float) -> float:
    """A short number near the middle of the gap."""
    middle, slack = (below + above) / 2, (above - below) / 20
    if not below < middle - slack < middle + slack < above:
        return below
    return simplest_between(middle - slack, middle + slack, middle, getattr(tested.attribute, "is_date", False))
