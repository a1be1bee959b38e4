"""What a kernel family answers for a layer, and the tools that families share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from snugfit.ir.launch import Kernel, Parameter
from snugfit.ir.tensor import Array


@dataclass(frozen=True, eq=False)
class Method:
    """A kernel whose operands are the input, the `tables`, any scratch, and the output."""

    kernel: Kernel
    tables: Mapping[str, Array]
    scratch: int = 0


def kernel(stem: str, parameters: Mapping[str, Parameter], cost: Callable[[int], float]) -> Kernel:
    return Kernel(f"snugfit_{stem}", f"{stem}.c", parameters, cost)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def padded(array: Array, axis: int, multiple: int) -> Array:
    """The array with zeros at the end of `axis`, up to a multiple."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % multiple)
    return np.pad(array, widths)


def split_blocks(channels: int, size: int) -> list[Array]:
    """Channels as [block, lane]: the full blocks, then any short one."""
    whole = channels - channels % size
    parts = np.arange(whole).reshape(-1, size), np.arange(whole, channels)[None]
    return [part for part in parts if part.size]
