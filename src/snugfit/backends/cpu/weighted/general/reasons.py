"""Tells users what about a layer keeps it from the tuned kernels."""

from snugfit.backends.cpu.weighted.geometry import Matrices, Windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import as_convolution, sums_fit
from snugfit.ir.tensor import DType

LARGE_SUMS = "its sums could be too large, as they are or once scaled"


def why_general(layer: WeightedLayer) -> str:
    """For a layer that only the general kernels take."""
    values, result, geometry = layer.values.dtype, layer.result.dtype, layer.geometry
    if values.size != result.size:
        return f"it turns {values.value} into {result.value}"
    if isinstance(geometry, Matrices) and not as_convolution(layer):
        return _why_general_matrices(layer, geometry)
    if why := why_not_constant(layer):
        return why
    if values.size == 1 and not sums_fit(layer):
        return LARGE_SUMS
    if isinstance(geometry, Windows):
        return "it is transposed, with very large strides"
    return "it is of uint8, with a scale factor that is not between 2^-32 and 1/2"


def why_not_constant(layer: WeightedLayer) -> str:
    """Empty if the weights and the biases are constant."""
    for name, tensor in (("weights", layer.weights), ("biases", layer.bias)):
        if tensor and tensor.data is None:
            return f"its {name} are computed at run time"
    return ""


def _why_general_matrices(layer: WeightedLayer, matrices: Matrices) -> str:
    """Both why the weights cannot be packed, and why matrix_product.py refuses them as they lie."""
    values, weights, result = (t.dtype for t in (layer.values, layer.weights, layer.result))
    scaling, bias = layer.requantization, layer.bias
    unpacked = why_not_constant(layer) or (
        "its left matrix is transposed"
        if matrices.transpose_left
        else "its weights are a batch of matrices"
    )
    if not (scaling and values is weights is result is not DType.UINT8):
        return (
            f"{unpacked}, and it multiplies {values.value} by {weights.value} into {result.value}"
        )
    if bias and bias.data is None:
        return "its biases are computed at run time"
    if not scaling.uniform or len(set(scaling.weight_zero_points)) > 1:
        return f"{unpacked}, and its columns are quantized differently"
    if values is DType.INT16 and bias:
        return f"{unpacked}, and it is a fully connected layer of int16"
    return f"{unpacked}, and {LARGE_SUMS}"
