"""Provides the panel kernels."""

import math
from bisect import bisect
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from snugfit.backends.cpu.common.lane_counts import has_gnu_vectors
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted.launches import slide_windows
from snugfit.backends.cpu.weighted.layer import WeightedLayer
from snugfit.backends.cpu.weighted.packing import joined
from snugfit.backends.cpu.weighted.panels.blocks import Block, Blocking
from snugfit.backends.cpu.weighted.panels.numbers import Numbers, panel_numbers
from snugfit.backends.cpu.weighted.panels.panel import LANES, WORD, InputPanel
from snugfit.backends.cpu.weighted.wrappers import with_scratch_on_stack
from snugfit.cores import Feature
from snugfit.cores.counts import LOAD, LOOP, MIXED, VECTOR, Counts
from snugfit.ir.buffer import Operand
from snugfit.ir.launch import Candidate, Parameter, Work
from snugfit.ir.tensor import Array

_TILE = 6  # pixels that most engines take at a time
_CACHED_BYTES = 16384  # of a panel, that stay in a first-level cache beside a block's weights
# That a block's weights serve, in a lean panel and in one for speed.
_FEW_PIXELS, _ENOUGH_PIXELS = 16, 32
_STACKED_BYTES = 4096
_MOST_SWELLING, _FREE_BYTES = 4, 65536  # of the weights, by their spare lanes and zeros
_CACHE_LINE = 64
_MOST_PADDING = 4096  # bytes of a line, beyond three times the input's row


def provide(lowering: Lowering, weighted: WeightedLayer) -> list[Candidate]:
    """With a panel for a few pixels, any larger one that is faster, and one on the stack."""
    if not (has_gnu_vectors(lowering.core) and (numbers := panel_numbers(weighted))):
        return []
    layer = numbers.layer
    panel = InputPanel(layer, own=layer.depth == layer.filters == 1 < layer.groups)
    if panel.line > 3 * layer.horizontal.inputs * panel.pixel + _MOST_PADDING:
        return []
    ways = (_Product(lowering, numbers, Blocking(panel, each)) for each in _joinings(panel))
    product = min(ways, key=lambda way: lowering.core.cycles(way.count_row(way.blocking.steps)))
    if product.is_mostly_padding:
        return []
    width, height = product.blocking.width, layer.vertical.outputs
    cached = (_CACHED_BYTES - panel.size(1)) // (panel.advance * panel.line) + 1
    few = min(-(-_FEW_PIXELS // width), height)
    panels = -(-height // max(cached, -(-_ENOUGH_PIXELS // width)))
    candidates = [product.candidate(few)]
    if (many := -(-height // panels)) > few:
        candidates.append(replace(product.candidate(many), spends_ram=True))
    rows = max(bisect(range(1, height + 1), _STACKED_BYTES, key=panel.scratch), 1)
    if stacked := with_scratch_on_stack(product.candidate(rows, WORD), _STACKED_BYTES):
        candidates.append(replace(stacked, spares_ram=True))
    return candidates


def _joinings(panel: InputPanel) -> list[int]:
    """How many adjacent pixels can be the channels of one."""
    layer = panel.layer
    joinable = layer.horizontal.stride == 1 if panel.own else panel.element == 1
    if not joinable or layer.pitch != layer.channels:
        return [1]
    useful = LANES // math.gcd(layer.channels, LANES)
    return [n for n in range(1, useful + 1) if layer.horizontal.outputs % n == 0]


@dataclass(frozen=True)
class _Product:
    lowering: Lowering
    numbers: Numbers
    blocking: Blocking

    def candidate(self, rows: int, alignment: int = _CACHE_LINE) -> Candidate:
        """With a panel for so many rows of the output."""
        lowering, blocking, panel = self.lowering, self.blocking, self.blocking.panel
        layer, steps = panel.layer, sum(len(block.offsets) for block in self._blocks)
        parameters: dict[str, Parameter] = {
            "panel": panel.table,
            "rows": rows,
            "width": blocking.width,
            "pitch": blocking.joined * layer.pitch * panel.element,
            "blocks": len(self._blocks),
            **self.numbers.parameters,
        }
        # Each panel has its first lines to fill, and ends in a tile that is half in vain.
        start = 60 * MIXED + (panel.lines - panel.advance) * panel.count_line
        start += len(self._blocks) * 50 * MIXED
        start += min(_TILE / 2, rows * blocking.width) / 2 * self._count_pixel(steps)
        row = self.count_row(steps) + start * (1 / rows)
        name = f"{'depthwise' if panel.own else 'convolution'}_{self.numbers.name}_panels"
        function = kernel(name, parameters, Work(start * (1 - 1 / rows), row))
        pixels = layer.vertical.outputs * blocking.width
        origins = panel.origins(rows)[:, :: blocking.joined].astype("<i4")
        scratch = lowering.scratch("panel", panel.scratch(rows), alignment)
        operands = [
            *(replace(table, passes=max(pixels / _TILE, 1)) for table in self._tables),
            lowering.constant("origins", origins),
            replace(scratch, passes=pixels * steps * WORD / scratch.extent + 1),
        ]
        return slide_windows(lowering, layer, function, operands)

    @property
    def is_mostly_padding(self) -> bool:
        """Whether so few of its lanes are used that narrower kernels serve it better."""
        panel = self.blocking.panel
        if panel.element > 1 and not panel.own and panel.layer.filters < LANES // _MOST_SWELLING:
            return True
        stored, real = self.blocking.steps * LANES * WORD, panel.layer.weights.size * panel.element
        return stored > _MOST_SWELLING * real + _FREE_BYTES

    def count_row(self, steps: int) -> Counts:
        panel = self.blocking.panel
        return panel.advance * panel.count_line + self.blocking.width * self._count_pixel(steps)

    def _count_pixel(self, steps: int) -> Counts:
        blocking, panel = self.blocking, self.blocking.panel
        vectors = LANES * WORD // self.lowering.core.vector_bytes
        tile = min(_TILE, panel.layer.vertical.outputs * blocking.width)
        fused = panel.element > 1 or self.lowering.core.has(Feature.DOT_PRODUCT)
        step = vectors * (1 if fused else 3.5) * VECTOR + (vectors if panel.own else 1) * LOAD
        step += (1 / tile) * (vectors / 2 * LOAD + LOAD + LOOP)
        block = vectors * self.numbers.finish * VECTOR + (4 + 25 / tile) * MIXED
        short = int((blocking.lanes[:, -1] - blocking.lanes[:, 0] < LANES - 1).sum())
        return steps * step + len(blocking.lanes) * block + short * 20 * MIXED

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(self.blocking.blocks(self.numbers.weights))

    @cached_property
    def _tables(self) -> list[Operand]:
        """Blocks that have the same steps share them."""
        size, constants = self.blocking.panel.element, self.numbers.constants
        filters: list[Array] = []
        records, steps, firsts = [], list[int](), dict[bytes, int]()
        for block in self._blocks:
            filters += constants[:, block.channels], block.weights
            if (key := block.offsets.tobytes()) not in firsts:
                firsts[key] = len(steps)
                steps += block.offsets.tolist()
            end = firsts[key] + len(block.offsets)
            records.append((block.first * size, block.count * size, firsts[key], end))
        constant = self.lowering.constant
        return [
            constant("filters", joined(filters), _CACHE_LINE),
            constant("blocks", np.array(records, "<i4")),
            constant("steps", np.array(steps, "<i4")),
        ]
