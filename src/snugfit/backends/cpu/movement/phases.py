"""Moves between images and their phases, with which converters express a dilated convolution."""

import numpy as np

from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.movement.copies import count_move, padding_of
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.operations import BatchToSpace, SpaceToBatch
from snugfit.ir.tensor import Tensor

_SINGLE_COLUMN = {"block": 1, "image_length": 1, "phase_length": 1}


def lower_space_to_batch(lowering: Lowering, move: SpaceToBatch) -> list[Candidate]:
    images, phases = lowering.input, lowering.output
    padding = np.unique(np.atleast_1d(padding_of(phases, None)).view(np.uint8))
    if len(padding) > 1:
        raise UnsupportedError(f"a zero point of {phases.zero} on {phases.describe()}")
    parameters = {"phases": _phases(move, images, phases), "padding": int(padding[0])}
    return _lower(lowering, "space_to_batch", parameters)


def lower_batch_to_space(lowering: Lowering, move: BatchToSpace) -> list[Candidate]:
    phases, images = lowering.input, lowering.output
    return _lower(lowering, "batch_to_space", {"phases": _phases(move, images, phases)})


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


def _lower(lowering: Lowering, name: str, parameters: dict[str, Parameter]) -> list[Candidate]:
    output = lowering.output
    height, pixel = output.shape[0] * output.shape[1], output.shape[-1] * output.dtype.size
    rows = rows_of(output, height)
    row = 35 * MIXED + rows.size // pixel * (DIVIDE + 11 * MIXED + count_move(lowering.core, pixel))
    return lowering.sweep(kernel(name, parameters, Work(30 * MIXED, row)), None, height=height)
