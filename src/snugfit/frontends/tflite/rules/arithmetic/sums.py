"""ADD_N and CUMSUM. Quantized, both add plain int32 steps and scale the sum once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Arguments
from snugfit.ir import operations as op
from snugfit.ir.tensor import DType, Quantization, Tensor

_FRACTION_BITS = 19  # that TFLite Micro gives a sum before it scales it
_ADD = op.Elementwise(op.Arithmetic.ADD)


def _add_all(args: Arguments) -> None:
    terms = args.tensors()
    args.require(len(terms) >= 2, "needs at least two inputs")
    first = terms[0]
    for term in terms:
        args.require(
            (term.shape, term.dtype) == (first.shape, first.dtype),
            f"cannot add {term.describe()} to {first.describe()}",
        )
    quantized = _is_quantized(first)
    if quantized and any(term.quantization != first.quantization for term in terms):
        raise NotUnderstoodError("inputs quantized unlike each other")
    addends = (_steps(args, term) if quantized else term for term in terms)
    total = next(addends)
    for _ in terms[1 : None if quantized else -1]:
        total = args.step(_ADD, total, next(addends), shape=first.shape)
    if quantized:
        _give_scaled(args, total, first)
    else:
        args.give(_ADD, total, next(addends), shape=first.shape)


def _cumulative_sum(args: Arguments) -> None:
    values, options = args.tensor(0), args.options("CumsumOptions")
    axis = args.axis(args.integers(1, count=1)[0], len(values.shape))
    sums = op.CumulativeSum(axis, bool(options.Exclusive()), bool(options.Reverse()))
    if _is_quantized(values):
        _give_scaled(args, args.step(sums, _steps(args, values), shape=values.shape), values)
    else:
        args.give(sums, values, shape=values.shape)


def _is_quantized(tensor: Tensor) -> bool:
    if tensor.quantization is None or tensor.dtype.size > 2:
        return False
    if tensor.dtype is not DType.INT8:
        raise NotUnderstoodError(f"{tensor.dtype.value} input")
    if tensor.quantization.per_channel or not -128 <= tensor.zero <= 127:
        raise NotUnderstoodError(f"other than one scale and zero point on {tensor.describe()}")
    return True


def _scalar(value: int) -> Tensor:
    return Tensor(str(value), (), DType.INT32, data=np.array(value, np.int32))


def _steps(args: Arguments, values: Tensor) -> Tensor:
    zero = _scalar(-values.zero)
    stored = args.step(op.Cast(), values, shape=values.shape, like=zero)
    return args.step(_ADD, stored, zero, shape=values.shape) if values.zero else stored


def _give_scaled(args: Arguments, total: Tensor, source: Tensor) -> None:
    """TFLite Micro starts each sum from a stored 0, not from real zero, and so do we."""
    assert source.quantization is not None
    unit = _scalar(2**_FRACTION_BITS)
    fine = Quantization(
        (source.quantization.scales[0] / 2**_FRACTION_BITS,), (source.zero << _FRACTION_BITS,)
    )
    multiply = op.Elementwise(op.Arithmetic.MULTIPLY)
    total = args.step(
        multiply, total, unit, shape=total.shape, like=replace(unit, quantization=fine)
    )
    args.give(op.Convert(), total, shape=total.shape)


RULES: dict[str, Callable[[Arguments], None]] = {"ADD_N": _add_all, "CUMSUM": _cumulative_sum}
