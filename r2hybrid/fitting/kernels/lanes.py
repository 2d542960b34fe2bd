"""Eight numbers as one value inside kernels.

The kernels' inner loops are only eight long, which numba's vectoriser passes over. With this type each of them is a
single vector instruction, or as few as the processor allows. Positions count the elements of a C-contiguous array,
whatever its shape, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 8
_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 2 * WIDTH, dtype)
    offset = -spare.__array_interface__["data"][0] % _CACHE_LINE // spare.itemsize
    return spare[offset : offset + size].reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [position]), context.get_value_type(Lanes(array_type.dtype)).as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), order))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _load(_: Any, array: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return (Lanes(array.dtype)(array, types.intp), build) if array.layout == "C" else None


def _store(_: Any, array: Any, position: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return (types.void(array, types.intp, Lanes(array.dtype)), build) if array.layout == "C" else None


def _spread(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), None)
        return _shuffled(builder, builder.insert_element(empty, arguments[0], ir.IntType(32)(0)), [0] * WIDTH)

    return Lanes(number)(number), build


def _widen(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(arguments[0], context.get_value_type(signature.return_type))

    return Lanes(types.float64)(lanes), build


def _lane(_: Any, lanes: Any, position: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return lanes.dtype(lanes, types.intp), build


def _maximum(_: Any, left: Any, right: Any) -> Any:
    return left(left, left), lambda context, builder, signature, arguments: _larger(builder, *arguments)


def _reduction(combine: Callable[..., Any]) -> Any:
    def reduce(_: Any, lanes: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            vector = arguments[0]
            for step in (4, 2, 1):
                vector = combine(builder, vector, _shuffled(builder, vector, [i ^ step for i in range(WIDTH)]))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return lanes.dtype(lanes), build

    return intrinsic(reduce)


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda left, right: left if isinstance(left, Lanes) and left == right else None)

    @lower_builtin(symbol, Lanes, Lanes)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        is_real = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, "f" * is_real + instruction)(*arguments)


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
"""The same number in every lane."""
widen: Any = intrinsic(_widen)
lane: Any = intrinsic(_lane)
maximum: Any = intrinsic(_maximum)
total = _reduction(ir.IRBuilder.fadd)
largest = _reduction(_larger)

_define(operator.add, "add")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
