"""Launches a kernel on each row of the output in turn, once its arithmetic is chosen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.cores.counts import DIVIDE, MIXED, NOTHING, Counts
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Launch, Parameter, Work
from snugfit.ir.tensor import Tensor

Parameters = dict[str, Parameter]


class Formula(NamedTuple):
    """A kernel, the constants of its arithmetic, and its operations for one element."""

    kernel: str  # its file, less the suffix
    parameters: Parameters
    counts: Counts
    tables: tuple[Operand, ...] = ()  # aligned to their entries, of which an element reads one
    fallible: bool = False  # some input has no result, and makes the kernel return an error


def lower_row_to_row(lowering: Lowering, formula: Formula) -> list[Candidate]:
    """For a kernel of one input, of the output's shape, that may overwrite what it has read."""
    source, output = lowering.input, lowering.output
    operand = lowering.operand("input", source, Access.READ, rows_of(source))
    in_place = ["input"] if source.size == output.size else []
    return [Candidate((launch_formula(lowering, formula, [operand], in_place),))]


def launch_formula(
    lowering: Lowering,
    formula: Formula,
    inputs: Sequence[Operand],
    in_place: Sequence[str],
    overhead: Counts = NOTHING,
    access: Access = Access.WRITE,
) -> Launch:
    output = lowering.output
    rows = (len(inputs) + 1) * (DIVIDE + 7 * MIXED)  # to find one of each operand
    work = Work(30 * MIXED, rows + overhead + row_length(output) * formula.counts)
    function = kernel(
        formula.kernel, formula.parameters, work, in_place=in_place, fallible=formula.fallible
    )
    result = lowering.operand("output", output, access, rows_of(output))
    tables = (replace(t, passes=output.count * t.alignment / t.extent) for t in formula.tables)
    return lowering.launch(function, *inputs, *tables, result, height=output.height)


def row_length(tensor: Tensor) -> int:
    return tensor.count // tensor.height


def unsupported_types(lowering: Lowering) -> UnsupportedError:
    operator = lowering.operator
    inputs = " and ".join(dict.fromkeys(tensor.dtype.value for tensor in operator.inputs))
    return UnsupportedError(f"{inputs} input and {operator.output.dtype.value} output")
