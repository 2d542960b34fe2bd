"""Evaluate an expression tree on many rows.

The tree is laid out once as a list of instructions, each of which computes one column from earlier ones. Rules are
made of a few kinds of arithmetic, which `instructions.run` carries out in one loop. Any other kind of node is a NumPy
function of its arguments, which is called between two runs of that loop.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, groupby
from typing import Any, assert_never

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from r2hybrid.data.schema import Floats
from r2hybrid.interrupts import interruptible
from r2hybrid.theory import instructions as op
from r2hybrid.theory import tree
from r2hybrid.theory.features import operate
from r2hybrid.theory.rules import LevelGroup

Flags = NDArray[np.bool_]

_BLOCK_ROWS = 4096
"""Enough rows to pay for a call to NumPy, and few enough that the registers in use stay in the processor's cache."""
_MOST_CELLS = 2**22
"""With very many registers, blocks shrink so that the numbers take at most 32 MB."""


class Evaluator:
    """Computes some nodes from a matrix of shape (columns, rows). Results have the shape (nodes, rows)."""

    def __init__(self, nodes: Sequence[tree.Node], n_columns: int) -> None:
        layout = _Layout(n_columns)
        results = [layout.place(node) for node in nodes]
        register_of = _allocate(layout.instructions, n_columns, results)
        self._results = np.array([register_of[place] for place in results])
        self._n_registers = max(register_of) + 1
        self._block_rows = max(1, min(_BLOCK_ROWS, _MOST_CELLS // self._n_registers))
        self._stages = _stages(layout.instructions, register_of, np.array(layout.tables, np.float64))

    def numbers(self, matrix: Floats, out: Floats | None = None) -> Floats:
        return self._fill(np.empty((len(self._results), matrix.shape[1])) if out is None else out, matrix)

    def truths(self, matrix: Floats) -> Flags:
        return self._fill(np.empty((len(self._results), matrix.shape[1]), bool), matrix)

    @interruptible()
    def _fill(self, out: Any, matrix: Floats) -> Any:
        n_columns, n_rows = matrix.shape
        registers = np.empty((self._n_registers, min(n_rows, self._block_rows)))
        with np.errstate(all="ignore"):  # a branch is also computed on the rows that do not take it
            for start in range(0, n_rows, self._block_rows):
                size = min(self._block_rows, n_rows - start)
                registers[:n_columns, :size] = matrix[:, start : start + size]
                for stage in self._stages:
                    stage(registers, size)
                out[:, start : start + size] = registers[self._results, :size]
        return out


class _Instruction(Struct):
    operation: int | Callable[..., Floats]
    """A code from `instructions`, or a NumPy function of columns of numbers."""
    out: int
    operands: list[int]
    constants: tuple[float, ...]
    span: tuple[int, ...] = ()
    """Where its table starts and ends."""


class _Layout:
    """The instructions for a tree. A place stands for one column: first the matrix's, then each instruction's."""

    def __init__(self, n_columns: int) -> None:
        self.instructions: list[_Instruction] = []
        self.tables: list[float] = []
        self._n_columns = n_columns
        self._places: dict[tree.Node, int] = {}

    def place(self, node: tree.Node) -> int:
        """Equal nodes are computed once."""
        place = self._places.get(node)
        if place is None:
            place = self._lay_out(node)
            self._places[node] = place
        return place

    def _lay_out(self, node: tree.Node) -> int:
        place, emit = self.place, self._emit
        match node:
            # The commonest nodes come first, and without sub-patterns, which take as long as all else here.
            case tree.Centred() if isinstance(clip := node.value, tree.Clip):
                return emit(op.CLIP_AND_CENTRE, [place(clip.value)], *_ends(clip.low, clip.high), node.centre)
            case tree.Between():
                return emit(op.BETWEEN, [place(node.value)], *_ends(node.above, node.up_to))
            case float():
                return emit(op.CONSTANT, [], node)
            case tree.Step():
                return place(node.value)
            case tree.Column():
                return node.position
            case tree.Filled():
                return emit(op.FILL, [place(node.value)], node.stand_in)
            case tree.Centred(value, centre):
                return emit(op.CLIP_AND_CENTRE, [place(value)], *_ends(None, None), centre)
            case tree.Clip(value, low, high):
                return emit(op.CLIP_AND_CENTRE, [place(value)], *_ends(low, high), 0.0)
            case tree.Sum(parts):
                return self._sum(parts)
            case tree.Product(factors) | tree.All(factors):
                return self._product(factors)
            case tree.Cases(branches, otherwise):
                chosen = place(otherwise)
                for condition, value in reversed(branches):
                    chosen = emit(op.CHOOSE, [place(condition), place(value), chosen])
                return chosen
            case tree.Ratio(numerator, denominator):
                return emit(op.DIVIDE, [place(numerator), place(denominator)])
            case tree.Equals(value, number):
                return place(tree.Between(value, math.nextafter(number, -math.inf), number))
            case tree.IsMissing(value):
                return emit(op.IS_NAN, [place(value)])
            case tree.Not(condition):
                return place(tree.Between(condition, None, 0.0))
            case tree.Among(subject, levels):
                return self._look_up(subject, [LevelGroup(levels, 1.0)])
            case tree.LookUp(subject, groups):
                return self._look_up(subject, groups)
            case tree.Interpolated(value, points):
                return self._emit_with_table(op.INTERPOLATE, place(value), chain.from_iterable(points))
            case tree.Call(operator, arguments):  # always in NumPy, since numba's sine may differ in the last digit
                return emit(partial(operate, operator), [place(argument) for argument in arguments])
            case _:
                assert_never(node)

    def _sum(self, parts: Sequence[tree.Node]) -> int:
        """A part's coefficient needs no column of its own."""
        total = self.place(parts[0])
        for part in parts[1:]:
            if isinstance(part, tree.Product) and isinstance(part.factors[0], float):
                total = self._emit(op.ADD_MULTIPLE, [total, self._product(part.factors[1:])], part.factors[0])
            else:
                total = self._emit(op.ADD_MULTIPLE, [total, self.place(part)], 1.0)
        return total

    def _product(self, factors: Sequence[tree.Node]) -> int:
        product = self.place(factors[0] if factors else 1.0)
        for factor in factors[1:]:
            product = self._emit(op.MULTIPLY, [product, self.place(factor)])
        return product

    def _look_up(self, subject: tree.Levelled, groups: Iterable[LevelGroup]) -> int:
        """A level that is in no group gives 0."""
        positions = subject.attribute.positions
        values = [0.0] * len(positions)
        for group in groups:
            for level in group.levels:
                values[positions[level]] = group.value
        return self._emit_with_table(op.LOOK_UP, self.place(subject.value), values)

    def _emit_with_table(self, operation: int, operand: int, table: Iterable[float]) -> int:
        start = len(self.tables)
        self.tables.extend(table)
        out = self._emit(operation, [operand])
        self.instructions[-1].span = start, len(self.tables)
        return out

    def _emit(self, operation: int | Callable[..., Floats], operands: list[int], *constants: float) -> int:
        out = self._n_columns + len(self.instructions)
        self.instructions.append(_Instruction(operation, out, operands, constants))
        return out


def _ends(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high


def _allocate(instructions: list[_Instruction], n_columns: int, results: list[int]) -> list[int]:
    """A register for each place. It is used again once its last reader has run, so that few are needed."""
    last_reader = {place: instruction.out for instruction in instructions for place in instruction.operands}
    for place in results:
        last_reader.pop(place, None)
    register_of = list(range(n_columns))
    n_registers = n_columns
    free: list[int] = []
    for instruction in instructions:
        if not free:
            free.append(n_registers)
            n_registers += 1
        register_of.append(free.pop())
        for place in set(instruction.operands):
            if last_reader.get(place) == instruction.out:
                free.append(register_of[place])
    return register_of


def _stages(
    instructions: list[_Instruction], register_of: list[int], tables: Floats
) -> list[Callable[[Floats, int], None]]:
    """Functions of the registers and the number of rows, to be called in order."""
    stages: list[Callable[[Floats, int], None]] = []
    for is_function, group in groupby(instructions, lambda instruction: callable(instruction.operation)):
        if is_function:
            stages += [_Function(instruction, register_of) for instruction in group]
        else:
            stages.append(_Loop(group, register_of, tables))
    return stages


class _Function:
    def __init__(self, instruction: _Instruction, register_of: list[int]) -> None:
        self._function: Any = instruction.operation
        self._out = register_of[instruction.out]
        self._operands = [register_of[place] for place in instruction.operands]

    def __call__(self, registers: Floats, n_rows: int) -> None:
        registers[self._out, :n_rows] = self._function(*[registers[operand, :n_rows] for operand in self._operands])


class _Loop:
    """Instructions that follow one another, as `instructions.run` takes them."""

    def __init__(self, instructions: Iterable[_Instruction], register_of: list[int], tables: Floats) -> None:
        codes: list[Any] = []
        constants: list[float] = []
        for instruction in instructions:  # flat lists become arrays several times as fast as nested ones
            codes += instruction.operation, register_of[instruction.out]
            for place in instruction.operands:
                codes.append(register_of[place])
            codes += instruction.span or (0, 0, 0)[len(instruction.operands) :]
            constants += instruction.constants
            constants += (0.0, 0.0, 0.0)[len(instruction.constants) :]
        self._codes = np.array(codes, np.uint32).reshape(-1, 5)
        self._constants = np.array(constants, np.float64).reshape(-1, 3)
        self._tables = tables

    def __call__(self, registers: Floats, n_rows: int) -> None:
        if op.is_numba_loaded():
            op.compiled_run()(self._codes, self._constants, self._tables, registers, n_rows)
        else:  # Python reads lists faster than arrays
            op.run(self._codes.tolist(), self._constants.tolist(), self._tables, registers, n_rows)
