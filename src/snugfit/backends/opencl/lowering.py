"""Operators as dispatches. The order of each kernel's vectors is that of its file in kernels/."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from snugfit.backends.opencl import textures, weights
from snugfit.backends.opencl.dispatches import (
    Binding,
    Dispatch,
    HostTransfer,
    KernelVariant,
    Vector,
)
from snugfit.backends.opencl.properties import Properties
from snugfit.ir import operations as op
from snugfit.ir.approximations import resize_scale
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand
from snugfit.ir.graph import Operator
from snugfit.ir.tensor import GLOBAL_SCOPE, Array, Shape, Tensor

_ORIGIN = (0, 0, 0, 0)
_POINT = op.Window(1)


class DispatchBuilder:
    """Gathers one operator's `operands` as its dispatches come to need them."""

    def __init__(
        self, operator: Operator, buffers: Mapping[Tensor, Buffer], properties: Properties
    ) -> None:
        self.operands: list[Operand] = []
        self._operator = operator
        self._buffers = buffers
        self._properties = properties
        self._bindings: dict[Tensor, Binding] = {}

    def transfer(self, sides: tuple[str, str], device: str) -> HostTransfer:
        (source,), result = self._operator.inputs, self._operator.output
        bindings = self._bind(source), self._bind(result)
        self.operands = [replace(o, device=d) for o, d in zip(self.operands, sides, strict=True)]
        return HostTransfer(bindings[sides.index(device)], result.shape)

    def dispatches(self) -> tuple[Dispatch, ...]:
        if isinstance(operation := self._operator.operation, op.Concatenate):
            return self._concatenation(operation.axis)
        return (self._dispatch_for(operation),)

    def _dispatch_for(self, operation: op.Operation) -> Dispatch:
        inputs, result = self._operator.inputs, _four_axes(self._operator.output.shape)
        first = _four_axes(inputs[0].shape)
        match operation:
            case op.Convolution():
                return self._convolution(operation, first, result)
            case op.FullyConnected(clamp):
                pixels = (*result[:3], inputs[1].shape[-1])
                return self._convolution(op.Convolution(_POINT, _POINT, 1, clamp), pixels, result)
            case op.Pooling():
                return self._pool(operation, first, result)
            case op.Reduce(statistic, propagates_nan=propagates):
                whole = op.Pooling(statistic, op.Window(first[1]), op.Window(first[2]))
                return self._pool(whole, first, (first[0], 1, 1, first[3]), propagates)
            case op.Elementwise(arithmetic, clamp, propagates):
                vectors = first, _four_axes(inputs[1].shape), result, _bounds(clamp)
                return self._dispatch(
                    "binary", inputs, result, vectors, _formula(arithmetic, propagates)
                )
            case op.Unary(function, alpha, clamp):
                numbers = (*_bounds(clamp), float(alpha))
                return self._dispatch("unary", inputs, result, (result, numbers), function.name)
            case op.ResizeNearest() | op.ResizeLinear():
                return self._resize(operation, first, result)
            case op.Pad(before, value):
                shift = _four_axes(before, 0)
                return self._move(inputs[0], first, result, _ORIGIN, result, shift, value or 0)
            case op.Reshape() | op.DeviceCopy():
                return self._move(inputs[0], result, result, _ORIGIN, result, _ORIGIN)
        raise AssertionError(f"the device took {self._operator.source}, but has no kernel for it")

    def _convolution(self, layer: op.Convolution, first: Shape, result: Shape) -> Dispatch:
        image, filters, bias = self._operator.inputs
        assert filters.data is not None
        assert bias.data is not None
        vectors = first, result, _window(layer.vertical), _window(layer.horizontal)
        dense = layer.groups == 1
        name = "convolution" if dense else "depthwise"
        dispatch = self._dispatch(name, [image], result, (*vectors, _bounds(layer.clamp)))
        packed = (weights.convolution if dense else weights.depthwise)(filters.data, bias.data)
        return replace(dispatch, bindings=(*dispatch.bindings, self._bind_weights(packed)))

    def _pool(
        self, pool: op.Pooling, first: Shape, result: Shape, propagates_nan: bool = False
    ) -> Dispatch:
        zeros = pool.zeros
        counted = -zeros.top, first[1] + zeros.bottom, -zeros.left, first[2] + zeros.right
        windows = _window(pool.vertical), _window(pool.horizontal)
        vectors = first, result, *windows, counted, _bounds(pool.clamp)
        formula = _formula(pool.statistic, propagates_nan)
        return self._dispatch("pool", self._operator.inputs, result, vectors, formula)

    def _resize(
        self, resize: op.ResizeNearest | op.ResizeLinear, first: Shape, result: Shape
    ) -> Dispatch:
        sampling = (
            *(resize_scale(resize, first[axis], result[axis]) for axis in (1, 2)),
            0.5 * resize.half_pixel_centers,
            float(resize.align_corners),
        )
        formula = "NEAREST" if isinstance(resize, op.ResizeNearest) else "LINEAR"
        inputs = self._operator.inputs
        return self._dispatch("resize", inputs, result, (first, result, sampling), formula)

    def _concatenation(self, axis: int) -> tuple[Dispatch, ...]:
        inputs, shape = self._operator.inputs, self._operator.output.shape
        starts = accumulate((tensor.shape[axis] for tensor in inputs), initial=0)
        dispatches = []
        for tensor, start in zip(inputs, starts, strict=False):
            part = _four_axes(tensor.shape)
            corner = _four_axes(tuple(start * (at == axis) for at in range(len(shape))), 0)
            dispatches.append(self._move(tensor, part, _four_axes(shape), corner, part, corner))
        return tuple(dispatches)

    def _move(
        self,
        source: Tensor,
        first: Shape,
        result: Shape,
        corner: Shape,
        box: Shape,
        shift: Shape,
        fill: float = 0,
    ) -> Dispatch:
        vectors = first, result, corner, box, shift, (float(fill),)
        return self._dispatch("move", [source], box, vectors)

    def _dispatch(
        self,
        kernel: str,
        inputs: Sequence[Tensor],
        written: Shape,
        vectors: tuple[Vector, ...],
        formula: str | None = None,
    ) -> Dispatch:
        bindings = tuple(map(self._bind, (*inputs, self._operator.output)))
        variant = KernelVariant(kernel, tuple(binding.scope for binding in bindings), formula)
        pixels = math.prod(written[:3]) * textures.blocks(written[3])
        return Dispatch(variant, bindings, vectors, pixels)

    def _bind(self, tensor: Tensor) -> Binding:
        if tensor not in self._bindings:
            buffer, image = self._buffers[tensor], None
            if tensor.scope != GLOBAL_SCOPE:
                image = textures.image_of(tensor.shape, tensor.scope, self._properties)
                if tensor.data is not None:
                    data = textures.texture_bytes(tensor.data, tensor.scope, self._properties)
                    buffer = replace(buffer, data=data)
            self._bindings[tensor] = Binding(len(self.operands), tensor.scope, image)
            if tensor in self._operator.outputs:
                self.operands.append(Operand("output", buffer, Access.WRITE))
            else:
                self.operands.append(Operand("input", buffer, Access.READ))
        return self._bindings[tensor]

    def _bind_weights(self, values: Array) -> Binding:
        data = values.astype(self._properties.storage).tobytes()
        name = f"{self._operator.source.name}:weights"
        buffer = Buffer(name, len(data), self._properties.pixel_size, BufferKind.CONSTANT, data)
        self.operands.append(Operand("weights", buffer, Access.READ))
        return Binding(len(self.operands) - 1, GLOBAL_SCOPE)


def _formula(kind: op.Arithmetic | op.Statistic, propagates_nan: bool) -> str:
    extreme = kind in (op.Arithmetic.MAXIMUM, op.Arithmetic.MINIMUM, op.Statistic.MAX)
    return f"{kind.name}_OR_NAN" if extreme and propagates_nan else kind.name


def _four_axes(shape: Shape, leading: int = 1) -> Shape:
    return (leading,) * (4 - len(shape)) + tuple(shape)


def _window(window: op.Window) -> Vector:
    return window.size, window.stride, window.dilation, window.pad


def _bounds(clamp: op.Clamp) -> tuple[float, float]:
    return float(clamp.low), float(clamp.high)
