"""Provides the general kernel for matrix products and fully connected layers of any type."""

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.general.products import count_channels
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.matrices.matrix_walk import walk_of
from snugfit.cores.counts import MIXED
from snugfit.ir.launch import Candidate, Work


def provide(lowering: Lowering, layer: WeightedLayer) -> list[Candidate]:
    if not (walk := walk_of(layer)):
        return []
    vector = count_channels(lowering.core, layer, walk.columns, walk.depth, adjacent=walk.adjacent)
    work = walk.work(20 * MIXED, Work(row=vector))
    return walk.candidates(lowering, f"general_matrix_{layer.types.name}", work)
