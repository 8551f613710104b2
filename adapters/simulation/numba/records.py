"""Moves the domain's nested NamedTuples in and out of flat float64 arrays.

A record's leaves lie `stride` cells apart. Whole numbers are stored by their bits, because AVX2
cannot convert between int64 and float64.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from itertools import count
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from aepo.application.arrays import Floats

# Untyped, because callers of an intrinsic leave out its first parameter.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

SHORT_TABLE = 4
"""Up to this many rows, choosing among them all is quicker than gathering from memory."""

_INT64 = ir.IntType(64)
_SCALARS = {float: types.float64, int: types.int64, bool: types.boolean}


class Table(types.Type):
    """A Sequence field: records kept at the end of the array, found by offset and length."""

    def __init__(self, row: Any) -> None:
        self.row = row
        super().__init__(f"Table({row})")


@register_model(Table)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: Table) -> None:
        members = [("rows", types.CPointer(types.float64)), ("length", types.int64)]
        members.append(("short", types.boolean))
        super().__init__(manager, table, members)  # type: ignore[no-untyped-call]


def compiled_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if get_origin(annotation) is Sequence:
        return Table(compiled_type(get_args(annotation)[0]))
    if issubclass(annotation, IntEnum):
        return types.IntEnumMember(annotation, types.int64)
    fields = [compiled_type(field) for field in get_type_hints(annotation).values()]
    return types.BaseTuple.from_types(fields, annotation)


def is_record(kind: Any) -> bool:
    return isinstance(kind, types.BaseTuple)


def _width(kind: Any) -> int:
    if is_record(kind):
        return sum(_width(field) for field in kind.types)
    return 2 if isinstance(kind, Table) else 1


def width(record: type) -> int:
    return _width(compiled_type(record))


_Put = Callable[[Any, Floats, Iterator[int], list[Floats], int], None]
"""Writes a value, given the cells, their places, all the blocks, and where its record starts."""


def _putter(kind: Any) -> _Put:
    """Looks at the types once, since that costs far more than writing the cells."""
    if is_record(kind):
        fields = [_putter(field) for field in kind.types]

        def put(value: Any, into: Floats, places: Any, blocks: list[Floats], start: int) -> None:
            for put_field, part in zip(fields, value, strict=True):
                put_field(part, into, places, blocks, start)

    elif isinstance(kind, Table):
        put_row, row_width = _putter(kind.row), _width(kind.row)

        def put(value: Any, into: Floats, places: Any, blocks: list[Floats], start: int) -> None:
            first = sum(map(len, blocks))
            for number in (first - start, len(value)):
                into.view(np.int64)[next(places)] = number
            blocks.append(rows := np.zeros(len(value) * row_width))
            row_places = count()
            for at, row in enumerate(value):
                put_row(row, rows, row_places, blocks, first + at * row_width)

    else:
        is_float = kind == types.float64

        def put(value: Any, into: Floats, places: Any, blocks: list[Floats], start: int) -> None:
            (into if is_float else into.view(np.int64))[next(places)] = value

    return put


def packer(record: type) -> Callable[[Any], Floats]:
    """A function that lays one record out with a stride of 1."""
    put, cells = _putter(compiled_type(record)), width(record)

    def pack(value: Any) -> Floats:
        blocks = [np.zeros(cells)]
        put(value, blocks[0], count(), blocks, 0)
        return np.concatenate(blocks)

    return pack


def _places(builder: Any, first: Any, stride: int) -> Iterator[Any]:
    return (builder.gep(first, [_INT64(leaf * stride)], inbounds=True) for leaf in count())


def _first_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]], inbounds=True)


def _read(context: Any, builder: Any, kind: Any, first: Any, stride: int, short: bool) -> Any:
    places = _places(builder, first, stride)

    def read(kind: Any) -> Any:
        if is_record(kind):
            return context.make_tuple(builder, kind, [read(field) for field in kind.types])
        if isinstance(kind, Table):
            table = cgutils.create_struct_proxy(kind)(context, builder)
            table.rows = builder.gep(first, [read(types.int64)], inbounds=True)
            table.length = read(types.int64)
            table.short = ir.IntType(1)(short)
            return table._getvalue()
        cell = builder.load(next(places))
        if kind == types.float64:
            return cell
        bits = builder.bitcast(cell, _INT64)
        return builder.icmp_signed("!=", bits, _INT64(0)) if kind == types.boolean else bits

    return read(kind)


def reader(record: type, stride: int, *, short_tables: bool = False) -> Any:
    """A compiled function from (cells, index of the first leaf) to a record.

    `short_tables` promises that its own tables have from 1 to SHORT_TABLE rows.
    """
    kind = compiled_type(record)

    @intrinsic
    def read(_typing: Any, cells: Any, _index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first = _first_cell(context, builder, signature, arguments)
            return _read(context, builder, kind, first, stride, short_tables)

        return kind(cells, types.int64), generate

    return read


def writer(record: type, stride: int) -> Any:
    """A compiled function of (cells, index of the first leaf, record)."""
    outermost = compiled_type(record)

    @intrinsic
    def write(_typing: Any, cells: Any, _index: Any, _value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            places = _places(builder, _first_cell(context, builder, signature, arguments), stride)

            def put(kind: Any, value: Any) -> None:
                if is_record(kind):
                    for position, field in enumerate(kind.types):
                        put(field, builder.extract_value(value, position))
                    return
                if kind == types.boolean:
                    value = builder.zext(value, _INT64)
                builder.store(builder.bitcast(value, ir.DoubleType()), next(places))

            put(outermost, arguments[2])
            return context.get_dummy_value()

        return types.none(cells, types.int64, outermost), generate

    return write


def _either(builder: Any, condition: Any, first: Any, second: Any) -> Any:
    """Leaf by leaf, since LLVM can't vectorise a choice between whole records."""
    if not isinstance(first.type, ir.Aggregate):
        return builder.select(condition, first, second)
    for at in range(len(first.type.elements)):
        parts = (builder.extract_value(each, at) for each in (first, second))
        first = builder.insert_value(first, _either(builder, condition, *parts), at)
    return first


