"""From ONNX's channels-first signals and images to NHWC and back, and windows over them."""

from dataclasses import dataclass, replace

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import Arguments
from snugfit.ir.operations import Window
from snugfit.ir.tensor import Shape, Tensor

_Pads = tuple[int, int]  # before and after an axis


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


def slides(args: Arguments, sizes: Shape = (), ceiling: bool = False) -> tuple[Slide, Slide]:
    """The vertical and the horizontal one over input 0."""
    lengths, mode = spatial_shape(args, args.given(0)), _auto_pad(args)
    result = []
    for length, window, pads in zip(lengths, windows(args, sizes), _pads(args), strict=True):
        same = max((length - 1) // window.stride * window.stride + window.extent - length, 0)
        before, after = _chosen_pads(args, pads, same)
        travel = before + length + after - window.extent
        positions = travel // window.stride + 1
        if ceiling and travel % window.stride and positions * window.stride < before + length:
            if mode == "VALID":
                raise _disputed("ceil_mode under auto_pad VALID")
            positions += 1
        args.require(positions > 0, f"has a window of {window.extent} over {length} elements")
        reach = max(after, window.covered(positions) - before - length)
        result.append(Slide(replace(window, pad=before, pad_after=reach), positions, after))
    return _with_column(result)


def transposed_slides(args: Arguments, sizes: Shape) -> tuple[Slide, Slide]:
    """As `slides`, but the padding is taken off the output."""
    lengths, mode = spatial_shape(args, args.given(0)), _auto_pad(args)
    count = len(lengths)
    extras = per_axis(args, "output_padding", count, 0)
    wanted = args.attributes.integers("output_shape", [])[-count:]
    args.require(len(wanted) in (0, count), f"has output_shape {wanted}")
    result = []
    for axis, (window, pads) in enumerate(zip(windows(args, sizes), _pads(args), strict=True)):
        full = (lengths[axis] - 1) * window.stride + window.extent + extras[axis]
        if wanted:  # then ONNX ignores `pads`
            before, after = _split(full - wanted[axis], mode)
            if before != after and before + after > 0 and args.opset < 11:
                raise _disputed(f"an output_shape that needs odd padding in opset {args.opset}")
        else:
            before, after = _chosen_pads(args, pads, full - lengths[axis] * window.stride)
        if before < 0:
            raise _disputed(f"an output of {full - before - after} where its filter covers {full}")
        args.require(full > before + after, f"leaves nothing of {full} elements")
        result.append(
            Slide(
                replace(window, pad=before, pad_after=after - extras[axis]), full - before - after
            )
        )
    return _with_column(result)


def _auto_pad(args: Arguments) -> str:
    return args.attributes.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")


def _pads(args: Arguments) -> list[_Pads]:
    count = len(args.given(0).shape) - 2
    pads = per_axis(args, "pads", 2 * count, 0)
    return list(zip(pads[:count], pads[count:], strict=True))


def _chosen_pads(args: Arguments, given: _Pads, same: int) -> _Pads:
    """Of one axis. `same` is the total that auto_pad's SAME asks for."""
    mode = _auto_pad(args)
    if mode in ("NOTSET", ""):
        return given
    pads = (0, 0) if mode == "VALID" else _split(same, mode)
    args.require(given in ((0, 0), pads), f"has pads that contradict auto_pad {mode}")
    return pads


def _split(total: int, mode: str) -> _Pads:
    less, more = total // 2, total - total // 2
    return (less, more) if mode == "SAME_UPPER" else (more, less)


def _disputed(what: str) -> NotUnderstoodError:
    """Either result would be wrong for someone, and the file does not say who made it."""
    return NotUnderstoodError(
        f"{what}, on which ONNX's text and onnxruntime differ (export it with explicit pads)"
    )


def _with_column(result: list[Slide]) -> tuple[Slide, Slide]:
    return result[0], result[1] if result[1:] else Slide(Window(1), 1)
