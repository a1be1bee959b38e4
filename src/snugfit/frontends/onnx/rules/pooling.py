"""Statistics over sliding windows."""

from snugfit.frontends.onnx.arguments import Arguments, Rule
from snugfit.frontends.onnx.rules.images import Slide, channels_first, channels_last, slides
from snugfit.ir import operations as op
from snugfit.ir.tensor import Tensor


def _pool(
    args: Arguments,
    statistic: op.Statistic,
    values: Tensor,
    sliding: tuple[Slide, Slide],
    zeros: op.Margin,
) -> Tensor:
    (vertical, horizontal), (batch, channels, *_) = sliding, values.shape
    pool = op.Pooling(statistic, vertical.window, horizontal.window, zeros=zeros)
    shape = (batch, vertical.positions, horizontal.positions, channels)
    return channels_first(args, args.step(pool, channels_last(args, values), shape=shape), values)


def _slides(args: Arguments) -> tuple[Slide, Slide]:
    return slides(args, ceiling=args.attributes.flag("ceil_mode"))


def _max_pool(args: Arguments) -> Tensor:
    args.attributes.ignore("storage_order")  # of the indices, which are not supported
    return _pool(args, op.Statistic.MAX, args.stored(0), _slides(args), op.Margin())


def _average_pool(args: Arguments) -> Tensor:
    vertical, horizontal = sliding = _slides(args)
    zeros = op.Margin()
    if args.attributes.flag("count_include_pad"):
        zeros = op.Margin(
            vertical.window.pad, vertical.after, horizontal.window.pad, horizontal.after
        )
    return _pool(args, op.Statistic.MEAN, args.tensor(0), sliding, zeros)


def _lp_pool(args: Arguments) -> Tensor:
    order, sliding = args.attributes.integer("p", 2), _slides(args)
    args.require(order > 0, f"has p {order}")
    vertical, horizontal = (slide.window for slide in sliding)
    # With zeros wherever a window reaches, every mean has as many terms.
    bottom, right = (slide.after + slide.window.stride for slide in sliding)
    zeros = op.Margin(vertical.pad, bottom, horizontal.pad, right)
    powers = args.power(args.unary(op.UnaryFunction.ABS, args.tensor(0)), order)
    mean = _pool(args, op.Statistic.MEAN, powers, sliding, zeros)
    return args.power(args.multiply(mean, vertical.size * horizontal.size), 1 / order)


def _global_pool(args: Arguments, statistic: op.Statistic) -> Tensor:
    values = args.tensor(0)
    return args.reduce(statistic, values, range(2, len(values.shape)))


RULES: dict[str, Rule] = {
    "AveragePool": _average_pool,
    "GlobalAveragePool": lambda args: _global_pool(args, op.Statistic.MEAN),
    "GlobalMaxPool": lambda args: _global_pool(args, op.Statistic.MAX),
    "LpPool": _lp_pool,
    "MaxPool": _max_pool,
}
