"""Sixteen float32 lanes as one numba value. LLVM maps them to AVX-512, or splits them for AVX2 and NEON.

Every function takes lanes or plain numbers. Arrays are C-contiguous and indexed by flat element, unchecked.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from cubesplat.kernels.jit import FAST_MATH, inlined

LANES = 16
Lanes = Any  # for annotations: the values exist only inside kernels

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _ints(values: int | Sequence[int]) -> ir.Constant:
    return ir.Constant(_INTS, [values] * LANES if isinstance(values, int) else list(values))


def _lower(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """An argument as the emitters want it: arrays as pointers, tuples as lists, numbers in every lane."""
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.Tuple | types.UniTuple):
        return [_lower(context, builder, builder.extract_value(value, i), item) for i, item in enumerate(kind.types)]
    if kind == _lanes:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _ints(0))


def _instruction(result: Any, emit: Callable[..., Any], integers: Sequence[int] = ()) -> Any:
    """A numba intrinsic whose code is `emit(builder, *arguments)`; the arguments at `integers` stay scalar."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = cgutils.unpack_tuple(builder, args[0])
        pairs = enumerate(zip(values, signature.args[0], strict=True))
        return emit(builder, *(v if i in integers else _lower(context, builder, v, kind) for i, (v, kind) in pairs))

    @intrinsic
    def instruction(_: Any, *args: Any) -> Any:
        return result(types.StarArgTuple.from_types(args)), build

    return instruction


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, [a.type for a in args]), name)
    return builder.call(function, args, fastmath=() if result == ir.VoidType() else FAST_MATH)


def _unary(name: str) -> Any:
    return _instruction(_lanes, lambda builder, x: _call(builder, f"llvm.{name}.v16f32", _FLOATS, x))


def _define_operator(name: str, opcode: str) -> None:
    apply = _instruction(_lanes, lambda builder, a, b: getattr(builder, opcode)(a, b, flags=FAST_MATH))

    def choose(a, b):  # type: ignore[no-untyped-def]  # numba wants the signature of the lambda below
        return (lambda a, b: apply(a, b)) if _lanes in (a, b) else None

    for spelling in (name, f"i{name}"):
        overload(getattr(operator, spelling))(choose)


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(_name, _opcode)


def _address(builder: Any, data: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), _FLOATS.as_pointer())


def _store(builder: Any, data: Any, at: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, at), align=4)


def _prefetch(builder: Any, data: Any, at: Any) -> None:
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), _address(builder, data, at), _INT(0), _INT(3), _INT(1))


def _store_row(builder: Any, data: Any, at: Any, values: list[Any]) -> None:
    row = ir.Constant(_FLOATS, None)
    for i, value in enumerate(values):
        row = builder.insert_element(row, builder.extract_element(value, _INT(0)), _INT(i))
    _store(builder, data, at, row)


def _select_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _bits_less(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES)), ir.IntType(64))


def _scale_by_power_of_two(builder: Any, value: Any, power: Any) -> Any:
    shift = builder.shl(builder.fptosi(power, _INTS), _ints(23))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTS), shift), _FLOATS)


def _exponent(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.sub(builder.lshr(builder.bitcast(value, _INTS), _ints(23)), _ints(127)), _FLOATS)


def _exchange(builder: Any, a: Any, b: Any, bit: int) -> tuple[Any, Any]:
    """Swap one bit of the lane number with the choice between `a` and `b`."""
    low = [LANES + (i ^ bit) if i & bit else i for i in range(LANES)]
    return builder.shuffle_vector(a, b, _ints(low)), builder.shuffle_vector(a, b, _ints([i + bit for i in low]))


def _transpose(builder: Any, rows: list[Any]) -> Any:
    for bit in (1, 2, 4, 8):
        for i in range(LANES):
            if not i & bit:
                rows[i], rows[i + bit] = _exchange(builder, rows[i], rows[i + bit], bit)
    return cgutils.pack_array(builder, rows)


def _totals(builder: Any, values: list[Any]) -> Any:
    for bit in (1, 2, 4, 8):
        if len(values) % 2:
            values.append(ir.Constant(_FLOATS, None))
        values = [builder.fadd(*_exchange(builder, a, b, bit)) for a, b in zip(values[::2], values[1::2], strict=True)]
    return values[0]


def _load_columns(builder: Any, data: Any, at: Any) -> Any:
    rows = [_address(builder, data, builder.add(at, at.type(i * LANES))) for i in range(LANES)]
    return _transpose(builder, [builder.load(row, align=4, typ=_FLOATS) for row in rows])


def _store_columns(builder: Any, data: Any, at: Any, columns: list[Any]) -> None:
    rows = _transpose(builder, columns + [ir.Constant(_FLOATS, None)] * (LANES - len(columns)))
    for i in range(LANES):
        _store(builder, data, builder.add(at, at.type(i * LANES)), builder.extract_value(rows, i))


