"""Sets of rows as bits, 64 to a word."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from r2hybrid.compiling import kernel

Bits = NDArray[np.uint64]
Rows = NDArray[np.uint32]


def pack(flags: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(flags, bitorder="little")
    words = np.zeros((len(packed) + 7) // 8, np.uint64)
    words.view(np.uint8)[: len(packed)] = packed
    return words


@kernel
def common_rows(first: Bits, second: Bits, out: Rows) -> int:
    """Write the rows that both sets hold into `out`, in order, and return how many there are."""
    count: Any = np.uint64(0)
    for position in range(len(first)):
        word = first[position] & second[position]
        while word:
            out[count] = np.uint64(64 * position) + trailing_zeros(word)  # type: ignore[call-arg]
            count += np.uint64(1)
            word &= word - np.uint64(1)
    return np.int64(count)  # type: ignore[return-value]


@kernel
def count_rows(bits: Bits) -> int:
    count = 0
    for word in bits:
        while word:
            count, word = count + 1, word & (word - np.uint64(1))
    return count


def rows_of(bits: Bits) -> Rows:
    rows = np.empty(count_rows(bits), np.uint32)
    common_rows(bits, bits, rows)
    return rows
