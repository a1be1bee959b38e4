"""Decides which views and in-place results really share their source's bytes.

Buffers that share bytes form a cluster, in which each has a fixed offset. Operators are offered in
the order in which they run, so that it is known which members are still alive.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.launch import Candidate, Transfer
from snugfit.schedule.lowered import LoweredGraph, LoweredOperator, PricedCandidate
from snugfit.schedule.lowerer import WORD


@dataclass(eq=False)
class _Cluster:
    offsets: dict[Buffer, int]
    extent: range
    owner: Buffer | None  # the member that is the caller's memory
    alive: list[Buffer] = field(default_factory=list)  # and perhaps some that have since died
    inputs: list[Buffer] = field(default_factory=list)  # the members that are the model's
    alignment: int = 1  # that the start of its extent needs, for the sake of a kernel's area

    def bytes_of(self, buffer: Buffer) -> range:
        return range(self.offsets[buffer], self.offsets[buffer] + (buffer.size or 0))


class Sharing:
    def __init__(self, graph: LoweredGraph, last_use: Mapping[Buffer, int]) -> None:
        self._graph = graph
        self._last_use = last_use
        self._clusters: dict[Buffer, _Cluster] = {}
        offered = (option for operator in graph.operators for option in operator.candidates)
        self._loaded = {load.tensor for option in offered for load in option.candidate.loads}
        for buffer in graph.inputs:
            self._cluster(buffer).inputs.append(buffer)

    def try_view(self, operator: LoweredOperator) -> bool:
        (view,) = operator.outputs
        if len(operator.parts) == 1:
            return self._try_within(view, operator.parts[0].source, operator.parts[0].source_offset)
        # To sit side by side, the parts must each be all of a cluster that can move.
        clusters = [self._cluster(part.source) for part in operator.parts]
        if len(set(clusters)) < len(clusters) or not all(
            cluster.owner is None
            and cluster.extent == cluster.bytes_of(part.source)
            and part.view_offset % max(self._graph.alignment, cluster.alignment) == 0
            and self._keeps_apart(view, part.source, -part.view_offset)
            for cluster, part in zip(clusters, operator.parts, strict=True)
        ):
            return False
        for part in operator.parts:
            self._join(part.source, view, part.view_offset)
        return True

    def try_in_place(
        self, operator: LoweredOperator, chosen: PricedCandidate, position: int
    ) -> Buffer | None:
        """The input that the operator's output overwrites, if any."""
        for buffer in chosen.overwritable:
            cluster = self._cluster(buffer)
            cluster.alive = [b for b in cluster.alive if self._last_use[b] >= position]
            own = cluster.bytes_of(buffer)
            # It is worth more that the output be free to move into the next kernel's area.
            if operator.outputs[0] in self._loaded and own != cluster.extent:
                continue
            others = (cluster.bytes_of(other) for other in cluster.alive if other is not buffer)
            if (
                self._last_use[buffer] == position
                and cluster.owner not in self._graph.inputs
                and not any(_meet(own, other) for other in others)
                and self._try_within(operator.outputs[0], buffer, 0)
            ):
                return buffer
        return None

    def try_load(self, candidate: Candidate, load: Transfer, position: int) -> bool:
        cluster, area = self._cluster(load.tensor), self._cluster(load.area)
        own = cluster.bytes_of(load.tensor)
        start = own.start - load.offset
        end, shift = start + len(area.extent), start - cluster.extent.start
        joined = max(end, cluster.extent.stop) - min(start, cluster.extent.start)
        # The caller's buffer cannot grow, and no cluster should by more than a copy would cost.
        limit = max(len(cluster.extent), 0 if cluster.owner else len(area.extent) + len(own))
        alone = sum(other.area is load.area for other in candidate.loads) == 1
        outlived = any(self._last_use[member] > position for member in cluster.alive)
        if (
            not self._graph.may_share(load)
            or cluster is area
            or joined > limit
            or load.offset % self._graph.alignment
            # Whichever starts later must be aligned from the other's start.
            or shift % (area.alignment if shift > 0 else cluster.alignment)
            # The rest of the cluster would lie over the area's other tensors.
            or (own != cluster.extent and not alone)
            or (candidate.changes(load.area) and (outlived or cluster.owner))
        ):
            return False
        self._join(load.tensor, load.area, load.offset)
        return True

    def try_store(self, store: Transfer) -> bool:
        free = self._graph.may_share(store)
        return free and self._try_within(store.tensor, store.area, store.offset)

    def owed_alignment(self, buffer: Buffer) -> int:
        """What the caller's buffer must have for the sake of the areas in it."""
        cluster = self._cluster(buffer)
        return cluster.alignment if buffer is cluster.owner else 1

    def is_word_aligned(self, buffer: Buffer) -> bool:
        cluster = self._cluster(buffer)
        return (
            cluster.owner is None and (cluster.offsets[buffer] - cluster.extent.start) % WORD == 0
        )

    def _try_within(self, new: Buffer, old: Buffer, offset: int) -> bool:
        cluster = self._cluster(old)
        if offset % self._graph.alignment or not self._keeps_apart(new, old, offset):
            return False
        # The caller's buffer has room for nothing beyond itself, and cannot be another's too.
        if new in self._graph.borrowed and (cluster.owner or len(cluster.extent) != new.size):
            return False
        self._join(new, old, offset)
        return True

    def _keeps_apart(self, new: Buffer, old: Buffer, offset: int) -> bool:
        """Whether `new`, so far into `old`, would miss the inputs that it must. Outputs join a
        cluster only as the new member, since an operator's inputs have all been made."""
        cluster = self._cluster(old)
        start = cluster.offsets[old] + offset
        own = range(start, start + (new.size or 0))
        met = (member for member in cluster.inputs if _meet(own, cluster.bytes_of(member)))
        return all(self._graph.may_overlap(new, member) for member in met)

    def _join(self, buffer: Buffer, base: Buffer, offset: int) -> None:
        moved, kept = self._cluster(buffer), self._cluster(base)
        shift = kept.offsets[base] + offset - moved.offsets[buffer]
        if len(moved.offsets) > len(kept.offsets):
            moved, kept, shift = kept, moved, -shift
        kept.offsets |= {member: at + shift for member, at in moved.offsets.items()}
        kept.extent = range(
            min(kept.extent.start, moved.extent.start + shift),
            max(kept.extent.stop, moved.extent.stop + shift),
        )
        kept.owner = kept.owner or moved.owner
        kept.alive += moved.alive
        kept.inputs += moved.inputs
        kept.alignment = max(kept.alignment, moved.alignment)
        self._clusters |= dict.fromkeys(moved.offsets, kept)

    def _cluster(self, buffer: Buffer) -> _Cluster:
        if buffer not in self._clusters:
            owner = buffer if buffer in self._graph.borrowed else None
            cluster = self._clusters[buffer] = _Cluster({buffer: 0}, range(buffer.size or 0), owner)
            if buffer.kind is BufferKind.SCRATCH:  # an area, which lives only within its operator
                cluster.alignment = buffer.alignment
            else:
                cluster.alive.append(buffer)
        return self._clusters[buffer]


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
