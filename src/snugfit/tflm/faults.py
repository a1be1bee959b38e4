"""Where TFLite Micro does not compute what an operator of a file means.

Snugfit computes what the file means, so on some inputs its results differ there by more than
rounding. An operator is listed only if its own types, scales and options bring the fault out.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.tflite.reader import Origin
from snugfit.frontends.tflite.rules import movement
from snugfit.frontends.tflite.rules.arithmetic.sums import FRACTION_BITS
from snugfit.ir import approximations
from snugfit.ir import operations as op
from snugfit.ir.functions import PREDICATES
from snugfit.ir.graph import Operator, Source
from snugfit.ir.rescaling import most_steps, needs_rescaling, scale_of
from snugfit.ir.tensor import DType, Tensor
from snugfit.tflm.overflow import overflows

_CONVOLUTIONS = ("CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV")
_COMPARISONS = {comparison.name: comparison for comparison in PREDICATES}
_ON_STORED_VALUES = {
    *("RELU6", "MAXIMUM", "MINIMUM", "SELECT", "SELECT_V2"),
    *("AVERAGE_POOL_2D", "MAX_POOL_2D", "REDUCE_MAX", "REDUCE_MIN"),
    *movement.RULES,
} - {"SHAPE", "RANK", "ZEROS_LIKE"}
_FIXED_POINT = ("LOGISTIC", "TANH", "HARD_SWISH", "DIV")
# The positions of the inputs concerned.
_WITH_WEIGHTS = {**dict.fromkeys((*_CONVOLUTIONS, "FULLY_CONNECTED"), (1,)), "SVDF": (1, 2)}
_WITH_ONE_SCALE = {"BATCH_MATMUL": (1,), "DEQUANTIZE": (0,), "SVDF": (1, 2)}
_WITH_WIDE_BIAS = {"DEPTHWISE_CONV_2D": (0, 2), "TRANSPOSE_CONV": (2, 3)}  # image and bias
_WITHOUT_ACTIVATION = {"ADD": DType.INT32, "SVDF": DType.INT8}


@dataclass(frozen=True)
class _Use:
    """One of the file's operators, and those that it became: none, if it was folded."""

    type: str
    inputs: tuple[Tensor | None, ...]
    outputs: tuple[Tensor, ...]
    made: tuple[Operator, ...] = ()

    def input(self, position: int) -> Tensor:
        tensor = self.inputs[position]
        assert tensor is not None
        return tensor

    @property
    def present(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if tensor]

    @property
    def output(self) -> Tensor:
        return self.outputs[0]

    @property
    def is_int8(self) -> bool:
        return all(t.dtype is DType.INT8 and scale_of(t) for t in (self.input(0), self.output))


def tflm_faults(model: ImportedModel) -> dict[Source, str]:
    """For each operator concerned, a clause that completes "TFLite Micro ..."."""
    made: defaultdict[Origin, list[Operator]] = defaultdict(list)
    for operator in model.graph.walk():
        if isinstance(operator.origin, Origin):
            made[operator.origin].append(operator)
    uses = [
        (each.node.source, _Use(each.node.source.type, each.inputs, each.outputs, tuple(operators)))
        for each, operators in made.items()
    ]
    left = {source for source, _ in uses}
    uses += (
        (node.source, _Use(node.source.type, node.inputs, node.outputs))
        for node in (model.as_filed.operators if model.as_filed else ())
        if node.source not in left
    )
    faults = {}
    for source, use in uses:
        known = not any(isinstance(each.operation, op.Opaque | op.Custom) for each in use.made)
        if known and (clauses := [clause for check in _CHECKS for clause in check(use)]):
            faults[source] = " and ".join(dict.fromkeys(clauses))
    return faults


def _weights(use: _Use) -> Iterator[str]:
    for position in _WITH_WEIGHTS.get(use.type, ()):
        weights = use.input(position)
        if weights.dtype is DType.INT8 and (scales := weights.quantization):
            heeded = use.type == "FULLY_CONNECTED" and not scales.per_channel
            if any(scales.zero_points) and not heeded:
                yield "ignores the weights' zero point"
    if use.type in _WITH_WIDE_BIAS:
        image, bias = _WITH_WIDE_BIAS[use.type]
        narrow = any(tensor and tensor.dtype is DType.INT32 for tensor in use.inputs[bias:][:1])
        if use.input(image).dtype is DType.INT16 and narrow:
            yield "reads the int32 bias as int64"
    for position in _WITH_ONE_SCALE.get(use.type, ()):
        if (scales := use.input(position).quantization) and scales.per_channel:
            yield "takes the first channel's scale for all"
    weighted = any(scale_of(tensor) and tensor.data is not None for tensor in use.present)
    if weighted and any(tensor.dtype is DType.FLOAT32 for tensor in use.present):
        yield "reads the int8 weights as float32"


def _states(use: _Use) -> Iterator[str]:
    if use.type == "SVDF" and use.input(4).zero:
        yield "wraps a state that passes its range"
    if use.type == "UNIDIRECTIONAL_SEQUENCE_LSTM":
        scale = scale_of(use.input(19))
        if scale and not approximations.is_near_power_of_two(scale):
            yield "takes the cell state's scale for a power of two"


