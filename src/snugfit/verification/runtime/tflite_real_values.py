"""What a quantized TFLite model means: the same operators, on the real values, in float32.

Integer kernels that ignore a scale or overflow are shared by TFLite Micro and LiteRT, so neither
shows up the other. Their float kernels know nothing of scales.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from ai_edge_litert.schema_py_generated import BuiltinOperator as Code
from ai_edge_litert.schema_py_generated import TensorType as Type

from .tflite_cutting import CutModel, Run
from .tflite_editing import code_of, listed, operator_code, store

NARROW = {Type.INT8: np.int8, Type.UINT8: np.uint8, Type.INT16: np.int16}
PACKED_BITS = {Type.INT4: 4, Type.INT2: 2}
WIDE = {Type.INT32: np.int32, Type.INT64: np.int64}
# Operators that heed the scale of every integer.
SCALING = (Code.QUANTIZE, Code.DEQUANTIZE, Code.UNIDIRECTIONAL_SEQUENCE_LSTM)
# Where an operator has its bias, and the two inputs whose scales multiply to that of the bias.
BIASED = {
    Code.CONV_2D: (2, 0, 1),
    Code.DEPTHWISE_CONV_2D: (2, 0, 1),
    Code.FULLY_CONNECTED: (2, 0, 1),
    Code.TRANSPOSE_CONV: (3, 2, 1),
    Code.SVDF: (3, 4, 2),
}


@dataclass(frozen=True)
class Quantizer:
    """Scales and zero points broadcast against the tensor."""

    dtype: Any
    scales: Any
    zero_points: Any

    def real(self, stored: Any) -> Any:
        return np.asarray((stored.astype(float) - self.zero_points) * self.scales, np.float32)

    def stored(self, real: Any) -> Any:
        limits = np.iinfo(self.dtype)
        steps = np.rint(real.astype(float) / self.scales) + self.zero_points
        # A function gives its lowest value outside its domain.
        return np.asarray(np.fmax(steps, limits.min).clip(max=limits.max), self.dtype)


class RealModel(CutModel):
    """Takes and gives values as the file stores them, and holds them as float32."""

    def __init__(self, **request: Any) -> None:
        super().__init__(**request)
        model = self.model
        model.operatorCodes.append(operator_code(Code.CAST))
        for tensor in (each for graph in model.subgraphs for each in graph.tensors or ()):
            if tensor.type in PACKED_BITS:
                _unpack(model, tensor)
        encodings = [_encodings(model, graph) for graph in model.subgraphs]
        for graph, encoded in zip(model.subgraphs, encodings, strict=True):
            for index, encoding in encoded.items():
                _make_float(model, graph.tensors[index], encoding)
            for operator in graph.operators or ():
                if code_of(model, operator) == Code.QUANTIZE and operator.outputs[0] in encoded:
                    _round_constant(model, graph, operator, encoded[operator.outputs[0]])
                if code_of(model, operator) in (Code.QUANTIZE, Code.DEQUANTIZE):
                    operator.opcodeIndex = len(model.operatorCodes) - 1
        self._encodings = encodings[0]
        self._features: dict[int, tuple[int, Any, int]] = {}
        for operator in self.graph.operators:
            if code_of(model, operator) == Code.SVDF and operator.inputs[4] in self._encodings:
                self._cut_at_features(operator)

    def feed(self, values: Run) -> Run:
        real = {n: self._encodings[n].real(x) for n, x in values.items() if n in self._encodings}
        for index, (source, weights, state) in self._features.items():
            encoding = self._encodings[state]
            exact = encoding.stored(real[source].reshape(-1, weights.shape[1]) @ weights.T)
            newest = values[state].reshape(*exact.shape, -1)[..., -1]
            near = np.abs(newest.astype(int) - exact) <= 1
            real[index] = encoding.real(np.where(near, newest, exact))
        return super().feed({**values, **real})

    def reply(self, results: Run) -> tuple[Run, list[Any]]:
        encoded = self._encodings.keys() & results.keys()
        stored = {index: self._encodings[index].stored(results[index]) for index in encoded}
        return super().reply({**results, **stored})

    def _cut_at_features(self, svdf: Any) -> None:
        """An SVDF rounds its features into its state. It is given ours, if they are a rounding."""
        source, weights, *others = listed(svdf.inputs)
        tensors = self.graph.tensors
        filters, _ = shape = listed(tensors[weights].shape)
        matrix = self.model.buffers[tensors[weights].buffer].data.view(np.float32).reshape(shape)
        features, identity = copy(tensors[source]), copy(tensors[weights])
        features.shape, identity.shape = [features.shape[0], filters], [filters, filters]
        store(self.model, identity, np.eye(filters, dtype=np.float32))
        self._features[len(tensors)] = (source, matrix, others[-1])
        self.graph.inputs.append(len(tensors))
        svdf.inputs = [len(tensors), len(tensors) + 1, *others]
        tensors += (features, identity)


def _encodings(model: Any, graph: Any) -> dict[int, Quantizer]:
    tensors = graph.tensors or ()
    encodings = {
        index: _encoding(tensor)
        for index, tensor in enumerate(tensors)
        if tensor.type in NARROW and _has_scale(tensor)
    }
    for operator in graph.operators or ():
        encodings |= _by_use(code_of(model, operator), operator, tensors, encodings)
    return encodings


def _by_use(
    code: int, operator: Any, tensors: Any, known: dict[int, Quantizer]
) -> Iterator[tuple[int, Quantizer]]:
    """The encodings that a tensor does not tell by itself."""
    inputs = listed(operator.inputs)
    operands = (index for index in (*inputs, *listed(operator.outputs)) if index >= 0)
    scaled = {index: _encoding(tensors[index]) for index in operands if _has_scale(tensors[index])}
    # Wide integers that share their scale are plain numbers, which float32 could not hold.
    wide = [each for each in scaled.values() if each.dtype in WIDE.values()]
    scales = {(*each.scales.flat, *each.zero_points.flat) for each in wide}
    if code in SCALING or len(scales) > 1:
        yield from scaled.items()
    if code in BIASED and max(BIASED[code]) < len(inputs):
        bias, values, weights = (inputs[position] for position in BIASED[code])
        if bias >= 0 and values in known and weights in known:
            product = known[values].scales.ravel() * known[weights].scales.ravel()
            yield bias, Quantizer(WIDE[tensors[bias].type], product, 0)


def _has_scale(tensor: Any) -> bool:
    integer = tensor.type in NARROW | WIDE
    return integer and tensor.quantization is not None and any(listed(tensor.quantization.scale))


def _encoding(tensor: Any) -> Quantizer:
    quantization, rank = tensor.quantization, len(listed(tensor.shape))
    axis = min(quantization.quantizedDimension, rank - 1)
    shape = [-1 if each == axis else 1 for each in range(rank)]
    scales, zero_points = (
        np.reshape(vector, shape if len(vector) > 1 else ())
        for vector in (listed(quantization.scale), listed(quantization.zeroPoint) or [0])
    )
    return Quantizer((NARROW | WIDE)[tensor.type], scales, zero_points)


def _unpack(model: Any, tensor: Any) -> None:
    """To int8. A byte's first value is in its lowest bits."""
    bits, data = PACKED_BITS[tensor.type], model.buffers[tensor.buffer].data
    planes = np.unpackbits(data, bitorder="little").reshape(-1, bits)
    worths = 2 ** np.arange(bits) * np.where(np.arange(bits) == bits - 1, -1, 1)
    tensor.type = Type.INT8
    store(model, tensor, (planes @ worths).astype(np.int8))


def _make_float(model: Any, tensor: Any, encoding: Quantizer) -> None:
    data, shape = model.buffers[tensor.buffer].data, listed(tensor.shape)
    tensor.type, tensor.quantization = Type.FLOAT32, None
    if data is None or not len(data) or tensor.isVariable:
        store(model, tensor, None)
    else:
        stored = np.frombuffer(data, encoding.dtype, int(np.prod(shape))).reshape(shape)
        store(model, tensor, encoding.real(stored))


def _round_constant(model: Any, graph: Any, quantize: Any, encoding: Quantizer) -> None:
    """Snugfit folds such an operator, so no cut after it would round its result."""
    source = copy(graph.tensors[quantize.inputs[0]])
    data = model.buffers[source.buffer].data
    if data is not None and len(data):
        values = np.frombuffer(data, np.float32).reshape(listed(source.shape))
        store(model, source, encoding.real(encoding.stored(values)))
        quantize.inputs = [len(graph.tensors)]
        graph.tensors.append(source)
