"""What a kernel family answers for a layer, and the tools that families share."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from snugfit.backends.cpu.convolution.layer import Layer
from snugfit.ir.launch import Kernel, Parameter
from snugfit.ir.tensor import Array


@dataclass(frozen=True, eq=False)
class Method:
    """A kernel whose operands are the input, the `tables`, any scratch, and the output."""

    kernel: Kernel
    tables: Mapping[str, Array]
    scratch: int = 0


def axes(layer: Layer) -> dict[str, Parameter]:
    return {"vertical": asdict(layer.vertical), "horizontal": asdict(layer.horizontal)}


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def padded(array: Array, axis: int, multiple: int) -> Array:
    """The array with zeros at the end of `axis`, up to a multiple."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % multiple)
    return np.pad(array, widths)