@intrinsic
def _row(_typing: Any, table: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        rows, length, short = (builder.extract_value(arguments[0], at) for at in range(3))
        index = arguments[1]

        def row_at(position: Any) -> Any:
            offset = builder.mul(position, _INT64(_width(table.row)))
            first = builder.gep(rows, [offset], inbounds=True)
            return _read(context, builder, table.row, first, 1, short=False)

        # `short` is a constant once the rules are part of their loop, so one branch is left.
        with builder.if_else(short) as (choosing, gathering):
            with choosing:
                chosen = row_at(_INT64(0))
                for at in map(_INT64, range(1, SHORT_TABLE)):
                    row = row_at(
                        builder.select(builder.icmp_signed("<", at, length), at, at.type(0))
                    )
                    chosen = _either(builder, builder.icmp_signed("==", index, at), row, chosen)
                found = [(chosen, builder.block)]
            with gathering:
                found.append((row_at(index), builder.block))
        row = builder.phi(chosen.type)
        for value, block in found:
            row.add_incoming(value, block)
        # Else LLVM moves each load into the branch that uses it. Only AVX-512 can vectorise that.
        barrier = ir.FunctionType(ir.VoidType(), [])
        builder.call(builder.module.declare_intrinsic("llvm.sideeffect", fnty=barrier), [])
        return row

    return table.row(table, types.int64), generate


@intrinsic
def _length(_typing: Any, table: Any) -> Any:
    return types.int64(table), lambda _c, builder, _s, arguments: builder.extract_value(
        arguments[0], 1
    )


@overload(operator.getitem, jit_options={"forceinline": True})
def _table_getitem(table, index):  # type: ignore[no-untyped-def]
    return (lambda table, index: _row(table, index)) if isinstance(table, Table) else None


@overload(len, jit_options={"forceinline": True})
def _table_len(table):  # type: ignore[no-untyped-def]
    return (lambda table: _length(table)) if isinstance(table, Table) else None
