"""What the rules that move elements share."""

import numpy as np

from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.frontends.tflite.rules.rescaling import rescaled
from snugfit.ir.tensor import Shape, Tensor


def typed_like_output(args: TfliteArguments, position: int = 0, rank: int | None = None) -> Tensor:
    tensor = args.tensor(position, rank)
    args.require(
        tensor.dtype is args.output.dtype,
        f"cannot turn {tensor.describe()} into {args.output.describe()}",
    )
    return tensor


def moved(args: TfliteArguments, position: int = 0, rank: int | None = None) -> Tensor:
    """An input whose real values reach the output unchanged, stored as the output stores them."""
    return rescaled(args, typed_like_output(args, position, rank), args.output)


def real_zeros(args: TfliteArguments, shape: Shape) -> Tensor:
    """A constant of the output's type."""
    output = args.output
    data = np.broadcast_to(np.array(output.zero).astype(output.dtype.numpy), shape)
    return Tensor(f"{output.name}:zeros", shape, output.dtype, output.quantization, data)


def sizes(args: TfliteArguments, position: int, count: int | None = None) -> Shape:
    """The values of a constant argument that cannot be negative."""
    values = args.integers(position, count)
    args.require(min(values, default=0) >= 0, f"has negative sizes {values}")
    return tuple(values)
