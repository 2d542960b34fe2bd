"""Arrow's calls on text, in the forms that the parsers need."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def matching(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which texts the pattern matches from end to end."""
    return pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False).to_numpy(zero_copy_only=False)


def only(texts: pa.Array, pattern: str) -> pa.Array:
    """Null in place of each text that the pattern does not match."""
    return pc.if_else(matching(texts, pattern), texts, None)


def groups(texts: pa.Array, pattern: str) -> list[pa.Array]:
    """What each named group captures, with null where the pattern does not match."""
    return pc.extract_regex(only(texts, pattern), f"^(?:{pattern})$").flatten()


def rewritten(texts: pa.Array, rewrites: tuple[tuple[str, str], ...]) -> pa.Array:
    for pattern, replacement in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def distinct(cells: pa.Array | pa.ChunkedArray) -> tuple[NDArray[np.int32], pa.Array]:
    """Each cell's position among the distinct cells, or -1 for null, and those cells."""
    encoded = cells.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.fill_null(-1).to_numpy(), encoded.dictionary


def spread_over_rows(values: NDArray[Any], codes: NDArray[np.integer]) -> NDArray[Any]:
    """Each row's value, given the values of the distinct cells. The code -1 gives NaN or NaT."""
    return np.append(values, np.array([None], values.dtype))[codes]
