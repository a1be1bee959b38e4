"""Two inputs broadcast to the output's shape: the Python side of broadcast.h."""

from dataclasses import dataclass, replace
from functools import cached_property

from snugfit.backends.cpu.common.formulas import Formula, Parameters, launch_formula
from snugfit.backends.cpu.common.nests import (
    Axis,
    Nest,
    axes_of,
    broadcast_strides,
    coalesce,
    split_rows,
)
from snugfit.backends.cpu.lowering import Lowering, pitched, rows_of
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Launch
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


def naming(arithmetic: Arithmetic) -> Parameters:
    """The fields of a table that say which arithmetic to do."""
    if arithmetic in COMPARISONS:
        return {"arithmetic": len(_ARITHMETIC), "outcomes": COMPARISONS[arithmetic]}
    return {"arithmetic": _ARITHMETIC.index(arithmetic)}


def may_be_zero(divisor: Tensor) -> bool:
    return divisor.data is None or not divisor.real_values().all()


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
    def is_contiguous(self) -> bool:
        """Whether both advance along a line."""
        return self._nest.line.steps == (1, 1)

    @property
    def line_length(self) -> int:
        return self._nest.line.count

    def launch(
        self, formula: Formula, access: Access = Access.WRITE, *, overwrites: bool = True
    ) -> Launch:
        output, (row, _) = self.output, self._axes
        parameters = formula.parameters | {"nest": self._nest.table()}
        operands, in_place = [], []
        for name, tensor, step in zip(
            ("left", "right"), (self.left, self.right), row.steps, strict=True
        ):
            operand = replace(self._operand(name, tensor, step), passes=output.count / tensor.count)
            operands.append(operand)
            if operand.rows is None:
                parameters[name] = pitched(output.height, step)
            elif overwrites and (tensor.count, tensor.size) == (output.count, output.size):
                in_place.append(name)
        formula = formula._replace(parameters=parameters)
        overhead = self._nest.overhead
        return launch_formula(self.lowering, formula, operands, in_place, overhead, access)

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

    @cached_property
    def _nest(self) -> Nest:
        nest = Nest.over(coalesce(self._axes[1]))
        left, right = nest.line.steps
        elements = (left // self.left.dtype.size, right // self.right.dtype.size)
        return replace(nest, line=Axis(nest.line.count, elements))
