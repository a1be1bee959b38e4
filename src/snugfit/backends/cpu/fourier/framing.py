"""The framing of a signal."""

from snugfit.backends.cpu.common.moves import count_move
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.reduction.slides import Slide
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.operations import Frames, Window


def lower_frames(lowering: Lowering, frames: Frames) -> list[Candidate]:
    source, window = lowering.input, frames.vertical
    batch, samples, _, channels = source.shape
    if source.zero and source.dtype.size > 1:
        raise UnsupportedError(f"{source.dtype.value} input with a zero point")
    count, sample_size = lowering.output.shape[1], channels * source.dtype.size
    blocks, rows = (1, window.size) if window.dilation == 1 else (window.size, 1)
    each = 2 * DIVIDE + 30 * MIXED
    each += blocks * (20 * MIXED + count_move(lowering.core, rows * sample_size))
    parameters = window.tap_layout | {"samples": samples, "zero": source.zero & 0xFF}
    windows = Windows(batch, Slide(window, samples, count).axis, Slide(Window(1), 1, 1).axis)
    function = kernel("frames", parameters, Work(25 * MIXED, each))
    return [slide_windows(lowering, windows, function, input_passes=count * window.size / samples)]
