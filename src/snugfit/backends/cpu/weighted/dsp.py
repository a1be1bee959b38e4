"""Provides the int8 kernels for Arm's DSP extension."""

from dataclasses import replace

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.dsp_convolution import convolution
from snugfit.backends.cpu.weighted.dsp_depthwise import depthwise
from snugfit.backends.cpu.weighted.dsp_layout import BLOCK, finish_of
from snugfit.backends.cpu.weighted.dsp_pointwise import pointwise
from snugfit.backends.cpu.weighted.geometry import Matrices
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packable import packable
from snugfit.cores import Feature
from snugfit.ir.launch import Candidate


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    scaling = weighted.requantization
    if not (lowering.core.has(Feature.SIMD32) and scaling and (layer := packable(weighted))):
        return []
    finish = finish_of(layer, scaling)
    if layer.is_depthwise(BLOCK):
        return depthwise(lowering, layer, finish)
    if layer.depth == 1 < layer.groups:
        return []
    if layer.is_one_pixel:
        return pointwise(lowering, layer, finish)
    in_pairs = convolution(lowering, layer, finish)
    if isinstance(weighted.geometry, Matrices):
        return [*pointwise(lowering, layer, finish), replace(in_pairs, spends_ram=True)]
    return [in_pairs]
