"""Provides the kernels of bytes for Helium."""

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.helium.convolution import convolutions
from snugfit.backends.cpu.weighted.helium.finish import finish_of
from snugfit.backends.cpu.weighted.helium.products import Products, pointwise
from snugfit.backends.cpu.weighted.helium.taps import MOST_PASSES, depthwise
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import MAX_ANY_TAPS, packable
from snugfit.cores import Feature
from snugfit.ir.launch import Candidate


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    scaling = weighted.requantization
    if not (lowering.core.has(Feature.MVE) and scaling and (layer := packable(weighted))):
        return []
    if layer.is_depthwise(2, MAX_ANY_TAPS) and layer.filters <= MOST_PASSES:
        return depthwise(lowering, layer, finish_of(layer, scaling))
    if layer.depth == 1 < layer.groups:
        return []
    products = Products.of(layer, finish_of(layer, scaling))
    if layer.is_pointwise:
        return [pointwise(lowering, products)]
    return convolutions(lowering, products)
