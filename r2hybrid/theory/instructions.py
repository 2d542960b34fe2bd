"""The loop that runs an expression tree, once the evaluator has laid it out as instructions on whole columns."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

CONSTANT, CLIP_AND_CENTRE, ADD_MULTIPLE, MULTIPLY, DIVIDE, BETWEEN, FILL, IS_NAN, CHOOSE = range(9)
LOOK_UP, INTERPOLATE = range(9, 11)


def run(codes: Any, constants: Any, tables: Any, registers: Any, n_rows: int) -> None:
    """Carry out instructions in order. `codes[i]` is (operation, out, a, b, c), and `constants[i]` is (p, q, r).

    `registers` has the shape (registers, rows), and a truth value in it is 0 or 1. Compiled by numba, this visits each
    row in turn. In plain Python, `_each` gives all rows at once, and NumPy does the work.

    `tables[b:c]` holds a value for each level, or the points of a curve as x, y, x, y and so on.
    """
    for i in range(len(codes)):
        operation, out, a, b, c = codes[i]
        p, q, r = constants[i]
        if operation == ADD_MULTIPLE:
            for row in _each(n_rows):
                registers[out, row] = registers[a, row] + p * registers[b, row]
        elif operation == CLIP_AND_CENTRE:
            for row in _each(n_rows):
                registers[out, row] = np.minimum(np.maximum(registers[a, row], p), q) - r
        elif operation == MULTIPLY:
            for row in _each(n_rows):
                registers[out, row] = registers[a, row] * registers[b, row]
        elif operation == BETWEEN:
            for row in _each(n_rows):
                registers[out, row] = (registers[a, row] > p) & (registers[a, row] <= q)
        elif operation == CONSTANT:
            for row in _each(n_rows):
                registers[out, row] = p
        elif operation == CHOOSE:
            for row in _each(n_rows):
                registers[out, row] = _where(registers[a, row] > 0, registers[b, row], registers[c, row])
        elif operation == FILL:
            for row in _each(n_rows):
                registers[out, row] = _where(np.isnan(registers[a, row]), p, registers[a, row])
        elif operation == IS_NAN:
            for row in _each(n_rows):
                registers[out, row] = np.isnan(registers[a, row])
        elif operation == DIVIDE:
            for row in _each(n_rows):
                registers[out, row] = registers[a, row] / registers[b, row]
        elif operation == LOOK_UP:
            table = tables[b:c]
            for row in _each(n_rows):
                registers[out, row] = table[np.uint32(registers[a, row])]
        elif operation == INTERPOLATE:
            xs = tables[b:c:2]
            ys = tables[b + 1 : c : 2]
            bends = xs[1:-1]
            for row in _each(n_rows):
                x = registers[a, row]
                k = _count_up_to(bends, x)
                registers[out, row] = ys[k] + (ys[k + 1] - ys[k]) * ((x - xs[k]) / (xs[k + 1] - xs[k]))


def is_numba_loaded() -> bool:
    """Importing numba takes longer than NumPy needs for most files, so it is used only where it is at hand."""
    return "r2hybrid.compiling" in sys.modules


@cache
def compiled_run() -> Callable[..., None]:
    from numba.extending import overload

    from r2hybrid.compiling import kernel

    # Unless `_each` is inlined, the loops do not use vector instructions, and take four times as long.
    overload(_each, inline="always")(lambda n_rows: lambda n_rows: range(n_rows))
    overload(_where)(lambda holds, then, other: lambda holds, then, other: then if holds else other)
    overload(_count_up_to, inline="always")(lambda rising, value: _counted_one_by_one)
    return kernel(run)


def _each(n_rows: int) -> Any:
    return (slice(n_rows),)


def _count_up_to(rising: Any, value: Any) -> Any:
    return rising.searchsorted(value, "right")


def _counted_one_by_one(rising, value):  # type: ignore[no-untyped-def]  # numba compares annotations with the lambda's
    """For a few numbers this beats a binary search, whose jumps the processor cannot foresee."""
    count = 0
    for position in range(len(rising)):
        count += rising[position] <= value
    return count


def _where(holds: Any, then: Any, other: Any) -> Any:
    return np.where(holds, then, other)
