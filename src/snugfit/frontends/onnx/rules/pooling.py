"""Statistics over sliding windows."""

from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.rules.images import channels_first, channels_last, fitted, windows
from snugfit.ir import operations as op
from snugfit.ir.tensor import Tensor


def _pool(args: OnnxArguments, statistic: op.Statistic, values: Tensor, zeros: op.Margin) -> Tensor:
    vertical, horizontal = fitted(args, windows(args), args.attributes.flag("ceil_mode"))
    pool = op.Pooling(statistic, vertical, horizontal, zeros=zeros)
    return channels_first(args, args.emit(pool, channels_last(args, values)), values)


def _padding(vertical: op.Window, horizontal: op.Window) -> op.Margin:
    return op.Margin(vertical.pad, vertical.pad_after, horizontal.pad, horizontal.pad_after)


def _max_pool(args: OnnxArguments) -> Tensor:
    args.attributes.ignore("storage_order")  # of the indices, which are not supported
    return _pool(args, op.Statistic.MAX, args.stored(0), op.Margin())


def _average_pool(args: OnnxArguments) -> Tensor:
    zeros = _padding(*windows(args)) if args.attributes.flag("count_include_pad") else op.Margin()
    return _pool(args, op.Statistic.MEAN, args.tensor(0), zeros)


def _lp_pool(args: OnnxArguments) -> Tensor:
    order, (vertical, horizontal) = args.attributes.integer("p", 2), windows(args)
    args.require(order > 0, f"has p {order}")
    # With zeros wherever a window reaches, every mean has as many terms.
    zeros = _padding(*(window.padded(0, window.stride) for window in (vertical, horizontal)))
    powers = args.power(args.unary(op.UnaryFunction.ABS, args.tensor(0)), order)
    mean = _pool(args, op.Statistic.MEAN, powers, zeros)
    return args.power(args.multiply(mean, vertical.size * horizontal.size), 1 / order)


def _global_pool(args: OnnxArguments, statistic: op.Statistic) -> Tensor:
    values = args.tensor(0)
    return args.reduce(statistic, values, range(2, len(values.shape)))


RULES: dict[str, Rule] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": lambda args: _global_pool(args, op.Statistic.MEAN),
    "GlobalMaxPool": lambda args: _global_pool(args, op.Statistic.MAX),
    "LpPool": _lp_pool,
    "MaxPool": _max_pool,
}
