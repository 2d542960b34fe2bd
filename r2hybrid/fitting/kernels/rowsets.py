"""Sets of rows as bits, 64 to a word."""

import numpy as np
from numpy.typing import NDArray

from r2hybrid.compiling import helper, inlined, kernel
from r2hybrid.fitting.kernels.lanes import WIDTH, load, spread, store

Bits = NDArray[np.uint64]
Rows = NDArray[np.uint32]

WORD = 64

_FLAGS = np.arange(256)[:, None] >> np.arange(WIDTH) & 1
_COUNTS = _FLAGS.sum(axis=1).astype(np.uint8)
_PLACES = np.argsort(-_FLAGS, axis=1, kind="stable").astype(np.uint32)
"""For each byte: the places of its set bits, and then the others."""


def pack(flags: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(flags, bitorder="little")
    words = np.zeros((len(packed) + 7) // 8, np.uint64)
    words.view(np.uint8)[: len(packed)] = packed
    return words


@helper
def row_buffer(n_rows: int) -> Rows:
    """Room for `common_rows`, which writes eight at a time."""
    return np.empty(n_rows + WIDTH, np.uint32)


@inlined
def has_row(bits: Bits, row: int) -> bool:
    return bits[row // WORD] >> np.uint64(row % WORD) & np.uint64(1) != 0


@kernel
def common_rows(first: Bits, second: Bits, out: Rows) -> int:
    """Write the rows that both sets hold into `out`, in order, and return how many there are.

    It looks up a byte at a time, since a branch for each bit would be mispredicted.
    """
    count = 0
    for position in range(len(first)):
        word = first[position] & second[position]
        if word:
            for shift in range(0, WORD, WIDTH):
                byte = word >> np.uint64(shift) & np.uint64(255)
                store(out, count, load(_PLACES, np.int64(byte) * WIDTH) + spread(np.uint32(WORD * position + shift)))
                count += _COUNTS[byte]
    return count


@kernel
def count_rows(bits: Bits) -> int:
    count = 0
    for word in bits:
        while word:
            count, word = count + 1, word & (word - np.uint64(1))
    return count


def rows_of(bits: Bits) -> Rows:
    rows = np.empty(count_rows(bits) + WIDTH, np.uint32)
    return rows[: common_rows(bits, bits, rows)]
