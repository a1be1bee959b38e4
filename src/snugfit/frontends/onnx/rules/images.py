"""From ONNX's channels-first signals and images to NHWC and back, and windows over them."""

from dataclasses import dataclass, replace

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import Arguments
from snugfit.ir.operations import Window
from snugfit.ir.tensor import Shape, Tensor


@dataclass(frozen=True)
class Slide:
    window: Window
    positions: int
    after: int = 0  # padding, as `window.pad` is before


def spatial_shape(args: Arguments, values: Tensor) -> Shape:
    args.require(len(values.shape) > 2, f"needs a signal or an image, not {values.describe()}")
    if len(values.shape) > 4:
        raise NotUnderstoodError("more than two spatial axes")
    limits.check_limit(f"the batch of {args.source}", values.shape[0], limits.MAX_BATCH)
    return values.shape[2:]


def channels_last(args: Arguments, values: Tensor) -> Tensor:
    """A signal becomes an image of one column, so that it streams along its length."""
    return args.transpose(args.reshape(values, (*values.shape, 1)[:4]), (0, 2, 3, 1))


def channels_first(args: Arguments, image: Tensor, like: Tensor) -> Tensor:
    planes = args.transpose(image, (0, 3, 1, 2))
    return args.reshape(planes, planes.shape[: len(like.shape)])


def per_axis(args: Arguments, name: str, count: int, default: int) -> list[int]:
    numbers = args.attributes.integers(name, [default] * count)
    args.require(
        len(numbers) == count and all(default <= n <= limits.MAX_WINDOW for n in numbers),
        f"needs {count} {name} from {default} to {limits.MAX_WINDOW}, not {numbers[:8]}",
    )
    return numbers


def windows(args: Arguments, sizes: Shape) -> list[Window]:
    """One for each spatial axis, without its padding."""
    count = len(spatial_shape(args, args.given(0)))
    if "kernel_shape" in args.attributes:
        given = tuple(per_axis(args, "kernel_shape", count, 1))
        args.require(sizes in ((), given), f"has kernel_shape {list(given)} and other weights")
        sizes = given
    args.require(len(sizes) == count and all(sizes), f"needs a kernel of {count} axes")
    strides, dilations = (per_axis(args, name, count, 1) for name in ("strides", "dilations"))
    return [Window(*numbers) for numbers in zip(sizes, strides, dilations, strict=True)]


def auto_pad(args: Arguments) -> str:
    return args.attributes.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")


def pad_before(total: int, mode: str) -> int:
    return total // 2 if mode == "SAME_UPPER" else total - total // 2


def slides(args: Arguments, sizes: Shape = (), ceiling: bool = False) -> tuple[Slide, Slide]:
    """The vertical and the horizontal one over input 0."""
    lengths, mode = spatial_shape(args, args.given(0)), auto_pad(args)
    pads = per_axis(args, "pads", 2 * len(lengths), 0)
    result = []
    for axis, (length, window) in enumerate(zip(lengths, windows(args, sizes), strict=True)):
        before, after = (0, 0) if mode == "VALID" else pads[axis :: len(lengths)]
        if mode.startswith("SAME"):
            total = max((length - 1) // window.stride * window.stride + window.extent - length, 0)
            before = pad_before(total, mode)
            after = total - before
        travel = before + length + after - window.extent
        positions = travel // window.stride + 1
        if ceiling and travel % window.stride and positions * window.stride < before + length:
            positions += 1
        args.require(positions > 0, f"has a window of {window.extent} over {length} elements")
        result.append(Slide(replace(window, pad=before), positions, after))
    return with_column(result)


def with_column(result: list[Slide]) -> tuple[Slide, Slide]:
    return result[0], result[1] if result[1:] else Slide(Window(1), 1)
