"""Moves between images and their phases, with which converters express a dilated convolution."""

import numpy as np

from snugfit.backends.cpu.common.moves import count_blocks
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.movement.copies import padding_of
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
    return _lower(lowering, "space_to_batch", parameters, runs=1)


def lower_batch_to_space(lowering: Lowering, move: BatchToSpace) -> list[Candidate]:
    phases, images = lowering.input, lowering.output
    runs = min(move.blocks[1], images.shape[2]) if len(move.blocks) > 1 else 1
    return _lower(lowering, "batch_to_space", {"phases": _phases(move, images, phases)}, runs)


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


def _lower(
    lowering: Lowering, name: str, parameters: dict[str, Parameter], runs: int
) -> list[Candidate]:
    """The pixels of an output row move in so many `runs`, each evenly spaced."""
    output = lowering.output
    height, pixel = output.shape[0] * output.shape[1], output.shape[-1] * output.dtype.size
    rows = rows_of(output, height)
    start, each = count_blocks(lowering.core, rows.size // pixel // runs, pixel)
    row = (
        3 * DIVIDE
        + 25 * MIXED
        + runs * (3 * DIVIDE + 25 * MIXED + start)
        + rows.size // pixel * each
    )
    return lowering.sweep(kernel(name, parameters, Work(30 * MIXED, row)), None, height=height)