def _moves(use: _Use) -> Iterator[str]:
    if use.type in _ON_STORED_VALUES and any(
        values.dtype is output.dtype and needs_rescaling(values, output)
        for values in use.present
        for output in use.outputs
    ):
        yield "does not rescale to the output's scale and zero point"
    if use.type in ("ZEROS_LIKE", "SCATTER_ND") and use.output.zero:
        yield "fills with a stored 0, not with real zero"
    pads = use.type == "SPACE_TO_BATCH_ND" and use.output.count > use.input(0).count
    if pads and use.output.zero:
        yield "pads with a value that it never sets"
    if use.type == "CONCATENATION" and any(x.operation == op.UpdateSlice() for x in use.made):
        yield "cannot resize the slices around a list's write"
    for each in use.made:
        exact = isinstance(each.operation, op.ResizeLinear) and not each.operation.rounds_stride
        if exact and each.output.dtype in (DType.INT8, DType.INT16):
            yield "rounds the step between positions, which then drift"


def _comparison(use: _Use) -> Iterator[str]:
    if use.type == "GREATER" and use.input(0).dtype is DType.INT16:
        yield "always gives false for int16"
    if use.type in _COMPARISONS and use.input(0).dtype.size == 1:
        sides = use.present[:2]
        runs = all(0 < scale_of(side) < 1 for side in sides)
        if runs and not approximations.compares_in_256ths(_COMPARISONS[use.type], *sides):
            yield "compares only in steps of 1/256"


def _sums(use: _Use) -> Iterator[str]:
    if use.type not in ("ADD_N", "CUMSUM") or not use.is_int8:
        return
    values = use.input(0)
    if values.zero and not approximations.starts_from_stored_zero(values, use.output):
        yield "starts each sum from a stored 0, not from real zero"
    scans = [each.operation for each in use.made if isinstance(each.operation, op.CumulativeSum)]
    terms = values.shape[scans[0].axis] if scans else len(use.inputs)
    if terms * most_steps(values) + abs(values.zero) >= 2 ** (31 - FRACTION_BITS):
        yield "wraps a sum that passes 4,096 steps"


def _activation(use: _Use) -> Iterator[str]:
    if not use.made or use.type not in _WITHOUT_ACTIVATION:
        return
    operation, output = use.made[-1].operation, use.output
    if output.dtype is _WITHOUT_ACTIVATION[use.type]:
        assert isinstance(operation, op.Elementwise | op.Svdf)
        ends, step = np.iinfo(output.dtype.numpy), scale_of(output) or 1
        low, high = (x / step + output.zero for x in (operation.clamp.low, operation.clamp.high))
        if low >= ends.min + 0.5 or high <= ends.max - 0.5:
            yield "ignores the fused activation"


def _int8_functions(use: _Use) -> Iterator[str]:
    if use.type not in _FIXED_POINT or not use.is_int8:
        return
    scale, output_scale = scale_of(use.input(0)), scale_of(use.output)
    if use.type == "DIV":
        divisor = use.input(1)
        unit = scale_of(divisor) * output_scale
        if unit and scale / unit < 2 ** (most_steps(divisor).bit_length() - 2):
            yield "shifts small quotients by more than 31 bits"
    elif use.type == "HARD_SWISH":
        if scale < output_scale / 2**9:
            yield "shifts its results by more than 15 bits"
    elif not approximations.suits_fixed_sigmoid(op.UnaryFunction[use.type], scale, use.output):
        yield "assumes a finer input scale or another output quantization"


def _softmax(use: _Use) -> Iterator[str]:
    if use.type not in ("SOFTMAX", "LOG_SOFTMAX") or not scale_of(values := use.input(0)):
        return
    depth = values.shape[-1]
    if values.dtype is DType.INT16 and depth > 512:
        yield "counts no exponential as less than exp(-10), which swells a long sum"
    if values.dtype is DType.INT8 and depth >= (8192 if use.type == "SOFTMAX" else 4096):
        yield "wraps a long sum of exponentials"
    if any(map(is_too_fine, use.made)):
        yield "aborts on so fine an input scale, which untrained weights often give"


def is_too_fine(operator: Operator) -> bool:
    """Whether it is a softmax whose input scale makes TFLite Micro abort."""
    if not isinstance(softmax := operator.operation, op.Softmax):
        return False
    values = operator.inputs[0]
    return values.dtype is DType.INT8 and softmax.beta * scale_of(values) <= 2**-26


def _detections(use: _Use) -> Iterator[str]:
    operations = (each.operation for each in use.made)
    if any(isinstance(each, op.DetectBoxes) and each.listings > 1 for each in operations):
        yield "writes a box's further classes in the wrong places, and past the outputs' ends"


def _overflow(use: _Use) -> Iterator[str]:
    if any(map(overflows, use.made)):
        yield "overflows 32 bits on large inputs"


_CHECKS: tuple[Callable[[_Use], Iterator[str]], ...] = (
    _weights,
    _states,
    _moves,
    _comparison,
    _sums,
    _activation,
    _int8_functions,
    _softmax,
    _detections,
    _overflow,
)
