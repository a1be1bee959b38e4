"""Which operators the device takes, and in which scopes they read and write."""

from collections.abc import Sequence
from itertools import accumulate

from snugfit.backends.opencl import textures
from snugfit.backends.opencl.properties import LANES, Properties
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import GLOBAL_SCOPE, DType

MAX_RANK = 4
MAX_ELEMENTS = 1 << 28  # kernels count in 32 bits, with the lanes that fill the last block

# Each has a macro of its name in kernels/binary.cl or kernels/unary.cl.
ARITHMETIC = frozenset(
    op.Arithmetic[name]
    for name in (
        *("ADD", "SUBTRACT", "MULTIPLY", "DIVIDE"),
        *("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "PRELU"),
    )
)
FUNCTIONS = frozenset(
    op.UnaryFunction[name]
    for name in (
        *("IDENTITY", "ABS", "NEGATE", "SQUARE", "SQRT", "RSQRT", "EXP", "LOG"),
        *("TANH", "LOGISTIC", "ELU", "LEAKY_RELU", "HARD_SWISH", "GELU", "GELU_TANH"),
    )
)


def refusals(graph: Graph, properties: Properties) -> dict[Operator, str]:
    refused: dict[Operator, str] = {}
    for operator in graph.operators:
        reason = _kernel_refusal(operator, properties) or _tensor_refusal(operator)
        # Such an operator is free on the host, and so not worth a transfer.
        if not reason and isinstance(operator.operation, op.Reshape):
            producer = graph.producers.get(operator.inputs[0])
            if producer is None or producer in refused:
                reason = "it only reshapes what the host holds"
        if reason:
            refused[operator] = reason
    return refused


def requested_scopes(operator: Operator, properties: Properties) -> Sequence[str]:
    match operator.operation:
        case op.FullyConnected() | op.Reshape():  # they read values under another shape
            textured = 0
        case op.Convolution():
            textured = 1
        case _:
            textured = len(operator.inputs)
    return [
        textures.preferred_scope(tensor, properties) if position < textured else GLOBAL_SCOPE
        for position, tensor in enumerate(operator.inputs)
    ]


def can_write(operator: Operator, scope: str, properties: Properties) -> bool:
    if scope == GLOBAL_SCOPE:
        return True
    if not all(textures.fits(tensor, scope, properties) for tensor in operator.outputs):
        return False
    match operator.operation:
        case op.Reshape():
            return False
        case op.Concatenate(axis=3):  # a pixel is written whole, so it must come from one input
            starts = accumulate(tensor.shape[3] for tensor in operator.inputs[:-1])
            return all(start % LANES == 0 for start in starts)
        case op.DeviceCopy(sides=(_, _)):  # the host packs the pixels, and has no float16
            return properties.element is DType.FLOAT32
    return True


def _kernel_refusal(operator: Operator, properties: Properties) -> str | None:
    match operator.operation:
        case op.Convolution(groups=groups) if groups not in (1, operator.inputs[0].shape[-1]):
            return "its groups are neither one nor depthwise"
        case op.Convolution() | op.FullyConnected():
            constants = [tensor.data for tensor in operator.inputs[1:] if tensor.data is not None]
            if len(constants) < len(operator.inputs) - 1:
                return "its weights are not constant"
            # A bias may vanish beside the weights, but not they beside it: inputs scale them.
            if not all(textures.storable(each, properties) for each in (constants[:1], constants)):
                return f"its weights are out of the range of {properties.storage}"
        case op.Pooling(statistic=op.Statistic.MEAN | op.Statistic.MAX):
            pass
        case op.Reduce(op.Statistic.MEAN | op.Statistic.MAX, (1, 2)) if (
            len(operator.inputs[0].shape) == MAX_RANK
        ):
            pass
        case op.Elementwise(arithmetic) if arithmetic in ARITHMETIC:
            pass
        case op.Unary(function) if function in FUNCTIONS:
            pass
        case op.Pad() | op.Concatenate() | op.Reshape() | op.ResizeNearest() | op.ResizeLinear():
            pass
        case _:
            return "it has no kernel for that"
    return None


def _tensor_refusal(operator: Operator) -> str | None:
    for tensor in operator.inputs + operator.outputs:
        if tensor.dtype is not DType.FLOAT32:
            return f"it takes float32, not {tensor.dtype.value}"
        if tensor.variable:
            return "state stays on the host"
        if len(tensor.shape) > MAX_RANK:
            return f"it takes up to {MAX_RANK} axes"
        if not 0 < tensor.count <= MAX_ELEMENTS:
            return f"it takes tensors of 1 to {MAX_ELEMENTS:,} elements"
    return None
