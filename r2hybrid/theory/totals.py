"""Whether predictions add up to their targets."""

import numpy as np

from r2hybrid.data.schema import Floats

_STANDARD_ERRORS = 3
"""A total of both signs must lie this many standard errors from zero, or a ratio to it is mere chance."""


def total_ratio(y: Floats, predictions: Floats, weights: Floats | None = None) -> float | None:
    """The predictions' total over the targets', or None if the targets nearly cancel."""
    mean = np.average(y, weights=weights)
    has_both_signs = y.min() < 0 < y.max()
    if not mean or (has_both_signs and abs(mean) < _STANDARD_ERRORS * y.std() / np.sqrt(len(y))):
        return None
    return float(np.average(predictions, weights=weights) / mean)


def total_text(ratio: float) -> str:
    return f"The predictions sum to {ratio:.3f} of the targets."
