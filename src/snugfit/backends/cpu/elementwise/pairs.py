"""Two inputs broadcast to the output's shape: the Python side of spread.h and broadcast.h."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from snugfit.backends.cpu.common.formulas import Formula, Parameters, launch_formula
from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    broadcast_strides,
    coalesce,
    split_rows,
)
from snugfit.backends.cpu.elementwise.runs import launch_runs
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.cores.counts import LOOP, MIXED, NOTHING, OVERLAPPED, STORE, VECTOR
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Launch, Work
from snugfit.ir.operations import Arithmetic
from snugfit.ir.tensor import Tensor

# The order of snugfit_arithmetic, which ends with the one for all comparisons.
_ARITHMETIC = (
    Arithmetic.ADD,
    Arithmetic.SUBTRACT,
    Arithmetic.MULTIPLY,
    Arithmetic.DIVIDE,
    Arithmetic.FLOOR_DIVIDE,
    Arithmetic.FLOOR_MODULO,
    Arithmetic.POWER,
    Arithmetic.MAXIMUM,
    Arithmetic.MINIMUM,
    Arithmetic.SQUARED_DIFFERENCE,
    Arithmetic.PRELU,
)
_LESS, _EQUAL, _GREATER, _UNORDERED = 1, 2, 4, 8
COMPARISONS = {
    Arithmetic.EQUAL: _EQUAL,
    Arithmetic.NOT_EQUAL: _LESS | _GREATER | _UNORDERED,
    Arithmetic.LESS: _LESS,
    Arithmetic.LESS_EQUAL: _LESS | _EQUAL,
    Arithmetic.GREATER: _GREATER,
    Arithmetic.GREATER_EQUAL: _GREATER | _EQUAL,
}
_SPREAD_BYTES = 256  # SNUGFIT_SPREAD_BYTES
_LONGEST_HOLD = 2**16 - 1


def naming(arithmetic: Arithmetic) -> Parameters:
    """The fields of a table that say which arithmetic to do."""
    if arithmetic in COMPARISONS:
        return {"arithmetic": len(_ARITHMETIC), "outcomes": COMPARISONS[arithmetic]}
    return {"arithmetic": _ARITHMETIC.index(arithmetic)}


def may_be_zero(divisor: Tensor) -> bool:
    return divisor.data is None or not divisor.real_values().all()


class _Pattern(NamedTuple):
    """Along an output row, an input stays on each of `period` elements for `hold` results."""

    period: int
    hold: int


@dataclass(frozen=True)
class Pair:
    """Each is one of the operator's inputs, or a constant that the lowering made up."""

    lowering: Lowering
    left: Tensor
    right: Tensor

    @property
    def output(self) -> Tensor:
        return self.lowering.output

    @property
    def why_no_runs(self) -> str:
        """What keeps spread.h from walking both inputs, if anything does."""
        if self.left.dtype is not self.right.dtype:
            return "its inputs have different types"
        if len(self._patterns) < 2:
            shapes = f"{list(self.left.shape)} against {list(self.right.shape)}"
            return f"it broadcasts {shapes}, which no single repeating pattern describes"
        return ""

    def launch_runs(self, formula: Formula) -> Launch:
        """Of a SNUGFIT_PAIR_KERNEL."""
        left, right = map(self._written_out, (self.left, self.right))
        if left is not self.left or right is not self.right:
            return Pair(self.lowering, left, right).launch_runs(formula)
        operands, in_place = self._operands()
        parameters, height = dict(formula.parameters), self.output.height
        for operand, pattern, step in zip(operands, self._patterns, self._row_steps, strict=True):
            parameters[f"{operand.name}_hold"] = pattern.hold
            if operand.rows is None:
                period = pattern.period * self.output.dtype.size
                parameters[operand.name] = pitched(height if step else 1, period)
        formula = formula._replace(parameters=parameters)
        return launch_runs(self.lowering, formula, operands, in_place, self._count_spreading())

    def launch(
        self, formula: Formula, access: Access = Access.WRITE, *, overwrites: bool = True
    ) -> Launch:
        """Of a kernel that is written with broadcast.h."""
        operands, in_place = self._operands()
        parameters = formula.parameters | {"nest": self.nest.table()}
        for operand, step in zip(operands, self._row_steps, strict=True):
            if operand.rows is None:
                parameters[operand.name] = pitched(self.output.height, step)
        formula = formula._replace(parameters=parameters)
        in_place = in_place if overwrites else []
        overhead = self.nest.overhead
        return launch_formula(self.lowering, formula, operands, in_place, overhead, access)

    def _written_out(self, tensor: Tensor) -> Tensor:
        """For a few results, a constant is stored at their size, since spreading starts slowly."""
        output = self.output
        if tensor.data is None or tensor.count == output.count or output.size > _SPREAD_BYTES // 2:
            return tensor
        return replace(tensor, shape=output.shape, data=np.broadcast_to(tensor.data, output.shape))

    def _operands(self) -> tuple[list[Operand], list[str]]:
        """And the names of those that the output may overwrite."""
        output, operands, in_place = self.output, [], []
        for name, tensor, step in zip(
            ("left", "right"), (self.left, self.right), self._row_steps, strict=True
        ):
            operand = replace(self._operand(name, tensor, step), passes=output.count / tensor.count)
            operands.append(operand)
            if operand.rows and (tensor.count, tensor.size) == (output.count, output.size):
                in_place.append(name)
        return operands, in_place

    def _operand(self, name: str, tensor: Tensor, row_step: int) -> Operand:
        if tensor.data is not None and tensor not in self.lowering.operator.inputs:
            return self.lowering.constant(name, tensor.data, tensor.dtype.size)
        height = self.output.height
        by_rows = tensor.height == height and (row_step > 0 or height == 1)
        rows = rows_of(tensor) if by_rows else None
        return self.lowering.operand(name, tensor, Access.READ, rows)

    @cached_property
    def _axes(self) -> tuple[Axis, list[Axis]]:
        """With steps in bytes: the loop along the output's rows, and those within a row."""
        shape, inputs = self.output.shape, (self.left, self.right)
        left, right = (broadcast_strides(t.shape, len(shape), t.dtype.size) for t in inputs)
        return split_rows(axes_of(shape, left, right), self.output)

    @property
    def _row_steps(self) -> tuple[int, ...]:
        return self._axes[0].steps

    @cached_property
    def nest(self) -> Nest:
        nest = Nest.over(coalesce(self._axes[1]))
        left, right = nest.line.steps
        elements = (left // self.left.dtype.size, right // self.right.dtype.size)
        return replace(nest, line=Axis(nest.line.count, elements))

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        """Of those inputs that are not broadcast between two axes along which they advance."""
        axes, length, patterns = (*self.nest.outer, self.nest.line), self.nest.count, []
        for side in (0, 1):
            own = [number for number, axis in enumerate(axes) if axis.steps[side]]
            if not own:
                # With one element in a row, any hold will do. That of a whole row joins the rows.
                joins = self._row_steps[side] and length <= _LONGEST_HOLD
                patterns.append(_Pattern(1, length if joins else 1))
                continue
            hold = math.prod(axis.count for axis in axes[own[-1] + 1 :])
            if own[-1] - own[0] < len(own) and hold <= _LONGEST_HOLD:
                patterns.append(_Pattern(math.prod(axes[number].count for number in own), hold))
        return patterns

    def _count_spreading(self) -> Work:
        """All but the loops along the runs."""
        output, length, size = self.output, self.nest.count, self.output.dtype.size
        sides = zip((self.left, self.right), self._patterns, self._row_steps, strict=True)
        broadcast = [(pattern, step) for x, pattern, step in sides if x.count < output.count]
        if not broadcast:
            return Work((62 if output.height == 1 else 125) * MIXED)
        vectors = self.lowering.core.vector_bytes
        sixteen = VECTOR + OVERLAPPED + LOOP if vectors else 4 * STORE + LOOP  # bytes written out
        room = _SPREAD_BYTES // len(broadcast)
        start, row, run, joined = 130 * MIXED, NOTHING, length * size * output.height, True
        for (period, hold), step in broadcast:
            joined &= not step or period * hold == length
            if hold > 1:
                row += length / hold * (18 * MIXED + math.ceil(hold * size / 16) * sixteen)
                row += length * size / room * 55 * MIXED
            elif 2 * period * size <= room:
                filled = min(room, output.size)
                copies = 0 if period == 1 else math.ceil(math.log2(filled / period / size)) + 1
                start += (30 + 25 * copies) * MIXED + filled / 16 * (2 if copies else 1) * sixteen
            run = min(run, room if hold > 1 or 2 * period * size <= room else period * size)
        row += length * size / run * 70 * MIXED
        return Work(start + 40 * MIXED, row) if joined else Work(40 * MIXED, start + row)
