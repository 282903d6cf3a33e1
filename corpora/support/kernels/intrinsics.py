"""Processor instructions that Numba has no name for. Only a kernel can call them."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

SCANNED_BYTES = 64


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """That of `array[index]`, the first two arguments, as a pointer to `kind`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    place = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, cgutils.int8_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        # For reading, into every level of the cache, as data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return numba.void(array, index), build


def _take_ticket(_: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), build


def _eight_bytes(_: Any, data: Any, start: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(64))
        return builder.load(address, align=1)

    return numba.uint64(data, start), build


def _bytes_between(_: Any, data: Any, start: Any, low: Any, high: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(cgutils.int8_t, SCANNED_BYTES)
        scanned = builder.load(_address(context, builder, signature, arguments, kind), align=1)
        least, most = (ir.Constant(kind, bound.literal_value) for bound in (low, high))
        above = builder.icmp_unsigned(">=", scanned, least)
        within = builder.and_(above, builder.icmp_unsigned("<=", scanned, most))
        return builder.bitcast(within, ir.IntType(SCANNED_BYTES))

    return numba.uint64(data, start, low, high), build


def _count_ones(_: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), build


eight_bytes: Any = intrinsic(_eight_bytes)
"""`eight_bytes(data, start)` reads them as one number, with the first byte lowest."""
bytes_between: Any = intrinsic(prefer_literal=True)(_bytes_between)
"""`bytes_between(data, start, low, high)` gives a bit for each of `SCANNED_BYTES`.

The lowest is for the first byte. It is set if the byte lies within the two constants.
"""
count_ones: Any = intrinsic(_count_ones)
"""`count_ones(bits)` gives the number of bits that are set."""
prefetch: Any = intrinsic(_prefetch)
"""`prefetch(array, index)` starts to load an item of a contiguous array that is needed soon."""
take_ticket: Any = intrinsic(_take_ticket)
"""`take_ticket(counter)` gives `counter[0]` and adds 1 to it. No two threads get one number."""
