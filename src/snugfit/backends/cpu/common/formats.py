"""Element types as kernels' tables give them: the Python side of {integers,plain}.h."""

import math

import numpy as np

from snugfit.backends.cpu.common.quantization import clamp_bounds, per_tensor
from snugfit.backends.cpu.lowering import UnsupportedError
from snugfit.ir.fixed_point import Multiplier
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Parameter
from snugfit.ir.operations import Clamp
from snugfit.ir.operations.base import UNCLAMPED
from snugfit.ir.tensor import DType, Quantization, Tensor

# The order of snugfit_integer_type.
SCALED_TYPES = (DType.INT8, DType.UINT8, DType.INT16, DType.INT32)
_NO_SCALE = (Quantization((0.0,), (0,)), Quantization((1.0,), (0,)))


def is_quantized(tensor: Tensor) -> bool:
    """Whether it has a scale that kernels can apply. For others, see `check_wide_scales`."""
    return tensor.quantization is not None and tensor.dtype in SCALED_TYPES[:-1]


def is_plain(tensor: Tensor) -> bool:
    return tensor.dtype.numpy.kind in "biu" and not is_quantized(tensor)


def check_wide_scales(operator: Operator, clamp: Clamp, *, keeps_unit: bool) -> None:
    """Plain kernels ignore scales. That is right only for arithmetic that `keeps_unit`, as a sum
    does, between tensors that have the same one."""
    numbers = [t for t in (*operator.inputs, operator.output) if t.dtype is not DType.BOOL]
    described = [tensor for tensor in numbers if tensor.quantization]
    scaled = [tensor for tensor in described if tensor.quantization not in _NO_SCALE]
    if not scaled:
        return
    unitless = {clamp.low, clamp.high} <= {-math.inf, 0, math.inf}
    if not (keeps_unit and unitless and all(_has_only_scale_of(scaled[0], t) for t in described)):
        raise UnsupportedError(f"a scale on {scaled[0].describe()}")


def _has_only_scale_of(first: Tensor, tensor: Tensor) -> bool:
    return tensor.quantization == Quantization(per_tensor(first)[:1], (0,))


def are_alike(*tensors: Tensor) -> bool:
    """Whether the same stored value means the same in all of them."""
    return len({(t.dtype, per_tensor(t) if is_quantized(t) else None) for t in tensors}) == 1


def integers(tensor: Tensor, clamp: Clamp = UNCLAMPED) -> Parameter:
    zero = per_tensor(tensor)[1]
    low, high = clamp_bounds(clamp, tensor)
    return {
        "type": SCALED_TYPES.index(tensor.dtype),
        "zero": zero,
        "low": max(low, zero - 2**31),
        "high": min(high, zero + 2**31 - 1),
    }


def factor(multiplier: Multiplier) -> dict[str, Parameter]:
    return {"multiplier": multiplier.value, "shift": multiplier.shift}


def plain(dtype: DType) -> Parameter:
    return {"size": dtype.size, "is_signed": int(dtype.numpy.kind in "if")}


def plain_limits(clamp: Clamp, dtype: DType) -> Parameter:
    """Those of the clamp's bounds that lie within the type."""
    span = np.iinfo(np.uint8 if dtype is DType.BOOL else dtype.numpy)
    limits: dict[str, Parameter] = {"has_low": 0, "has_high": 0}
    for side, bound, applies in (
        ("low", clamp.low, clamp.low > span.min),
        ("high", clamp.high, clamp.high < span.max),
    ):
        if applies:
            stored = math.trunc(min(max(bound, span.min, 1 - 2**63), span.max))
            limits |= {f"has_{side}": 1, side: stored if stored < 2**63 else stored - 2**64}
    return limits


def real_limits(clamp: Clamp) -> dict[str, Parameter]:
    return {"low": float(clamp.low), "high": float(clamp.high)}
