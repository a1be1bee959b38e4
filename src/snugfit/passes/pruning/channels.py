"""Removes the channels that are constant, or that nothing reads.

Only a dense layer, which is one with weights and a single group, can make fewer channels or read
fewer. Operators between dense layers tie their result's channels to their inputs', and all others
need their tensors whole. From those, need spreads to a fixed point. Each channel that stays holds
the values that it had.
"""

from collections.abc import Iterable, Set
from dataclasses import replace

import numpy as np

from snugfit.cores import Core
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Array, Tensor
from snugfit.passes.pruning.channelwise import NONE, channel_sources, channels, with_channels
from snugfit.passes.pruning.filters import Filters, filters_of
from snugfit.passes.pruning.intervals import ChannelIntervals, Tabulate
from snugfit.passes.pruning.scope import prunable_operators
from snugfit.sizes import align_up


def prune_channels(
    graph: Graph, device: str, keep: Set[Tensor], core: Core, tabulate: Tabulate
) -> Graph:
    """Only the device's operators change, and no tensor in `keep`. The same graph if none goes."""
    prunable = prunable_operators(graph, device, keep)
    intervals = ChannelIntervals(graph, prunable, tabulate)
    needs = _Needs(graph, prunable, intervals)
    needs.spread({*graph.inputs, *graph.outputs, *keep})
    # Kernels take a word of bytes at a time, or a vector of them widened to 16 bits. Part of such
    # a block takes longer than all of it.
    needs.fill_blocks(max(4, core.vector_bytes // 2))
    cut = {
        tensor: tensor.taking({len(tensor.shape) - 1: np.flatnonzero(needed)})
        for tensor, needed in needs.items()
        if not needed.all()
    }

    def rewritten(operator: Operator) -> Operator:
        if cut.keys().isdisjoint(operator.inputs + operator.outputs):
            return operator
        if operator in needs.dense:
            return _dense(needs.dense[operator], needs, intervals).substituted(cut)
        return with_channels(operator, needs.sources[operator], needs).substituted(cut)

    return replace(graph, operators=tuple(map(rewritten, graph.operators))) if cut else graph


class _Needs(dict[Tensor, Array]):
    """For each tensor that is not a constant, a mask of the channels that must be computed."""

    def __init__(self, graph: Graph, prunable: Set[Operator], intervals: ChannelIntervals) -> None:
        super().__init__({t: np.zeros(channels(t), bool) for t in graph.tensors if t.data is None})
        self._graph = graph
        self.dense: dict[Operator, Filters] = {}
        self.sources: dict[Operator, list[Array]] = {}
        self._reads: dict[Operator, Array] = {}
        self._pending: dict[Operator, None] = {}
        for operator in filter(prunable.__contains__, graph.operators):
            filters, weighted = filters_of(operator), isinstance(operator.operation, op.Weighted)
            if filters and filters.groups == 1:
                self.dense[operator], self._reads[operator] = filters, _reads(filters, intervals)
            elif (filters or not weighted) and (sources := channel_sources(operator)):
                self.sources[operator] = sources

    def spread(self, whole: Set[Tensor]) -> None:
        """From those tensors, and from the operators that cannot change."""
        for operator in self._graph.operators:
            fixed = operator not in self.dense and operator not in self.sources
            for tensor in operator.inputs + operator.outputs:
                if tensor in self and (fixed or tensor in whole or channels(tensor) == 1):
                    self._add(tensor, slice(None))
        for tensor in whole & self.keys():
            self._add(tensor, slice(None))
        self._settle()

    def fill_blocks(self, block: int) -> None:
        """Also leaves no tensor empty. Later layers go first, since they add to earlier ones."""
        growing = True
        while growing:
            growing = False
            for tensor in reversed(self):
                if (spare := self._to_fill(tensor, block)).size:
                    self._add(tensor, spare)
                    self._settle()
                    growing = True

    def _to_fill(self, tensor: Tensor, block: int) -> Array:
        """A dense layer takes the channels that read the fewest others which could go."""
        needed, producer = self[tensor], self._graph.producers.get(tensor)
        spare, count = np.flatnonzero(~needed), int(needed.sum())
        if producer not in self._reads:
            return spare[: int(not count)]
        costs = (self._reads[producer][spare] & ~self[producer.inputs[0]]).sum(1)
        return spare[np.argsort(costs, kind="stable")[: align_up(count or 1, block) - count]]

    def _add(self, tensor: Tensor, more: Array | slice) -> None:
        if not self[tensor][more].all():
            self[tensor][more] = True
            producer = self._graph.producers.get(tensor)
            users: Iterable[Operator | None] = (*self._graph.consumers.get(tensor, ()), producer)
            self._pending |= dict.fromkeys(filter(None, users))

    def _settle(self) -> None:
        while self._pending:
            operator, _ = self._pending.popitem()
            if operator in self._reads:
                self._add(
                    operator.inputs[0],
                    np.asarray(self._reads[operator][self[operator.output]].any(0)),
                )
            for tensor, source in zip(
                operator.inputs, self.sources.get(operator, ()), strict=False
            ):
                if tensor in self:
                    tied = source != NONE
                    self._add(tensor, source[tied & self[operator.output]])
                    self._add(operator.output, tied & self[tensor][source])


def _reads(filters: Filters, intervals: ChannelIntervals) -> Array:
    """[output, input]: whether the one channel cannot be computed without the other."""
    values, result = filters.operator.inputs[0], filters.operator.output
    if not filters.has_exact_sums:  # in floats, even a weight of zero makes infinity NaN
        return np.ones((channels(result), channels(values)), bool)
    weighted = filters.weights != filters.zero_points
    reads = weighted[:, filters.ever].any(1)
    # A constant can join the bias, unless padding with another value takes its place at a border.
    borders = weighted[:, filters.ever & ~filters.always].any(1) & intervals.steps(values).any(0)
    reads = np.where(intervals.are_constant(values), borders, reads)
    return np.asarray(reads & ~intervals.are_constant(result)[:, None])


def _dense(filters: Filters, needs: _Needs, intervals: ChannelIntervals) -> Operator:
    operator = filters.operator
    (values, weights, bias), result = operator.inputs, operator.output
    inputs, outputs = needs[values], np.flatnonzero(needs[result])
    grid, biases = filters.weights, filters.biases
    if not inputs.all():
        # An input that goes is a constant, has weights of zero, or feeds a constant.
        gone = intervals.steps(values)[0] * ~inputs
        biases = biases + np.einsum("otd,d->o", filters.steps()[:, filters.always], gone)
        constant = intervals.are_constant(result)
        biases = np.where(constant, intervals.sums(filters)[0], biases).astype(bias.dtype.numpy)
        grid = np.where(constant[:, None, None], filters.zero_points, grid[:, :, inputs])
    data = grid.astype(weights.dtype.numpy, copy=False).reshape(*weights.shape[:-1], -1)
    weights = replace(weights, shape=data.shape, data=data).taking({0: outputs})
    bias = replace(bias, data=biases).taking({0: outputs})
    return replace(operator, inputs=(values, weights, bias))
