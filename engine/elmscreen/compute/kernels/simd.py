"""The innermost step of a matrix product of 16-bit integers, as vector instructions for numba.

BLAS has no such product, wants both factors in memory and writes the result back. With this step
the kernels draw weights and use the product while both are in the cache.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic as _intrinsic

# Callers leave out the first parameter, which numba's own annotation does not say.
intrinsic: Any = _intrinsic
_INDEX, _INT, _SHORT = ir.IntType(64), ir.IntType(32), ir.IntType(16)

# By the processor's best feature: the pairs in a vector, the vectors that a row may take with none
# spilled, and the instruction that multiplies pairs and adds each up. With VNNI, LLVM fuses it with
# the addition that follows.
_KINDS: dict[str, tuple[int, int, str | None]] = {
    "+avx512bw": (16, 4, "llvm.x86.avx512.pmaddw.d.512"),
    "+avx2": (8, 2, "llvm.x86.avx2.pmadd.wd"),
    "+sse2": (4, 2, "llvm.x86.sse2.pmadd.wd"),
}
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
_LANES, _VECTORS, _INSTRUCTION = next(
    (_KINDS[name] for name in _KINDS if name in _FEATURES), (4, 2, None)
)

ROWS, COLUMNS = 6, _LANES * _VECTORS
"""The shape of a tile."""


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _pick(builder: Any, vector: Any, places: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, len(places))(list(places)))


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, _LANES)(ir.Undefined), value, _INT(0))
    return _pick(builder, first, [0] * _LANES)


def _multiply(builder: Any, *pairs: Any) -> Any:
    """Each pair's dot product; with no instruction for that, its two terms."""
    shorts = [builder.bitcast(pair, ir.VectorType(_SHORT, 2 * _LANES)) for pair in pairs]
    if _INSTRUCTION is None:
        return builder.mul(
            *(builder.sext(short, ir.VectorType(_INT, 2 * _LANES)) for short in shorts)
        )
    shape = ir.FunctionType(pairs[0].type, [short.type for short in shorts])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, _INSTRUCTION), shorts)


def _as_floats(builder: Any, sums: Any) -> Any:
    if _INSTRUCTION is None:
        sums = builder.add(*(_pick(builder, sums, range(odd, 2 * _LANES, 2)) for odd in (0, 1)))
    return builder.sitofp(sums, ir.VectorType(ir.FloatType(), _LANES))


@intrinsic
def add_tile(
    _: Any, x: Any, w: Any, depth: Any, units: Any, out: Any, row: Any, column: Any
) -> Any:
    """To the tile of ``out`` at (row, column), add ``units[:, None] * (x[:depth].T @ w[:depth])``.

    ``x`` (depth, ROWS) and ``w`` (depth, COLUMNS) hold two 16-bit integers in each int32. ``units``
    and ``out`` are float32. All are contiguous. Rows past the end of ``out`` stand for its last,
    whose ``x`` and unit they must repeat.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        x, w, units, out = (
            _data(context, builder, signature.args[n], values[n]) for n in (0, 1, 3, 4)
        )
        shape = context.make_array(signature.args[4])(context, builder, values[4]).shape
        height, width = cgutils.unpack_tuple(builder, shape)
        last, out = builder.sub(height, _INDEX(1)), builder.gep(out, [values[6]])

        def vector_at(base: Any, offset: int) -> Any:
            vector = ir.VectorType(base.type.pointee, _LANES)
            return builder.bitcast(builder.gep(base, [_INDEX(offset)]), vector.as_pointer())

        def spread_from(base: Any, offset: int) -> Any:
            return _spread(builder, builder.load(builder.gep(base, [_INDEX(offset)])))

        columns, zeros = range(0, COLUMNS, _LANES), [0] * _LANES * (1 if _INSTRUCTION else 2)
        sums = {
            (r, c): cgutils.alloca_once_value(builder, ir.VectorType(_INT, len(zeros))(zeros))
            for r in range(ROWS)
            for c in columns
        }
        with cgutils.for_range(builder, values[2]) as loop:
            x_row = builder.gep(x, [builder.mul(loop.index, _INDEX(ROWS))])
            w_row = builder.gep(w, [builder.mul(loop.index, _INDEX(COLUMNS))])
            weights = {c: builder.load(vector_at(w_row, c), align=4) for c in columns}
            for r in range(ROWS):
                pair = spread_from(x_row, r)
                for c in columns:
                    term = _multiply(builder, pair, weights[c])
                    builder.store(builder.add(builder.load(sums[r, c]), term), sums[r, c])
        totals = []
        for r in range(ROWS):
            number, unit = builder.add(values[5], _INDEX(r)), spread_from(units, r)
            number = builder.select(builder.icmp_signed("<", number, last), number, last)
            line = builder.gep(out, [builder.mul(number, width)])
            for c in columns:
                home, whole = vector_at(line, c), _as_floats(builder, builder.load(sums[r, c]))
                term = builder.fmul(unit, whole, flags=["contract"])
                totals.append(
                    (builder.fadd(builder.load(home, align=4), term, flags=["contract"]), home)
                )
        for total, home in totals:
            builder.store(total, home, align=4)

    return types.void(x, w, types.int64, units, out, types.int64, types.int64), generate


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
