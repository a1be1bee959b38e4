"""ADD_N and CUMSUM. Quantized, both add plain int32 steps and scale the sum once."""

from collections.abc import Iterable
from functools import partial, reduce

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.ir import operations as op
from snugfit.ir.approximations import starts_from_stored_zero
from snugfit.ir.rescaling import most_steps, needs_rescaling, scale_of
from snugfit.ir.tensor import DType, Quantization, Tensor

FRACTION_BITS = 19  # that TFLite Micro gives a sum before it scales it
_ADD = op.Elementwise(op.Arithmetic.ADD)


def _add_all(args: TfliteArguments) -> None:
    terms = args.tensors()
    args.require(len(terms) >= 2, "needs at least two inputs")
    first = terms[0]
    for term in terms:
        args.require(
            (term.shape, term.dtype) == (first.shape, first.dtype),
            f"cannot add {term.describe()} to {first.describe()}",
        )
    if not _is_quantized(first):
        args.give(_ADD, _total(args, terms[:-1]), terms[-1])
    elif any(needs_rescaling(term, first) for term in terms):
        args.give(op.Convert(), _total(args, map(args.dequantize, terms)))
    else:
        _give_scaled(args, _total(args, (_steps(args, term) for term in terms)), first, len(terms))


def _total(args: TfliteArguments, terms: Iterable[Tensor]) -> Tensor:
    return reduce(partial(args.emit, _ADD), terms)


def _cumulative_sum(args: TfliteArguments) -> None:
    values, options = args.tensor(0), args.options("CumsumOptions")
    axis = args.axis(args.integers(1, count=1)[0], len(values.shape))
    sums = op.CumulativeSum(axis, bool(options["exclusive"]), bool(options["reverse"]))
    if _is_quantized(values):
        _give_scaled(args, args.emit(sums, _steps(args, values)), values, values.shape[axis])
    else:
        args.give(sums, values)


def _is_quantized(tensor: Tensor) -> bool:
    if tensor.quantization is None or tensor.dtype.size > 2:
        return False
    span = np.iinfo(tensor.dtype.numpy)
    if tensor.quantization.per_channel or not span.min <= tensor.zero <= span.max:
        raise NotUnderstoodError(f"other than one scale and zero point on {tensor.describe()}")
    return True


def _steps(args: TfliteArguments, values: Tensor) -> Tensor:
    return args.add(args.cast(values, DType.INT32), -values.zero)


def _give_scaled(args: TfliteArguments, total: Tensor, source: Tensor, terms: int) -> None:
    """Fractional bits keep the first of the two roundings in scaling from mattering."""
    start = source.zero if starts_from_stored_zero(source, args.output) else 0
    bits = min(FRACTION_BITS, 31 - (terms * most_steps(source) + abs(start)).bit_length())
    if bits < 0:
        raise NotUnderstoodError(f"{terms:,} terms, whose sum may pass 32 bits")
    fine = Quantization((scale_of(source) / 2**bits,), (start << bits,))
    args.give(op.Convert(), args.relabel(args.multiply(total, 2**bits), fine))


RULES: Rules = {"ADD_N": _add_all, "CUMSUM": _cumulative_sum}
