"""The kernel providers of weighted layers. Each returns candidates for a layer, or nothing."""

from collections.abc import Callable

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import (
    accumulating,
    dsp,
    general_convolution,
    general_matrix,
    helium,
    portable,
)
from snugfit.backends.cpu.weighted.layer import WeightedLayer, layer_of
from snugfit.backends.cpu.weighted.packable import packable
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import MatrixProduct, Weighted

Provider = Callable[[Lowering, WeightedLayer], list[Candidate]]

# The most specialised first. The general kernels, between them, take every valid layer.
PROVIDERS: tuple[Provider, ...] = (
    helium.provide,
    dsp.provide,
    portable.provide,
    general_convolution.provide,
    general_matrix.provide,
)


def lower_weighted(lowering: Lowering, operation: Weighted | MatrixProduct) -> list[Candidate]:
    layer = layer_of(lowering.operator, operation)
    candidates = [each for form in _forms(layer) for each in _first_answer(lowering, form)]
    return candidates + accumulating.provide(lowering, layer)


def _first_answer(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    return next(filter(None, (provide(lowering, layer) for provide in PROVIDERS)))


def _forms(layer: WeightedLayer) -> list[WeightedLayer]:
    """A depthwise layer too narrow for a block of channels may do better as a full convolution.

    The limit on taps bounds the scratch. In floats, a weight of zero would make infinity NaN.
    """
    packed = packable(layer) if layer.requantization else None
    if packed and packed.is_depthwise(2) and not packed.is_depthwise(portable.BLOCK):
        return [layer, packed.as_one_group()]
    return [layer]
