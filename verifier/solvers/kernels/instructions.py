"""The primitives of `lanes` as vector instructions: numba does not find these in a loop."""

from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from verifier.solvers.kernels import lanes

_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
_VECTOR = ir.VectorType(_INT32, lanes.LANES)
_ZEROS = ir.Constant(_VECTOR, None)

type _Values = Sequence[ir.Value]
# What numba asks of an intrinsic: its signature, and the function that emits its instructions.
type _Definition = tuple[
    Signature, Callable[[BaseContext, ir.IRBuilder, Signature, _Values], ir.Value]
]


def _row_address(builder: ir.IRBuilder, data: ir.Value, row: ir.Value) -> ir.Value:
    start = builder.gep(data, [builder.mul(row, _INT64(lanes.LANES))])
    return builder.bitcast(start, _VECTOR.as_pointer())


def _mask(builder: ir.IRBuilder, passed: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(passed, ir.IntType(lanes.LANES)), _INT64)


def _lane_test(test: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value]) -> object:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        cells, row, number = arguments
        data = context.make_array(signature.args[0])(context, builder, cells).data
        vector = builder.load(_row_address(builder, data, row), align=4)
        first = builder.insert_element(_ZEROS, number, _INT32(0))
        passed = test(builder, vector, builder.shuffle_vector(first, first, _ZEROS))
        return _mask(builder, passed)

    def declare(
        typing_context: Context, cells: types.Array, row: types.Integer, number: types.Integer
    ) -> _Definition:
        return types.int64(types.int32[:, :, ::1], types.int64, types.int32), generate

    return intrinsic(declare)


def _intersection(
    typing_context: Context, sets: types.Array, rows: types.Array, common: types.Array
) -> _Definition:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        sets, rows, common = (
            context.make_array(kind)(context, builder, array)
            for kind, array in zip(signature.args, arguments, strict=True)
        )
        so_far = cgutils.alloca_once_value(builder, builder.not_(_ZEROS))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.sext(builder.load(builder.gep(rows.data, [loop.index])), _INT64)
            vector = builder.load(_row_address(builder, sets.data, row), align=4)
            builder.store(builder.and_(builder.load(so_far), vector), so_far)
        shared = builder.load(so_far)
        builder.store(shared, _row_address(builder, common.data, _INT64(0)), align=4)
        return _mask(builder, builder.icmp_signed("!=", shared, _ZEROS))

    return types.int64(types.uint32[:, :, ::1], types.int32[::1], types.uint32[::1]), generate


def _count_trailing_zeros(typing_context: Context, mask: types.Integer) -> _Definition:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


def _without_owners(typing_context: Context, arrays: types.BaseTuple) -> _Definition:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        views = arguments[0]
        for at, array in enumerate(arrays):
            owner = context.data_model_manager[array].get_field_position("meminfo")
            view = builder.extract_value(views, at)
            view = builder.insert_value(view, view.type.elements[owner](None), owner)
            views = builder.insert_value(views, view, at)
        return views

    return arrays(arrays), generate


REPLACEMENTS: dict[Callable[..., object], object] = {
    lanes.lanes_at_least: _lane_test(lambda b, row, bound: b.icmp_signed(">=", row, bound)),
    lanes.lanes_tagged: _lane_test(
        lambda b, row, tag: b.icmp_signed("!=", b.and_(row, tag), _ZEROS)
    ),
    lanes.lanes_in_common: intrinsic(_intersection),
    lanes.borrowed: intrinsic(_without_owners),
    lanes.lowest_lane: intrinsic(_count_trailing_zeros),
}
