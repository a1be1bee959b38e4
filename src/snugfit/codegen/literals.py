"""Numbers, tables and bytes as C initialisers."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from snugfit.ir.launch import Parameter
from snugfit.ir.layout import Layout, PoolUse

_BYTES_PER_LINE = 32
_DECIMALS = [f"{byte}," for byte in range(256)]


def literal(value: Parameter) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f".{key} = {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Sequence):
        return "{" + (", ".join(map(literal, value)) or "0") + "}"
    if not isinstance(value, float | np.floating):
        return str(int(value))
    if math.isnan(value):
        return "NAN"
    if math.isinf(value):
        return "INFINITY" if value > 0 else "-INFINITY"
    # NumPy prints the shortest digits that read back as the same float.
    return f"{np.float32(value)!s}f"


def pool_lines(layout: Layout, use: PoolUse) -> list[str]:
    """A constant pool's bytes, as lines of an initialiser."""
    image = layout.image(use.pool.name)
    return [
        "".join([_DECIMALS[byte] for byte in image[start : start + _BYTES_PER_LINE]])
        for start in range(0, use.size, _BYTES_PER_LINE)
    ]