def _load_block(channels: int, builder: Any, data: Any, at: Any, stride: Any) -> Any:
    def join(a: Any, b: Any, picks: Sequence[int]) -> Any:
        return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(picks)), list(picks)))

    kind = ir.VectorType(ir.IntType(8), 4 * channels)
    starts = [builder.gep(data, [builder.add(at, builder.mul(stride, at.type(i)))]) for i in range(4)]
    rows = [builder.load(builder.bitcast(start, kind.as_pointer()), align=1, typ=kind) for start in starts]
    upper, lower = join(rows[0], rows[1], range(8 * channels)), join(rows[2], rows[3], range(8 * channels))
    planes = [join(upper, lower, range(c, LANES * channels, channels)) for c in range(channels)]
    return cgutils.pack_array(builder, [builder.uitofp(plane, _FLOATS) for plane in planes])


def _gather_bytes(builder: Any, data: Any, at: Any) -> Any:
    places, words = builder.fptosi(at, _INTS), ir.Constant(_INTS, ir.Undefined)
    for i in range(LANES):
        word = builder.load(builder.gep(data, [builder.extract_element(places, _INT(i))]))
        words = builder.insert_element(words, word, _INT(i))
    parts = [builder.and_(builder.lshr(words, _ints(shift)), _ints(255)) for shift in (0, 8, 16, 24)]
    return cgutils.pack_array(builder, [builder.sitofp(part, _FLOATS) for part in parts])


broadcast = _instruction(_lanes, lambda _, x: x)
# load(array, at) and store(array, at, lanes)
load = _instruction(_lanes, lambda b, data, at: b.load(_address(b, data, at), align=4, typ=_FLOATS), integers=[1])
store = _instruction(types.none, _store, integers=[1])
# prefetch(array, at) starts to bring a cache line in. `at` may lie outside the array.
prefetch = _instruction(types.none, _prefetch, integers=[1])
# store_row(array, at, (a, b, ...)) writes numbers side by side, then zeros.
store_row = _instruction(types.none, _store_row, integers=[1])
# Load and store 16 rows of 16 floats, as a tuple of their columns.
load_columns = _instruction(types.UniTuple(_lanes, LANES), _load_columns, integers=[1])
store_columns = _instruction(types.none, _store_columns, integers=[1])
# load_rgb_block(uint8 array, at, bytes a row): the red, green and blue of 4×4 pixels.
load_rgb_block = _instruction(types.UniTuple(_lanes, 3), partial(_load_block, 3), integers=[1, 2])
load_grey_block = _instruction(types.UniTuple(_lanes, 1), partial(_load_block, 1), integers=[1, 2])
# gather_bytes(uint32 array, lanes of indices): the four bytes of each word, lowest first.
gather_bytes = _instruction(types.UniTuple(_lanes, 4), _gather_bytes)
# where_less(a, b, then, otherwise); bits_less(a, b) has bit i set where lane i of a is less.
where_less = _instruction(_lanes, _select_less)
bits_less = _instruction(types.int64, _bits_less)
minimum = _instruction(_lanes, lambda builder, a, b: _select_less(builder, a, b, a, b))
maximum = _instruction(_lanes, lambda builder, a, b: _select_less(builder, b, a, a, b))
absolute, floor, sqrt = _unary("fabs"), _unary("floor"), _unary("sqrt")
total = _instruction(
    types.float32, lambda b, x: _call(b, "llvm.vector.reduce.fadd.v16f32", ir.FloatType(), ir.FloatType()(0), x)
)
least = _instruction(types.float32, lambda b, x: _call(b, "llvm.vector.reduce.fmin.v16f32", ir.FloatType(), x))
# totals((a, b, ...)) holds total(a), total(b), ... in its first lanes, for far less than their separate cost.
totals = _instruction(_lanes, _totals)
_ldexp = _instruction(_lanes, _scale_by_power_of_two)
_floor_log2 = _instruction(_lanes, _exponent)


@inlined
def exp2(x: Lanes) -> Lanes:
    """2**x to 4e-6, for x within ±120."""
    whole = floor(x)
    f = x - whole
    return _ldexp((((f * 0.013426684 + 0.052242474) * f + 0.241280205) * f + 0.693044845) * f + 1.0, whole)


@inlined
def exp(x: Lanes) -> Lanes:
    return exp2(clamp(x * 1.442695041, -120.0, 120.0))


@inlined
def log(x: Lanes) -> Lanes:
    """The natural logarithm to 2e-5, for positive x."""
    whole = _floor_log2(x)
    mantissa = _ldexp(x, 0.0 - whole)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    return whole * 0.693147181 + s * (((s2 * (2 / 7) + 0.4) * s2 + 2 / 3) * s2 + 2.0)


@inlined
def clamp(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    """NaN becomes `low`."""
    return minimum(maximum(x, low), high)
