"""TFLite's SAME and VALID padding."""

from dataclasses import replace
from typing import NamedTuple

from snugfit.frontends import limits
from snugfit.frontends.tflite.arguments import Arguments
from snugfit.frontends.tflite.options import Options
from snugfit.ir.operations import Window
from snugfit.ir.tensor import Shape


class Sliding(NamedTuple):
    vertical: Window
    horizontal: Window
    positions: Shape  # the output's batch, height and width


def slide(
    args: Arguments, options: Options, sizes: Shape, dilations: Shape = (1, 1), over: Shape = ()
) -> Sliding:
    """A filter's windows over an image of that shape, by default input 0."""
    batch, *lengths, _ = over or args.tensor(0, rank=4).shape
    limits.check_limit(f"the batch of {args.node.source}", batch, limits.MAX_BATCH)
    same = options["padding"] == "SAME"
    strides = (options["stride_h"], options["stride_w"])
    windows, counts = [], []
    for length, size, stride, dilation in zip(lengths, sizes, strides, dilations, strict=True):
        args.require(
            all(0 < number <= limits.MAX_WINDOW for number in (size, stride, dilation)),
            f"has filter size {size}, stride {stride} and dilation {dilation}; "
            f"each must be from 1 to {limits.MAX_WINDOW}",
        )
        window = Window(size, stride, dilation)
        count = ((length if same else length - window.extent + 1) + stride - 1) // stride
        padding = max((count - 1) * stride + window.extent - length, 0)
        windows.append(replace(window, pad=padding // 2, pad_after=padding - padding // 2))
        counts.append(count)
    return Sliding(windows[0], windows[1], (batch, *counts))
