"""TFLite's SAME and VALID padding."""

from collections.abc import Iterator

from snugfit.frontends import limits
from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.frontends.tflite.options import BuiltinOptions
from snugfit.ir.operations import Window
from snugfit.ir.tensor import Shape


def slide(
    args: TfliteArguments,
    options: BuiltinOptions,
    sizes: Shape,
    dilations: Shape = (1, 1),
    over: Shape = (),
) -> Iterator[Window]:
    """The vertical and the horizontal window over an image of that shape, by default input 0."""
    batch, *lengths, _ = over or args.tensor(0, rank=4).shape
    limits.check_limit(f"the batch of {args.source}", batch, limits.MAX_BATCH)
    strides = (options["stride_h"], options["stride_w"])
    for length, size, stride, dilation in zip(lengths, sizes, strides, dilations, strict=True):
        args.require(
            all(0 < number <= limits.MAX_WINDOW for number in (size, stride, dilation)),
            f"has filter size {size}, stride {stride} and dilation {dilation}; "
            f"each must be from 1 to {limits.MAX_WINDOW}",
        )
        window = Window(size, stride, dilation)
        padding = window.same_padding(length) if options["padding"] == "SAME" else 0
        yield window.padded(padding // 2, padding - padding // 2)
