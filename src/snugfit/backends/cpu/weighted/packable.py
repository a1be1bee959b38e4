"""The layers whose weights a tuned kernel can lay out in its own order, seen as convolutions."""

import math
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.geometry import FilterAxis, Matrices, Windows
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.tensor import Array, DType

MAX_TAPS, MAX_ANY_TAPS = 49, 128  # SNUGFIT_MAX_TAPS and SNUGFIT_MAX_ANY_TAPS


@dataclass(frozen=True, kw_only=True, eq=False)
class PackableLayer(Windows):
    """A product with a matrix is a filter of one tap."""

    original: WeightedLayer
    weights: Array  # [output channel, row, column, depth]
    biases: Array

    @property
    def axes(self) -> tuple[FilterAxis, FilterAxis]:
        return self.vertical, self.horizontal

    @property
    def channels(self) -> int:
        return len(self.weights)

    @property
    def pitch(self) -> int:
        """Elements from one output pixel to the next. A kernel must leave those between alone."""
        return self.spacing or self.channels

    @property
    def filters(self) -> int:
        """Output channels of one group."""
        return self.channels // self.groups

    @property
    def depth(self) -> int:
        """Input channels of one group."""
        return int(self.weights.shape[3])

    @property
    def taps(self) -> int:
        return self.vertical.size * self.horizontal.size

    @property
    def is_pointwise(self) -> bool:
        """Whether each output pixel depends on just one input pixel, and none on padding."""
        return all((x.size, x.pad, x.inner) == (1, 0, range(x.outputs)) for x in self.axes)

    @property
    def is_matrix_product(self) -> bool:
        """Whether the pixels are adjacent vectors, in and out, and each gives one."""
        each = all(axis.inputs == axis.outputs for axis in self.axes)
        return each and self.is_pointwise and self.groups == 1 and self.pitch == self.channels

    @property
    def is_one_pixel(self) -> bool:
        """Whether each image is a single vector, in and out."""
        return self.is_matrix_product and all(axis.outputs == 1 for axis in self.axes)

    @property
    def is_unsigned(self) -> bool:
        return self.original.values.dtype is DType.UINT8

    @property
    def is_asymmetric(self) -> bool:
        """Of a layer of bytes, as asymmetric.h defines it."""
        dtypes = self.original.values.dtype, self.original.result.dtype
        return DType.UINT8 in dtypes or self.weights.dtype == np.int16

    @property
    def variant(self) -> str:
        """In the names of the kernels that take such a layer, unless they are depthwise."""
        return "asymmetric" if self.is_asymmetric else "int8"

    def is_depthwise(self, block: int, most_taps: int = MAX_TAPS) -> bool:
        """Whether a table of taps serves the layer, in blocks of so many channels."""
        return self.depth == 1 and self.groups >= block and self.taps <= most_taps

    def candidate(
        self,
        lowering: Lowering,
        kernel: Kernel,
        tables: dict[str, Array],
        scratch: int = 0,
        *,
        passes_per_pixel: float = 1,
        passes_per_call: float = 0,
    ) -> Candidate:
        """For a kernel whose operands are the input, the tables, any scratch, and the output.

        The passes are over the tables. A window is read about once for each four channels.
        """
        pixels, rereads = self.vertical.outputs * self.horizontal.outputs, -(-self.filters // 4)
        passes = pixels * self.taps / (self.vertical.inputs * self.horizontal.inputs)
        operands = [
            replace(table, passes=pixels * passes_per_pixel, passes_per_call=passes_per_call)
            for table in starmap(lowering.constant, tables.items())
        ]
        if scratch:
            patches = lowering.scratch("patches", scratch)
            operands.append(replace(patches, passes=pixels * (1 + rereads) / 2))
        else:
            passes *= rereads
        return slide_windows(lowering, self, kernel, operands, input_passes=passes)


def packable(layer: WeightedLayer) -> PackableLayer | None:
    """A layer of bytes whose sums fit int32. Its weights lose their zero points, and are then int8
    if that holds them, and otherwise int16."""
    scaling = layer.requantization
    of_bytes = layer.values.dtype.size == layer.result.dtype.size == 1
    if not (scaling and of_bytes and (packed := as_convolution(layer)) and sums_fit(layer)):
        return None
    if layer.rounds_once and scaling.shifts.max() >= 0:
        return None
    centred = packed.weights - scaling.weight_zero_points.astype(np.int16)[:, None, None, None]
    narrow = centred.astype(np.int8)
    return replace(packed, weights=narrow if np.array_equal(narrow, centred) else centred)


def sums_fit(layer: WeightedLayer, limit: int = 2**31) -> bool:
    """Whether an integer layer's sums stay below the limit, even after any shift to the left."""
    biases = layer.bias.data if layer.bias else np.zeros(1)
    if biases is None or layer.requantization is None:
        return False
    sums = layer.most_products + np.abs(biases.ravel().astype(float))
    return bool((sums * 2.0 ** layer.requantization.shifts.clip(0)).max() < limit)


def as_convolution(layer: WeightedLayer) -> PackableLayer | None:
    """A layer of any type whose weights and biases are constant. The weights stay as stored."""
    biases = layer.bias.data if layer.bias else np.zeros(layer.channels, layer.bias_type.numpy)
    if layer.weights.data is None or biases is None or not (windows := _windows(layer)):
        return None
    weights = layer.weights.data.reshape(layer.weights.shape)
    if isinstance(layer.geometry, Matrices):
        weights = np.moveaxis(weights, layer.channel_axis, 0).reshape(layer.channels, 1, 1, -1)
    return PackableLayer(**vars(windows), original=layer, weights=weights, biases=biases.ravel())


def _windows(layer: WeightedLayer) -> Windows | None:
    match layer.geometry:
        case Windows() as windows if not windows.vertical.is_transposed:
            return windows
        case Matrices(transpose_left=False) if math.prod(layer.weights.shape[:-2]) == 1:
            vectors = layer.result.count // layer.channels
            height = layer.result.height if vectors % layer.result.height == 0 else 1
            down, across = (FilterAxis(1, inputs=n, outputs=n) for n in (height, vectors // height))
            return Windows(1, down, across)
    return None
