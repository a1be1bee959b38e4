"""The Python side of quantize.h."""

import numpy as np

from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.common.quantization import per_tensor
from snugfit.cores.counts import OVERLAPPED, REAL, SCALAR, VECTOR
from snugfit.ir.launch import Parameter
from snugfit.ir.tensor import Tensor

QUANTIZE = LaneCounts(2 * REAL + 10 * SCALAR, 8 * VECTOR + 3 * OVERLAPPED)
DEQUANTIZE = LaneCounts(2 * REAL + 3 * SCALAR, 3 * VECTOR + OVERLAPPED)


def quantizer(output: Tensor, *, halves_to_even: bool) -> Parameter | None:
    """None for a scale so extreme that a product or a remainder could leave float32's range."""
    scale, zero = per_tensor(output)
    if not 2**-60 < scale < 2**60:
        return None
    single, ends = np.float32(scale), np.iinfo(output.dtype.numpy)
    inverse, unit = float(np.float32(1) / single), 2.0 ** (ends.bits - 23)
    return {
        "scale": scale,
        "inverse": inverse,
        "inverse_rest": _single(1 / float(single) - inverse),
        "lowest": _single((ends.min - zero) * scale),
        "highest": _single((ends.max - zero) * scale),
        "offset": 2**ends.bits + zero - ends.min + 0.5 + 4 * unit,
        "zero": zero,
        "low": ends.min,
        "even": int(halves_to_even),
    }


def _single(real: float) -> float:
    return float(np.float32(real))
