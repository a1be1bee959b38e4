"""Tells users what about a layer keeps it from the tuned kernels."""

from snugfit.backends.cpu.weighted.geometry import Matrices, Windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import as_convolution
from snugfit.ir.tensor import DType


def why_general(layer: WeightedLayer) -> str:
    """For a layer that only the general kernels take."""
    values, weights, result = (t.dtype for t in (layer.values, layer.weights, layer.result))
    scaling, geometry = layer.requantization, layer.geometry
    if values.size != result.size:
        return f"it turns {values.value} into {result.value}"
    if layer.bias and layer.bias.data is None:
        return "its biases are computed at run time"
    if isinstance(geometry, Matrices) and not as_convolution(layer):
        if DType.UINT8 in (values, weights, result) or values is not weights:
            return f"it multiplies matrices of {values.value} and {weights.value}"
        if scaling and not scaling.uniform:
            return "its columns have different scales"
        if values is DType.INT16 and layer.bias:
            return "its weights are computed at run time"
    elif layer.weights.data is None:
        return "its weights are computed at run time"
    if isinstance(geometry, Windows) and geometry.vertical.is_transposed:
        return "its strides or its sums are too large"
    return "its sums or their scale factors are too large"
