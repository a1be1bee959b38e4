"""Provides the kernels of bytes for Arm's DSP extension."""

from dataclasses import replace

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.dsp.convolution import convolution
from snugfit.backends.cpu.weighted.dsp.depthwise import depthwise
from snugfit.backends.cpu.weighted.dsp.layout import BLOCK, finish_of
from snugfit.backends.cpu.weighted.dsp.pointwise import pointwise
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import MAX_ANY_TAPS, packable
from snugfit.cores import Feature
from snugfit.ir.launch import Candidate


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    scaling = weighted.requantization
    if not (lowering.core.has(Feature.SIMD32) and scaling and (layer := packable(weighted))):
        return []
    finish = finish_of(layer, scaling)
    if layer.is_depthwise(BLOCK, MAX_ANY_TAPS):
        return depthwise(lowering, layer, finish)
    if layer.depth == 1 < layer.groups:
        return []
    if weighted.rounds_once or (layer.is_one_pixel and not layer.is_asymmetric):
        return pointwise(lowering, layer, finish)
    in_pairs = convolution(lowering, layer, finish)
    if isinstance(weighted.geometry, Matrices):
        return [*pointwise(lowering, layer, finish), replace(in_pairs, spends_ram=True)]
    if not layer.is_matrix_product:
        return [in_pairs]
    plain = pointwise(lowering, layer, finish)
    # Only an ordinary int8 convolution is sure of its scratch.
    if layer.spacing or layer.is_asymmetric:
        return [*plain, in_pairs]
    return [in_pairs, *(replace(each, spares_ram=True) for each in plain)]
