"""Pads, resizes, and moves of pixels between an image's axes."""

import math

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments
from snugfit.frontends.tflite.rules.movement.elements import (
    Rules,
    give_reshaped,
    moved,
    reshaped,
    sizes,
    typed_like_output,
)
from snugfit.frontends.tflite.rules.rescaling import give_averaged
from snugfit.ir import operations as op
from snugfit.ir.approximations import may_round_stride
from snugfit.ir.tensor import Shape, Tensor


def _padded(shape: Shape, amounts: Shape) -> Shape:
    """`amounts` has two for each axis: before and after."""
    return tuple(map(sum, zip(amounts[0::2], shape, amounts[1::2], strict=True)))


def _pad(args: Arguments) -> None:
    values, value = moved(args), None
    amounts = sizes(args, 1, 2 * len(values.shape))
    if args.optional(2) is not None:
        args.require(args.constant(2).size == 1, f"pads with all of {args.tensor(2).describe()}")
        value = np.asarray(moved(args, 2).data).item()
    args.give(
        op.Pad(amounts[0::2], value, after=amounts[1::2]),
        values,
        shape=_padded(values.shape, amounts),
    )


def _mirror_pad(args: Arguments) -> None:
    values, mode = moved(args), args.options("MirrorPadOptions")["mode"]
    amounts = sizes(args, 1, 2 * len(values.shape))
    repeats_edge = mode == "SYMMETRIC"
    args.require(
        all(not n or n < values.shape[side // 2] + repeats_edge for side, n in enumerate(amounts)),
        f"cannot reflect {list(amounts)} elements of {values.describe()}",
    )
    pad = op.MirrorPad(amounts[0::2], repeats_edge, after=amounts[1::2])
    args.give(pad, values, shape=_padded(values.shape, amounts))


def _resized_shape(args: Arguments) -> Shape:
    image = typed_like_output(args, rank=4)
    limits.check_limit(f"the batch of {args.node.source}", image.shape[0], limits.MAX_BATCH)
    return (image.shape[0], *sizes(args, 1, 2), image.shape[3])


def _resize_nearest_neighbor(args: Arguments) -> None:
    options = args.options("ResizeNearestNeighborOptions")
    resize = op.ResizeNearest(options["align_corners"], options["half_pixel_centers"])
    args.give(resize, moved(args, rank=4), shape=_resized_shape(args))


def _resize_bilinear(args: Arguments) -> None:
    options = args.options("ResizeBilinearOptions")
    corners, centres = options["align_corners"], options["half_pixel_centers"]
    args.require(not (corners and centres), "sets both align_corners and half_pixel_centers")
    image, shape = args.tensor(0), _resized_shape(args)
    rounds = all(shape) and may_round_stride(op.ResizeLinear(corners, centres), image.shape, shape)
    give_averaged(args, op.ResizeLinear(corners, centres, rounds), image, shape)


def _shuffled(args: Arguments, values: Tensor, shape: Shape, permutation: Shape) -> Tensor:
    """Sees `values` as of `shape`, and transposes that."""
    result = tuple(shape[axis] for axis in permutation)
    return args.step(op.Transpose(permutation), reshaped(args, values, shape), shape=result)


def _depth_to_space(args: Arguments) -> None:
    image, side = moved(args, rank=4), args.options("DepthToSpaceOptions")["block_size"]
    batch, height, width, depth = image.shape
    args.require(
        side > 0 and depth % side**2 == 0, f"cannot make blocks of {side} of {image.describe()}"
    )
    pixels = _shuffled(args, image, (batch, height, width, side, depth // side), (0, 1, 3, 2, 4))
    give_reshaped(args, pixels, (batch, height * side, width * side, depth // side**2))


def _space_to_depth(args: Arguments) -> None:
    image, side = moved(args, rank=4), args.options("SpaceToDepthOptions")["block_size"]
    batch, height, width, depth = image.shape
    args.require(
        side > 0 and height % side == width % side == 0,
        f"cannot cut {image.describe()} into blocks of {side}",
    )
    rows, columns = height // side, width // side
    blocks = _shuffled(args, image, (batch, rows, side, columns, side * depth), (0, 1, 3, 2, 4))
    give_reshaped(args, blocks, (batch, rows, columns, side**2 * depth))


def _blocks_and_margins(args: Arguments, values: Tensor) -> tuple[Shape, Shape]:
    """For each spatial axis, a block's size and two margins."""
    spatial = len(values.shape) - 2
    if spatial not in (1, 2):
        raise NotUnderstoodError(f"rank {len(values.shape)}")
    blocks = sizes(args, 1, spatial)
    args.require(all(blocks), f"has blocks of {list(blocks)}")
    return blocks, sizes(args, 2, 2 * spatial)


def _space_to_batch(args: Arguments) -> None:
    values = moved(args)
    blocks, margins = _blocks_and_margins(args, values)
    lengths = _padded(values.shape[1:-1], margins)
    counts, spare = zip(*map(divmod, lengths, blocks), strict=True)
    args.require(not any(spare), f"cannot cut {list(lengths)} into blocks of {list(blocks)}")
    move = op.SpaceToBatch(blocks, margins[0::2], margins[1::2])
    args.give(move, values, shape=(values.shape[0] * math.prod(blocks), *counts, values.shape[-1]))


def _batch_to_space(args: Arguments) -> None:
    values = moved(args)
    blocks, crops = _blocks_and_margins(args, values)
    batch, spare = divmod(values.shape[0], math.prod(blocks))
    args.require(not spare, f"cannot make blocks of {list(blocks)} of {values.describe()}")
    whole = tuple(count * block for count, block in zip(values.shape[1:-1], blocks, strict=True))
    lengths = _padded(whole, tuple(-crop for crop in crops))
    args.require(min(lengths) >= 0, f"crops more than there is of {list(whole)}")
    move = op.BatchToSpace(blocks, crops[0::2], crops[1::2])
    args.give(move, values, shape=(batch, *lengths, values.shape[-1]))


RULES: Rules = {
    "BATCH_TO_SPACE_ND": _batch_to_space,
    "DEPTH_TO_SPACE": _depth_to_space,
    "MIRROR_PAD": _mirror_pad,
    "PAD": _pad,
    "PADV2": _pad,
    "RESIZE_BILINEAR": _resize_bilinear,
    "RESIZE_NEAREST_NEIGHBOR": _resize_nearest_neighbor,
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "SPACE_TO_DEPTH": _space_to_depth,
}
