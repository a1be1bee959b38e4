"""Pads, resizes, and moves of pixels between an image's axes."""

from dataclasses import replace
from functools import partial

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.rules.movement.elements import moved, sizes, typed_like_output
from snugfit.frontends.tflite.rules.rescaling import give_averaged
from snugfit.ir import operations as op
from snugfit.ir.approximations import may_round_stride
from snugfit.ir.tensor import DType, Shape, Tensor


def _pad(args: TfliteArguments) -> None:
    values = moved(args)
    amounts = sizes(args, 1, 2 * len(values.shape))
    pad = op.Pad(amounts[0::2], after=amounts[1::2])
    if not args.has(2):
        args.give(pad, values)
        return
    args.require(args.tensor(2).count == 1, f"pads with all of {args.tensor(2).describe()}")
    filler = moved(args, 2)
    if filler.data is None:
        filled = args.broadcast(args.reshape(filler, ()), pad.result_shape([values]))
        args.give(op.UpdateSlice(), filled, values, args.values(pad.before, DType.INT32))
    else:
        args.give(replace(pad, value=filler.data.item()), values)


def _mirror_pad(args: TfliteArguments) -> None:
    values, mode = moved(args), args.options("MirrorPadOptions")["mode"]
    amounts = sizes(args, 1, 2 * len(values.shape))
    args.give(op.MirrorPad(amounts[0::2], mode == "SYMMETRIC", after=amounts[1::2]), values)


def _resized_shape(args: TfliteArguments) -> Shape:
    image = typed_like_output(args, rank=4)
    limits.check_limit(f"the batch of {args.source}", image.shape[0], limits.MAX_BATCH)
    return (image.shape[0], *sizes(args, 1, 2), image.shape[3])


def _resize_nearest_neighbor(args: TfliteArguments) -> None:
    options = args.options("ResizeNearestNeighborOptions")
    resize = op.ResizeNearest(options["align_corners"], options["half_pixel_centers"])
    args.give(resize, moved(args, rank=4), shape=_resized_shape(args))


def _resize_bilinear(args: TfliteArguments) -> None:
    options = args.options("ResizeBilinearOptions")
    corners, centres = options["align_corners"], options["half_pixel_centers"]
    args.require(not (corners and centres), "sets both align_corners and half_pixel_centers")
    image, shape = args.tensor(0), _resized_shape(args)
    rounds = all(shape) and may_round_stride(op.ResizeLinear(corners, centres), image.shape, shape)
    give_averaged(args, op.ResizeLinear(corners, centres, rounds), image, shape)


def _shuffled(args: TfliteArguments, values: Tensor, shape: Shape, permutation: Shape) -> Tensor:
    """Sees `values` as of `shape`, and transposes that."""
    return args.emit(op.Transpose(permutation), args.reshape(values, shape))


def _depth_to_space(args: TfliteArguments) -> None:
    image, side = moved(args, rank=4), args.options("DepthToSpaceOptions")["block_size"]
    batch, height, width, depth = image.shape
    args.require(
        side > 0 and depth % side**2 == 0, f"cannot make blocks of {side} of {image.describe()}"
    )
    pixels = _shuffled(args, image, (batch, height, width, side, depth // side), (0, 1, 3, 2, 4))
    args.give(op.Reshape(), pixels, shape=(batch, height * side, width * side, depth // side**2))


def _space_to_depth(args: TfliteArguments) -> None:
    image, side = moved(args, rank=4), args.options("SpaceToDepthOptions")["block_size"]
    batch, height, width, depth = image.shape
    args.require(
        side > 0 and height % side == width % side == 0,
        f"cannot cut {image.describe()} into blocks of {side}",
    )
    rows, columns = height // side, width // side
    blocks = _shuffled(args, image, (batch, rows, side, columns, side * depth), (0, 1, 3, 2, 4))
    args.give(op.Reshape(), blocks, shape=(batch, rows, columns, side**2 * depth))


def _in_blocks(move: type[op.SpaceToBatch | op.BatchToSpace], args: TfliteArguments) -> None:
    values = moved(args)
    spatial = len(values.shape) - 2
    if spatial not in (1, 2):
        raise NotUnderstoodError(f"rank {len(values.shape)}")
    blocks, margins = sizes(args, 1, spatial), sizes(args, 2, 2 * spatial)
    args.require(all(blocks), f"has blocks of {list(blocks)}")
    args.give(move(blocks, margins[0::2], margins[1::2]), values)


RULES: Rules = {
    "BATCH_TO_SPACE_ND": partial(_in_blocks, op.BatchToSpace),
    "DEPTH_TO_SPACE": _depth_to_space,
    "MIRROR_PAD": _mirror_pad,
    "PAD": _pad,
    "PADV2": _pad,
    "RESIZE_BILINEAR": _resize_bilinear,
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest_neighbor,
    "SPACE_TO_BATCH_ND": partial(_in_blocks, op.SpaceToBatch),
    "SPACE_TO_DEPTH": _space_to_depth,
}
