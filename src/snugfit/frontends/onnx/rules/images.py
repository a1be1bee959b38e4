"""From ONNX's channels-first signals and images to NHWC and back, and windows over them."""

from collections.abc import Iterator

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments
from snugfit.ir.operations import Window
from snugfit.ir.tensor import Shape, Tensor

_Pads = tuple[int, int]  # before and after an axis
_ONE_COLUMN = Window(1)  # the horizontal window over a signal


def spatial_shape(args: OnnxArguments, values: Tensor) -> Shape:
    args.require(len(values.shape) > 2, f"needs a signal or an image, not {values.describe()}")
    if len(values.shape) > 4:
        raise NotUnderstoodError("more than two spatial axes")
    limits.check_limit(f"the batch of {args.source}", values.shape[0], limits.MAX_BATCH)
    return values.shape[2:]


def channels_last(args: OnnxArguments, values: Tensor) -> Tensor:
    """A signal becomes an image of one column, so that it streams along its length."""
    return args.transpose(args.reshape(values, (*values.shape, 1)[:4]), (0, 2, 3, 1))


def channels_first(args: OnnxArguments, image: Tensor, like: Tensor) -> Tensor:
    planes = args.transpose(image, (0, 3, 1, 2))
    return args.reshape(planes, planes.shape[: len(like.shape)])


def per_axis(args: OnnxArguments, name: str, count: int, default: int) -> list[int]:
    numbers = args.attributes.integers(name, [default] * count)
    args.require(
        len(numbers) == count and all(default <= n <= limits.MAX_WINDOW for n in numbers),
        f"needs {count} {name} from {default} to {limits.MAX_WINDOW}, not {numbers[:8]}",
    )
    return numbers


def _unpadded(args: OnnxArguments, sizes: Shape) -> list[Window]:
    """One for each spatial axis, without its padding."""
    count = len(spatial_shape(args, args.given(0)))
    if "kernel_shape" in args.attributes:
        given = tuple(per_axis(args, "kernel_shape", count, 1))
        args.require(sizes in ((), given), f"has kernel_shape {list(given)} and other weights")
        sizes = given
    args.require(len(sizes) == count and all(sizes), f"needs a kernel of {count} axes")
    strides, dilations = (per_axis(args, name, count, 1) for name in ("strides", "dilations"))
    return [Window(*numbers) for numbers in zip(sizes, strides, dilations, strict=True)]


def windows(args: OnnxArguments, sizes: Shape = ()) -> list[Window]:
    """The vertical and the horizontal one over input 0, with the file's padding."""
    axes = zip(spatial_shape(args, args.given(0)), _unpadded(args, sizes), _pads(args), strict=True)
    padded = (w.padded(*_chosen_pads(args, pads, w.same_padding(n))) for n, w, pads in axes)
    return [*padded, _ONE_COLUMN][:2]


def fitted(args: OnnxArguments, given: list[Window], ceiling: bool = False) -> Iterator[Window]:
    """Each must fit input 0. With `ceiling`, more padding lets it take a last, partial place."""
    for length, window in zip((*args.given(0).shape[2:], 1), given, strict=False):
        positions = window.positions(length)
        spare = length - window.covered(positions)
        if ceiling and spare and positions * window.stride < window.pad + length:
            if _auto_pad(args) == "VALID":
                raise _disputed("ceil_mode under auto_pad VALID")
            window = window.padded(0, window.stride - spare)
        complaint = f"has a window of {window.extent} over {length} elements"
        args.require(window.positions(length) > 0, complaint)
        yield window


def transposed_windows(args: OnnxArguments, sizes: Shape) -> list[Window]:
    """As `windows`, but the padding is taken off the output."""
    lengths, mode = spatial_shape(args, args.given(0)), _auto_pad(args)
    count = len(lengths)
    extras = per_axis(args, "output_padding", count, 0)
    wanted = args.attributes.integers("output_shape", [])[-count:]
    args.require(len(wanted) in (0, count), f"has output_shape {wanted}")
    result = []
    for axis, (window, pads) in enumerate(zip(_unpadded(args, sizes), _pads(args), strict=True)):
        full = window.covered(lengths[axis]) + extras[axis]
        if wanted:  # then ONNX ignores `pads`
            before, after = _split(full - wanted[axis], mode)
            if before != after and before + after > 0 and args.opset < 11:
                raise _disputed(f"an output_shape that needs odd padding in opset {args.opset}")
        else:
            before, after = _chosen_pads(args, pads, full - lengths[axis] * window.stride)
        if before < 0:
            raise _disputed(f"an output of {full - before - after} where its filter covers {full}")
        args.require(full > before + after, f"leaves nothing of {full} elements")
        result.append(window.padded(before, after - extras[axis]))
    return [*result, _ONE_COLUMN][:2]


def _auto_pad(args: OnnxArguments) -> str:
    return args.attributes.choice("auto_pad", "NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER")


def _pads(args: OnnxArguments) -> list[_Pads]:
    count = len(args.given(0).shape) - 2
    pads = per_axis(args, "pads", 2 * count, 0)
    return list(zip(pads[:count], pads[count:], strict=True))


def _chosen_pads(args: OnnxArguments, given: _Pads, same: int) -> _Pads:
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
