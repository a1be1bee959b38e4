"""The custom operators that end a model with a decision: on boxes, or on keywords."""

from dataclasses import replace

from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.detection_options import DETECTION, detection_options
from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import DType, Tensor


def _detect(args: TfliteArguments) -> None:
    detect = detection_options(args.source, args.node.table.payload().tobytes())
    inputs = tuple(_as_stored(args, tensor) for tensor in args.tensors())
    # As in LiteRT. Converters give them the types of the stub that this operator replaces.
    outputs = tuple(replace(y, dtype=DType.FLOAT32, quantization=None) for y in args.node.outputs)
    args.builder.append(Operator(detect, inputs, outputs, args.source))
    args.give_tensors(*outputs)


def _as_stored(args: TfliteArguments, tensor: Tensor) -> Tensor:
    """The interpreters take no int8 here, so an int8 model's file dequantizes all its scores."""
    for operator in reversed(args.builder.operators):
        if tensor in operator.outputs and operator.operation == op.Convert():
            stored = operator.inputs[0]
            scales = stored.quantization
            if scales and not scales.per_channel and stored.dtype.size <= 2 and not stored.variable:
                return stored if tensor.dtype is DType.FLOAT32 else tensor
    return tensor


def _classify(args: TfliteArguments) -> None:
    """Picks some of the scores, and says which of those reach their thresholds."""
    scores, chosen, thresholds = args.tensor(0), args.tensor(1, rank=1), args.tensor(2, rank=1)
    alike = {tensor.dtype for tensor in args.tensors()} == {DType.INT32}
    args.require(
        alike and chosen.shape == thresholds.shape,
        "needs int32 scores and indices, and an int32 threshold for each index",
    )
    picked = args.emit(op.Gather(0), args.reshape(scores, [scores.count]), chosen)
    sides = (args.relabel(tensor, None) for tensor in (picked, thresholds))
    args.give(op.Elementwise(op.Arithmetic.GREATER_EQUAL), *sides)
    args.give(op.Reshape(), picked)


RULES: Rules = {"BasicClassifier": _classify, DETECTION: _detect}
