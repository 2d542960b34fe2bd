"""The artificial sets of Torgo (1995). Where the paper gives no range for an attribute, ours is an assumption."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from r2hybrid.data.schema import Floats
from r2hybrid.errors import DataError

Generated = tuple[Floats, Floats]


def _l1(rng: np.random.Generator, n: int) -> Generated:
    a1 = rng.uniform(-10, 10, n)
    return a1[:, None], np.where(a1 >= 1, -5 - 0.67 * a1, 10 + 0.3 * a1) + rng.uniform(0, 2, n)


def _l2(rng: np.random.Generator, n: int) -> Generated:
    """The paper prints a third branch that can never apply."""
    a = rng.uniform(-10, 10, (n, 4))
    return a, np.where(a[:, 2] >= 1, -5 - 0.67 * a[:, 0], 10 + 3 * a[:, 0])


def _nl1(rng: np.random.Generator, n: int) -> Generated:
    a1, (a2, a3, a4, a5) = rng.integers(1, 3, n), rng.uniform(0, 1, (4, n))
    first, second = 1 + 2 * a2 + a3 - np.exp(-2 * (a4 + a5)), 1 - 1.2 * a2 - 3.1 * a3 + np.exp(-3 * (a4 - a5))
    return np.column_stack([a1, a2, a3, a4, a5]), np.where(a1 == 1, first, second)


def _nl2_stand_in(rng: np.random.Generator, n: int) -> Generated:
    """Not the paper's NL2, whose formula our copy lacks."""
    a1, a2, a3 = a = rng.uniform(-5, 5, (3, n))
    return a.T, np.where(a1 >= 0, a1 * a2 + a3**2, 10 * np.sin(a2) + np.exp(a3))


_GENERATORS: dict[str, Callable[[np.random.Generator, int], Generated]] = {
    "L1": _l1,
    "L2": _l2,
    "NL1": _nl1,
    "NL2": _nl2_stand_in,
}
NAMES = tuple(_GENERATORS)


def make(name: str, n: int = 100, seed: int | None = 0) -> tuple[pd.DataFrame, pd.Series]:
    """`n` rows of "L1", "L2", "NL1" or "NL2", a stand-in. The attributes are a1, a2, ... and the target is y."""
    if name not in _GENERATORS:
        raise DataError(f"There is no data set {name!r}. Choose from {', '.join(NAMES)}.")
    values, y = _GENERATORS[name](np.random.default_rng(seed), n)
    return pd.DataFrame(values, columns=[f"a{j + 1}" for j in range(values.shape[1])]), pd.Series(y, name="y")
