"""Provides a fully connected layer that takes its input by rows, so that it need not be stored."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, rows_of
from snugfit.backends.cpu.movement.copies import fill
from snugfit.backends.cpu.weighted.general.products import CALL, count_result, weighting_of
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.matrices import dots
from snugfit.backends.cpu.weighted.packable import as_convolution, packable
from snugfit.backends.cpu.weighted.packing import folded_biases
from snugfit.backends.cpu.weighted.tiled import matrix_vector
from snugfit.backends.cpu.weighted.tiled.numbers import Reals, numbers_of
from snugfit.backends.cpu.weighted.tiled.strips import BLOCK
from snugfit.cores.counts import DIVIDE, LOAD, MIXED, SCALAR, STORE, Counts
from snugfit.ir.buffer import Access, Operand, Reach
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import FullyConnected

_SUM_SIZE = 4
_LEAST_PIECE = 32  # elements; each piece loads and stores all of the sums
_MANY = 16  # rows, over which the turns of any loop come out even


@dataclass(frozen=True, kw_only=True)
class _Sums:
    """What a number type gives the two kernels: one adds a piece, and the other finishes."""

    name: str
    count: int
    weights: Operand
    adding: dict[str, Parameter]
    count_piece: Callable[[int], Counts]  # of so many elements
    finishing: dict[str, Parameter]
    tables: tuple[Operand, ...]  # that finishing reads
    results: Counts


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    image, units = layer.values, layer.channels
    flattened = isinstance(layer.geometry, Matrices) and layer.weights.shape == (units, image.count)
    if not (flattened and layer.channel_axis == 0 and units * _SUM_SIZE < image.size):
        return []
    width = image.count // image.height
    together = -(-_LEAST_PIECE // width)
    if together >= image.height:
        return []
    sums = (_integers if layer.requantization else _reals)(lowering, layer)
    if sums is None:
        return []

    kept = lowering.scratch("sums", sums.count * _SUM_SIZE)
    adding = {"pieces": {"height": image.height, "together": together}, **sums.adding}
    # A call takes all of its rows as one piece, so only the products grow with them.
    one, many = (sums.count_piece(rows * together * width) for rows in (1, 1 + _MANY))
    further = 1 / _MANY * (many + -1 * one)
    work = Work(DIVIDE + CALL + one + -1 * further, further)
    rows = rows_of(image, reach=Reach(stride=together, extent=together))
    add = lowering.launch(
        kernel(
            f"accumulate_products_{sums.name}", adding, work, ascending=not layer.requantization
        ),
        lowering.operand("input", image, Access.READ, rows),
        sums.weights,
        replace(kept, access=Access.UPDATE),
        height=-(-image.height // together),
    )
    finish = lowering.launch(
        kernel(f"finish_products_{sums.name}", sums.finishing, Work(CALL, sums.results)),
        replace(kept, access=Access.READ),
        *sums.tables,
        lowering.operand("output", layer.result, Access.WRITE),
    )
    clear = fill(lowering, kept, np.array(0, np.int32))
    return [Candidate((add,), setup=(clear,), finish=(finish,))]


def _integers(lowering: Lowering, layer: WeightedLayer) -> _Sums | None:
    scaling, packed = layer.requantization, packable(layer)
    if not (scaling and packed) or packed.is_asymmetric:
        return None
    # Neither the products of the inputs as they are stored, nor the biases, may wrap.
    reach = 128 * np.abs(packed.weights, dtype=np.int64).sum((1, 2, 3))
    if (reach + np.abs(packed.biases, dtype=np.int64)).max() >= 2**31:
        return None
    core, units, depth = lowering.core, layer.channels, layer.values.count
    blocks, rest = divmod(units, dots.BLOCK)

    def count_piece(count: int) -> Counts:
        block, single = dots.count_blocks(core, count, depth, 1), dots.count_dot(core, count)
        return blocks * block + rest * single + units * (LOAD + SCALAR + STORE)

    weighting = weighting_of(lowering, layer)
    return _Sums(
        name="int8",
        count=units,
        weights=lowering.constant("weights", packed.weights),
        adding={"depth": depth, "units": units},
        count_piece=count_piece,
        finishing={"units": units, "weighting": {**weighting.table, "bias_step": 1}},
        tables=(lowering.constant("biases", folded_biases(packed, scaling)), weighting.scales),
        results=units * count_result(layer),
    )


def _reals(lowering: Lowering, layer: WeightedLayer) -> _Sums | None:
    """Only where the dense kernel takes the whole vector, whose order of sums this keeps."""
    operation = lowering.operator.operation
    if not isinstance(operation, FullyConnected) or operation.shares_weights:
        return None
    packed = as_convolution(layer)
    if not (packed and isinstance(numbers := numbers_of(packed), Reals)):
        return None
    units, weights = layer.channels, packed.weights.reshape(layer.channels, -1)
    table = {"product": matrix_vector.matrix_table(weights, numbers.clamp)}
    matrix = lowering.constant("matrix", matrix_vector.pack_matrix(weights, numbers.scales))
    scales = replace(matrix, size=0 if numbers.scales is None else numbers.scales.nbytes)
    return _Sums(
        name=numbers.name,
        count=units + units % BLOCK * (BLOCK - 1),
        weights=matrix,
        adding=table,
        count_piece=lambda count: matrix_vector.count_product(
            lowering.core, np.empty((units, count), weights.dtype)
        ),
        finishing=table,
        tables=(scales, lowering.constant("biases", numbers.biases)),
        results=units * 12 * MIXED,
    )
