"""Eight float64 numbers as one value, for the loops over topics.

Left to itself, the compiler vectorises a sum only if it may reorder it, and then each processor rounds
differently. These operations are LLVM vector instructions by construction, in one order everywhere.
Arrays that they read are padded to a multiple of LANES, and no index is checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped,unused-ignore]
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from streamtm.compiled.arrays import Floats

LANES = 8
Lanes: TypeAlias = Floats  # in kernels, a value with + - * and /, also between it and a number

F = TypeVar("F", bound=Callable[..., Any])

_CACHE_LINE = 64
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Like np.zeros, but starting on a cache line, so that no load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def _instruction(result: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Have kernels run `emit` in place of a function, whose body says what it does in numpy's terms."""

    def register(function: F) -> F:
        arity = function.__code__.co_argcount
        typers = [lambda a: result, lambda a, b: result, lambda a, b, c: result]
        type_callable(function)(lambda context: typers[arity - 1])
        lower_builtin(function, *[types.Any] * arity)(
            lambda context, builder, signature, values: emit(
                context, builder, *zip(signature.args, values, strict=True)
            )
        )
        return function

    return register


def _repeat(builder: Any, value: Any) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.Constant(_INDICES, [0] * LANES))


def _emit_fill(context: Any, builder: Any, operand: Any) -> Any:
    kind, value = operand
    return value if kind == _LANES else _repeat(builder, context.cast(builder, value, kind, types.float64))


def _address(context: Any, builder: Any, array: Any, start: Any) -> tuple[Any, Any]:
    kind, value = array
    if kind.layout != "C":
        raise TypeError("lanes need a contiguous array")
    vector = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    data = context.make_array(kind)(context, builder, value).data
    return builder.bitcast(builder.gep(data, [start[1]]), vector.as_pointer()), vector


def _emit_load(context: Any, builder: Any, array: Any, start: Any) -> Any:
    address, vector = _address(context, builder, array, start)
    loaded = builder.load(address, align=1, typ=vector)
    if isinstance(array[0].dtype, types.Integer):
        return builder.sitofp(loaded, _VECTOR)
    return loaded if vector == _VECTOR else builder.fpext(loaded, _VECTOR)


def _emit_store(context: Any, builder: Any, array: Any, start: Any, lanes: Any) -> Any:
    builder.store(lanes[1], _address(context, builder, array, start)[0], align=1)
    return context.get_dummy_value()


def _emit_without(context: Any, builder: Any, lanes: Any, lane: Any) -> Any:
    wanted = _repeat(builder, context.cast(builder, lane[1], lane[0], types.int32))
    here = builder.icmp_signed("==", wanted, ir.Constant(_INDICES, list(range(LANES))))
    return builder.select(here, ir.Constant(_VECTOR, [0.0] * LANES), lanes[1])


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _lane_by_lane(combine: Callable[..., Any]) -> Callable[..., Any]:
    return lambda context, builder, *pair: combine(builder, *(_emit_fill(context, builder, x) for x in pair))


def _across_lanes(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, lanes: Any) -> Any:
        value = lanes[1]
        for distance in (4, 2, 1):
            partners = ir.Constant(_INDICES, [lane ^ distance for lane in range(LANES)])
            value = combine(builder, value, builder.shuffle_vector(value, value, partners))
        return builder.extract_element(value, ir.IntType(32)(0))

    return emit


@_instruction(_LANES, _emit_fill)
def fill(value: float) -> Lanes:
    return np.full(LANES, value, np.float64)


@_instruction(_LANES, _emit_load)
def load(array: NDArray[Any], start: int) -> Lanes:
    return array.reshape(-1)[start : start + LANES].astype(np.float64)


@_instruction(types.none, _emit_store)
def store(array: Floats, start: int, lanes: Lanes) -> None:
    array.reshape(-1)[start : start + LANES] = lanes


@_instruction(_LANES, _emit_without)
def without(lanes: Lanes, lane: int) -> Lanes:
    """Set one lane to 0, or none if there is no such lane."""
    return np.where(np.arange(LANES) == lane, 0.0, lanes)


@_instruction(_LANES, _lane_by_lane(_larger))
def larger(left: Lanes, right: Lanes) -> Lanes:
    return cast(Lanes, np.maximum(left, right))


@_instruction(types.float64, _across_lanes(ir.IRBuilder.fadd))
def lane_sum(lanes: Lanes) -> float:
    return float(lanes.sum())


@_instruction(types.float64, _across_lanes(_larger))
def lane_max(lanes: Lanes) -> float:
    return float(lanes.max())


def _register_arithmetic(operation: Callable[..., Any], combine: Callable[..., Any]) -> None:
    type_callable(operation)(lambda context: lambda left, right: _LANES if left == _LANES else None)
    emit = _lane_by_lane(combine)
    lower_builtin(operation, _LanesType, types.Any)(
        lambda context, builder, signature, values: emit(context, builder, *zip(signature.args, values, strict=True))
    )


for _name, _combine in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    for _prefix in ("", "i"):
        _register_arithmetic(getattr(operator, _prefix + _name), getattr(ir.IRBuilder, _combine))
