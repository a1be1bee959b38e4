"""The kernel providers of weighted layers. Each returns candidates for a layer, or nothing."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from snugfit.backends.cpu.common.lane_counts import has_gnu_vectors
from snugfit.backends.cpu.lowering import Lowering, as_general
from snugfit.backends.cpu.weighted.accumulating import provider as accumulating
from snugfit.backends.cpu.weighted.compressed.expansion import expanding, is_worth_expanding
from snugfit.backends.cpu.weighted.compressed.slices import by_slices
from snugfit.backends.cpu.weighted.dsp import provider as dsp
from snugfit.backends.cpu.weighted.general import convolution as general_convolution
from snugfit.backends.cpu.weighted.general import matrix as general_matrix
from snugfit.backends.cpu.weighted.general.reasons import why_general
from snugfit.backends.cpu.weighted.geometry import Windows
from snugfit.backends.cpu.weighted.helium import provider as helium
from snugfit.backends.cpu.weighted.joining import BLOCK, with_joined_groups, with_joined_pixels
from snugfit.backends.cpu.weighted.launches import row_cycles
from snugfit.backends.cpu.weighted.layer import WeightedLayer, layer_of
from snugfit.backends.cpu.weighted.matrices import matrix_product, shared_weights
from snugfit.backends.cpu.weighted.packable import MAX_ANY_TAPS
from snugfit.backends.cpu.weighted.panels import provider as panels
from snugfit.backends.cpu.weighted.portable import provider as portable
from snugfit.backends.cpu.weighted.scalar import provider as scalar
from snugfit.backends.cpu.weighted.tiled import provider as tiled
from snugfit.backends.cpu.weighted.transposed import by_phases
from snugfit.backends.cpu.weighted.wrappers import with_scratch_on_stack
from snugfit.cores import Feature
from snugfit.ir.buffer import BufferKind
from snugfit.ir.launch import Candidate
from snugfit.ir.operations import MatrixProduct, TransposedConvolution, Weighted
from snugfit.ir.tensor import DType

Provider = Callable[[Lowering, WeightedLayer], list[Candidate]]

# The most specialised first. These lay constant weights out in their own order.
PROVIDERS: tuple[Provider, ...] = (
    panels.provide,
    helium.provide,
    dsp.provide,
    scalar.provide,
    portable.provide,
    tiled.provide,
)
_LACKS_SCRATCH = "its vector kernel needs scratch, and so more RAM: see --optimize speed"
_LACKS_PANELS = "it has very few channels, very wide padding, or scaled sums that can pass 30 bits"
_SHARES_WEIGHTS = "layers of other scales have its weights, and each would need a copy in flash"


def lower_weighted(lowering: Lowering, operation: Weighted | MatrixProduct) -> list[Candidate]:
    layer, core = layer_of(lowering.operator, operation), lowering.core
    if layer.weights.compressed:
        if is_worth_expanding(core, layer.weights, _candidates(lowering, operation, layer)[0]):
            sliced = _candidates(lowering, operation, layer, in_slices=True)
            return [expanding(core, layer.weights, each) for each in sliced]
        layer = replace(layer, weights=replace(layer.weights, compressed=False))
    return _candidates(lowering, operation, layer) + accumulating.provide(lowering, layer)


def _candidates(
    lowering: Lowering,
    operation: Weighted | MatrixProduct,
    layer: WeightedLayer,
    *,
    in_slices: bool = False,
) -> list[Candidate]:
    # The cores that multiply panels have RAM to spare.
    lean_scratch = has_gnu_vectors(lowering.core) or _has_lean_scratch(layer)
    tuned = partial(_tuned, lowering, lean_scratch=lean_scratch)
    if isinstance(operation, TransposedConvolution):
        candidates = by_phases(lowering, layer, tuned)
    elif isinstance(operation, MatrixProduct) or not operation.shares_weights:
        candidates = by_slices(lowering, layer, tuned) if in_slices else tuned(layer)
    elif layer.values.dtype is DType.INT8:
        candidates = shared_weights.provide(lowering, layer) or tuned(layer)
    else:
        candidates = _as_they_lie(lowering, layer, _SHARES_WEIGHTS)
    return candidates or _as_they_lie(lowering, layer)


def _as_they_lie(lowering: Lowering, layer: WeightedLayer, why: str = "") -> list[Candidate]:
    """The kernels that do not pack the weights. Between them, they take every valid layer."""
    if products := matrix_product.provide(lowering, layer):
        return products
    general = general_convolution if isinstance(layer.geometry, Windows) else general_matrix
    offered = general.provide(lowering, layer)
    return [as_general(each, why or why_general(layer)) for each in offered]


def _tuned(lowering: Lowering, layer: WeightedLayer, *, lean_scratch: bool) -> list[Candidate]:
    """For each form of the layer. If there are any, one of them needs no scratch."""
    candidates = _ask(lowering, layer, lean_scratch=lean_scratch)
    if form := with_joined_groups(layer):
        candidates += _ask(lowering, form, lean_scratch=lean_scratch)
    if form := with_joined_pixels(layer):
        candidates += map(_as_upgrade, _ask(lowering, form, lean_scratch=lean_scratch))
    if candidates and all(each.spends_ram or _has_scratch(each) for each in candidates):
        slow = (as_general(each, _LACKS_SCRATCH) for each in portable.provide(lowering, layer))
        candidates += (replace(each, spares_ram=True) for each in slow)
    return candidates


def _ask(lowering: Lowering, layer: WeightedLayer, *, lean_scratch: bool) -> list[Candidate]:
    """Providers are asked until one has a lean candidate. None at all, if none has."""
    offered: list[Candidate] = []
    for provide in PROVIDERS:
        found = provide(lowering, layer)
        if not lean_scratch:
            found = [*map(_without_lean_scratch, found)]
        if provide is portable.provide and lowering.core.has(Feature.SIMD32):
            found = [as_general(x, _why_portable(lowering, layer, x, offered)) for x in found]
        if provide in (scalar.provide, portable.provide) and has_gnu_vectors(lowering.core):
            found = [as_general(each, _LACKS_PANELS) for each in found]
        offered += found
        if not all(each.spends_ram or each.spares_ram for each in offered):
            return offered
    return []


def _why_portable(
    lowering: Lowering, layer: WeightedLayer, candidate: Candidate, upgrades: list[Candidate]
) -> str:
    """On a core that has vector kernels. Empty if they would be no faster."""
    if upgrades:
        fastest = min(row_cycles(lowering.core, each) for each in upgrades)
        return _LACKS_SCRATCH if fastest < row_cycles(lowering.core, candidate) else ""
    if math.prod(layer.weights.shape[1:]) > MAX_ANY_TAPS:
        return f"it is depthwise, with more than {MAX_ANY_TAPS} taps"
    return f"it is depthwise, with fewer than {BLOCK} input channels"


def _has_lean_scratch(layer: WeightedLayer) -> bool:
    """Whether the layer's speed is worth a kernel's scratch even in the fastest lean schedule.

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
    return replace(candidate, spends_ram=candidate.spends_ram or _has_scratch(candidate))


def _has_scratch(candidate: Candidate) -> bool:
    return any(operand.buffer.kind is BufferKind.SCRATCH for operand in candidate.operands)
