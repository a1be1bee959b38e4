"""The kernel providers of weighted layers. Each returns candidates for a layer, or nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from snugfit.backends.cpu.lowering import Lowering, as_general
from snugfit.backends.cpu.weighted import accumulating
from snugfit.backends.cpu.weighted.dsp import provider as dsp
from snugfit.backends.cpu.weighted.general import convolution as general_convolution
from snugfit.backends.cpu.weighted.general import matrix as general_matrix
from snugfit.backends.cpu.weighted.general.reasons import why_general
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.helium import provider as helium
from snugfit.backends.cpu.weighted.joining import BLOCK, with_joined_groups, with_joined_pixels
from snugfit.backends.cpu.weighted.layer import WeightedLayer, layer_of
from snugfit.backends.cpu.weighted.matrices import matrix_product, shared_weights
from snugfit.backends.cpu.weighted.portable import provider as portable
from snugfit.backends.cpu.weighted.tiled import provider as tiled
from snugfit.backends.cpu.weighted.transposed import by_phases
from snugfit.backends.cpu.weighted.wrappers import with_scratch_on_stack
from snugfit.ir.buffer import BufferKind
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import FullyConnected, MatrixProduct, TransposedConvolution, Weighted
from snugfit.ir.tensor import DType

Provider = Callable[[Lowering, WeightedLayer], list[Candidate]]

# The most specialised first. These lay constant weights out in their own order.
PROVIDERS: tuple[Provider, ...] = (
    helium.provide,
    dsp.provide,
    portable.provide,
    tiled.provide,
)
_LACKS_SCRATCH = "its vector kernel needs scratch, which --optimize speed would give it"


def lower_weighted(lowering: Lowering, operation: Weighted | MatrixProduct) -> list[Candidate]:
    layer = layer_of(lowering.operator, operation)
    tuned = partial(_tuned, lowering, lean_scratch=_has_lean_scratch(layer))
    if isinstance(operation, TransposedConvolution):
        candidates = by_phases(lowering, layer, tuned)
    elif isinstance(operation, FullyConnected) and operation.shares_weights:
        candidates = shared_weights.provide(lowering, layer) or tuned(layer)
    else:
        candidates = tuned(layer)
    candidates = candidates or matrix_product.provide(lowering, layer) or _general(lowering, layer)
    return candidates + accumulating.provide(lowering, layer)


def _general(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    """Between them, these two take every valid layer."""
    offered = general_convolution.provide(lowering, layer) or general_matrix.provide(
        lowering, layer
    )
    return [as_general(each, why_general(layer)) for each in offered]


def _tuned(lowering: Lowering, layer: WeightedLayer, *, lean_scratch: bool) -> list[Candidate]:
    """For each form of the layer."""
    candidates = _ask(lowering, layer, lean_scratch=lean_scratch)
    if form := with_joined_groups(layer):
        candidates += _ask(lowering, form, lean_scratch=lean_scratch)
    if form := with_joined_pixels(layer):
        candidates += map(_as_upgrade, _ask(lowering, form, lean_scratch=lean_scratch))
    return candidates


def _ask(lowering: Lowering, layer: WeightedLayer, *, lean_scratch: bool) -> list[Candidate]:
    """Providers are asked until one has a lean candidate. None at all, if none has."""
    offered: list[Candidate] = []
    for provide in PROVIDERS:
        found = provide(lowering, layer)
        if not lean_scratch:
            found = [*map(_without_lean_scratch, found)]
        if offered and provide is portable.provide:
            found = [as_general(each, _LACKS_SCRATCH) for each in found]
        offered += found
        if not all(each.spends_ram for each in offered):
            return offered
    return []


def _has_lean_scratch(layer: WeightedLayer) -> bool:
    """Whether the layer's speed is worth a kernel's scratch even where it raises the peak.

    That is so for the layers that take most of an int8 network's time: ordinary convolutions, and
    the depthwise ones that can become such. Others take scratch where the peak leaves room,
    or a little of the stack.
    """
    scaling, windows = layer.requantization, layer.geometry
    int8 = layer.values.dtype is layer.result.dtype is DType.INT8
    if not (scaling and int8 and isinstance(windows, Windows)):
        return False
    ordinary = windows.groups == 1 or (windows.groups < BLOCK and layer.weights.shape[3] == 1)
    return ordinary and not (windows.vertical.is_transposed or scaling.weight_zero_points.any())


def _without_lean_scratch(candidate: Candidate) -> Candidate:
    stacked = None if candidate.spends_ram else with_scratch_on_stack(candidate)
    return _as_upgrade(stacked or candidate)


def _as_upgrade(candidate: Candidate) -> Candidate:
    scratch = any(operand.buffer.kind is BufferKind.SCRATCH for operand in candidate.operands)
    return replace(candidate, spends_ram=candidate.spends_ram or scratch)
