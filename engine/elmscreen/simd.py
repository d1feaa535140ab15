"""The innermost step of a matrix product, as vector instructions for numba.

BLAS wants both factors in memory and writes the product back. With this step the kernels draw
weights and use the product while both are in the cache. LLVM maps it to any processor.

numba's cache watches kernels.py only: touch that file after a change here.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic

ROWS, COLUMNS = 6, 64
"""The shape of a tile."""

# Callers leave out the first parameter, which numba's own annotation does not say.
intrinsic: Any = _intrinsic
_INDEX, _INT = ir.IntType(64), ir.IntType(32)


def _registers(context: Any) -> tuple[int, int]:
    """The floats in a vector, and how many vectors a row may take so that none is spilled."""
    features = context.codegen().magic_tuple()[2].split(",")
    return (16, 4) if "+avx512f" in features else (8, 2)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


@intrinsic
def add_tile(_: Any, x: Any, w: Any, depth: Any, out: Any, rows: Any, column: Any) -> Any:
    """``out[rows, column : column + COLUMNS] += x[:depth].T @ w[:depth]``.

    Contiguous float32: ``x`` (depth, ROWS), ``w`` (depth, COLUMNS) and ``out``. A row may be named
    twice if ``x`` is the same for both.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x, w, out, rows = (
            _data(context, builder, signature.args[n], values[n]) for n in (0, 1, 3, 4)
        )
        shape = context.make_array(signature.args[3])(context, builder, values[3]).shape
        width, out = builder.extract_value(shape, 1), builder.gep(out, [values[5]])
        numbers = (builder.load(builder.gep(rows, [_INDEX(r)])) for r in range(ROWS))
        lines = [builder.gep(out, [builder.mul(number, width)]) for number in numbers]
        lanes, n_vectors = _registers(context)
        vector = ir.VectorType(ir.FloatType(), lanes)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{lanes}f32"
        )

        def vector_at(base: Any, offset: int) -> Any:
            return builder.bitcast(builder.gep(base, [_INDEX(offset)]), vector.as_pointer())

        def spread(value: Any) -> Any:
            first = builder.insert_element(vector(ir.Undefined), value, _INT(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_INT, lanes)([0] * lanes))

        for start in range(0, COLUMNS, lanes * n_vectors):
            columns = range(start, start + lanes * n_vectors, lanes)
            homes = {(r, c): vector_at(lines[r], c) for r in range(ROWS) for c in columns}
            sums = {
                place: cgutils.alloca_once_value(builder, vector([0.0] * lanes)) for place in homes
            }
            with cgutils.for_range(builder, values[2]) as loop:
                x_row = builder.gep(x, [builder.mul(loop.index, _INDEX(ROWS))])
                w_row = builder.gep(w, [builder.mul(loop.index, _INDEX(COLUMNS))])
                weights = {c: builder.load(vector_at(w_row, c), align=4) for c in columns}
                for r in range(ROWS):
                    value = spread(builder.load(builder.gep(x_row, [_INDEX(r)])))
                    for c in columns:
                        terms = [value, weights[c], builder.load(sums[r, c])]
                        builder.store(builder.call(multiply_add, terms), sums[r, c])
            totals = [
                builder.fadd(builder.load(home, align=4), builder.load(sums[place]))
                for place, home in homes.items()
            ]
            for total, home in zip(totals, homes.values(), strict=True):
                builder.store(total, home, align=4)

    return types.void(x, w, types.int64, out, rows, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start loading ``array.flat[place]``. A place past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(_data(context, builder, signature.args[0], values[0]), [values[1]])
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        for_reading, into_second_level, data = _INT(0), _INT(2), _INT(1)
        builder.call(function, [address, for_reading, into_second_level, data])

    return types.void(array, types.int64), generate
