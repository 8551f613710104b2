"""A part of a float64 array, as a mutable sequence for compiled rules.

A slice would do, but it is reference-counted and tests every index for a minus sign. A span is
only a pointer and a length, so it must not outlive its array.
"""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.extending import models, overload, register_model

from aepo.adapters.simulation.numba.records import intrinsic


class _Span(types.Type):
    def __init__(self) -> None:
        super().__init__("Span")


_SPAN = _Span()


@register_model(_Span)
class _SpanModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Span) -> None:
        members = [("first", types.CPointer(types.float64)), ("length", types.int64)]
        super().__init__(manager, kind, members)  # type: ignore[no-untyped-call]


@intrinsic
def span(_typing: Any, cells: Any, _first: Any, _length: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        made = cgutils.create_struct_proxy(_SPAN)(context, builder)
        made.first = builder.gep(array.data, [arguments[1]], inbounds=True)
        made.length = arguments[2]
        return made._getvalue()

    return _SPAN(cells, types.int64, types.int64), generate


@intrinsic
def spans(_typing: Any, arrays: Any) -> Any:
    """A tuple of whole arrays, as a tuple of spans."""
    kind = types.UniTuple(_SPAN, len(arrays))

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        whole = []
        for value in cgutils.unpack_tuple(builder, arguments[0]):
            array = context.make_array(arrays.dtype)(context, builder, value)
            made = cgutils.create_struct_proxy(_SPAN)(context, builder)
            made.first, made.length = array.data, array.nitems
            whole.append(made._getvalue())
        return context.make_tuple(builder, kind, whole)

    return kind(arrays), generate


@intrinsic
def _pointer(_typing: Any, _cells: Any) -> Any:
    kind = types.CPointer(types.float64)
    return kind(_SPAN), lambda _c, builder, _s, given: builder.extract_value(given[0], 0)


@intrinsic
def _length(_typing: Any, _cells: Any) -> Any:
    return types.int64(_SPAN), lambda _c, builder, _s, given: builder.extract_value(given[0], 1)


@overload(operator.getitem, jit_options={"forceinline": True})
def _getitem(cells, index):  # type: ignore[no-untyped-def]
    return (lambda cells, index: _pointer(cells)[index]) if cells == _SPAN else None


@overload(operator.setitem, jit_options={"forceinline": True})
def _setitem(cells, index, value):  # type: ignore[no-untyped-def]
    def put(cells, index, value):  # type: ignore[no-untyped-def]
        _pointer(cells)[index] = value

    return put if cells == _SPAN else None


@overload(len, jit_options={"forceinline": True})
def _len(cells):  # type: ignore[no-untyped-def]
    return (lambda cells: _length(cells)) if cells == _SPAN else None


def spans_between(count: int) -> Any:
    """A compiled function from (cells, bounds, the place of a bound) to that many spans."""
    kind = types.UniTuple(_SPAN, count)

    @intrinsic
    def between(_typing: Any, cells: Any, bounds: Any, _first: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            array = context.make_array(cells)(context, builder, arguments[0])
            edges = context.make_array(bounds)(context, builder, arguments[1])
            first, parts = builder.gep(edges.data, [arguments[2]]), []
            for place in range(count):
                low, high = (builder.load(cgutils.gep(builder, first, place + at)) for at in (0, 1))
                made = cgutils.create_struct_proxy(_SPAN)(context, builder)
                made.first = builder.gep(array.data, [low], inbounds=True)
                made.length = builder.sub(high, low)
                parts.append(made._getvalue())
            return context.make_tuple(builder, kind, parts)

        return kind(cells, bounds, types.int64), generate

    return between
