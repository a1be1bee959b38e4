"""How kernels walk a batch of matrix products: the Python side of matrix_product.h."""

from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    broadcast_strides,
    coalesce,
    split_rows,
)
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.backends.cpu.weighted.general.products import CALL, LANES, weighting_of
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.cores.counts import DIVIDE, MIXED, Counts
from snugfit.ir.buffer import Access, Operand, Rows
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Shape, Tensor


@dataclass(frozen=True, kw_only=True)
class MatrixWalk:
    layer: WeightedLayer
    result: Tensor  # with an axis for each of the batch's, the vectors and the columns
    row: Axis  # in bytes of the values and the weights, as is the nest
    nest: Nest  # its line is the vectors that meet one matrix of weights
    depth: int
    value_step: int  # in elements, along the depth
    weight_step: int
    column_step: int  # of the weights

    @property
    def columns(self) -> int:
        return self.layer.channels

    @property
    def adjacent(self) -> bool:
        """Whether both sides' numbers are, along the depth."""
        return self.value_step == self.weight_step == 1

    @property
    def joined(self) -> bool:
        """Whether the rows of a call are the vectors of one product."""
        return self.nest.count == 1 and self.row.steps[1] == 0

    def work(self, matrix: Counts, vectors: Work) -> Work:
        """Given that for each matrix of weights, and that of its vectors, as if they were rows."""
        start = 2 * DIVIDE + 30 * MIXED + self.nest.overhead + self.nest.lines * matrix
        if self.joined:
            return vectors + Work(call=CALL + 2 * DIVIDE + start)
        return Work(CALL, start + self.nest.lines * vectors.for_rows(self.nest.line.count))

    def candidates(self, lowering: Lowering, name: str, work: Work) -> list[Candidate]:
        layer, row, weighting = self.layer, self.row, weighting_of(lowering, self.layer)
        nest = replace(self.nest, line=Axis(1, row.steps)) if self.joined else self.nest
        parameters: dict[str, Parameter] = {
            "nest": nest.table(),
            "joined": int(self.joined),
            "pairing": {
                "count": self.depth,
                "value_step": self.value_step,
                "weight_step": self.weight_step,
                "lanes": self.columns,
                "weight_lane": self.column_step,
            },
            "weighting": weighting.table,
        }

        def swept(operand: Operand, tensor: Tensor, size: int) -> Operand:
            """By rows, if the result's rows each take one part of it, and those are contiguous."""
            if size * row.count == tensor.size:
                return replace(operand, rows=Rows(row.count, size))
            parameters[operand.name] = pitched(row.count, size)
            return operand

        products = layer.result.count * self.depth
        values = lowering.operand("input", layer.values, Access.READ)
        values = replace(values, passes=products / (layer.values.count * min(self.columns, LANES)))
        weights, *tables = weighting.operands(passes=products / layer.weights.count)
        operands = (
            swept(values, layer.values, row.steps[0]),
            swept(weights, layer.weights, row.steps[1]),
            *tables,
            lowering.operand("output", layer.result, Access.WRITE, rows_of(self.result)),
        )
        return lowering.run(kernel(name, parameters, work), *operands, height=row.count)


def walk_of(layer: WeightedLayer) -> MatrixWalk | None:
    if not isinstance(matrices := layer.geometry, Matrices):
        return None
    left, right = matrices.shape, layer.weights.shape
    batch = np.broadcast_shapes(left[:-2], right[:-2])
    *left_outer, value_step = _steps(left, len(batch), matrices.transpose_left)
    *right_batch, weight_step, column_step = _steps(right, len(batch), matrices.transpose_right)
    height, depth = left[:-3:-1] if matrices.transpose_left else left[-2:]
    result = replace(layer.result, shape=(*batch, height, layer.channels))
    axes = axes_of(
        result.shape,
        [step * layer.values.dtype.size for step in (*left_outer, 0)],
        [step * layer.weights.dtype.size for step in (*right_batch, 0, 0)],
    )
    row, (*within, _) = split_rows(axes, result)
    outer = coalesce(within)
    line = outer.pop() if outer and outer[-1].steps[1] == 0 else Axis()
    # An axis of one has no step of its own, and is taken for adjacent.
    return MatrixWalk(
        layer=layer,
        result=result,
        row=row,
        nest=Nest(line, tuple(outer)),
        depth=depth,
        value_step=value_step or 1,
        weight_step=weight_step or 1,
        column_step=column_step or depth,
    )


def _steps(shape: Shape, batch_rank: int, transposed: bool) -> list[int]:
    """In elements, along each batch axis, then along the rows and the columns of a matrix."""
    *batch, row, column = broadcast_strides(shape, batch_rank + 2)
    return [*batch, column, row] if transposed else [*batch, row, column]
