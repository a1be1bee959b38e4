"""Moves between images and their phases, with which converters express a dilated convolution."""

import numpy as np

from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.movement.copies import move_cost, padding_of
from snugfit.ir.buffer import Access, Rows
from snugfit.ir.launch import Kernel, Parameter, Task
from snugfit.ir.operations import BatchToSpace, SpaceToBatch
from snugfit.ir.tensor import Tensor

_SINGLE_COLUMN = {"block": 1, "image_length": 1, "phase_length": 1}


def lower_space_to_batch(lowering: Lowering, move: SpaceToBatch) -> Task:
    images, phases = lowering.operator.inputs[0], lowering.operator.output
    padding = np.unique(np.atleast_1d(padding_of(phases, None)).view(np.uint8))
    if len(padding) > 1:
        raise UnsupportedError(f"a zero point of {phases.zero} on {phases.describe()}")
    parameters = {"phases": _phases(move, images, phases), "padding": int(padding[0])}
    return _task(lowering, "space_to_batch", parameters)


def lower_batch_to_space(lowering: Lowering, move: BatchToSpace) -> Task:
    phases, images = lowering.operator.inputs[0], lowering.operator.output
    return _task(lowering, "batch_to_space", {"phases": _phases(move, images, phases)})


def _phases(move: SpaceToBatch | BatchToSpace, images: Tensor, phases: Tensor) -> Parameter:
    sizes = zip(move.blocks, move.before, images.shape[1:-1], phases.shape[1:-1], strict=True)
    axes = [
        {"block": block, "before": before, "image_length": image, "phase_length": phase}
        for block, before, image, phase in sizes
    ]
    return {
        "vertical": axes[0],
        "horizontal": axes[1] if len(axes) > 1 else _SINGLE_COLUMN,
        "batch": images.shape[0],
        "pixel": images.shape[-1] * images.dtype.size,
    }


def _task(lowering: Lowering, name: str, parameters: dict[str, Parameter]) -> Task:
    operator = lowering.operator
    output = operator.output
    height, pixel = output.shape[0] * output.shape[1], output.shape[-1] * output.dtype.size
    rows = Rows(height, output.size // height)
    row_cost = 35 + rows.size // pixel * (18 + move_cost(lowering.family, pixel))
    launch = lowering.launch(
        Kernel(f"snugfit_{name}", f"{name}.c", parameters, lambda count: 30 + count * row_cost),
        lowering.operand("input", operator.inputs[0], Access.READ),
        lowering.operand("output", output, Access.WRITE, rows),
        height=height,
    )
    return Task(operator, (launch,))
