"""Decides which views and in-place results really share their source's bytes.

Buffers that share bytes form a cluster, in which each has a fixed offset. Jobs are offered in
the order in which they run, so that it is known which members are still alive.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from snugfit.ir.buffer import Buffer
from snugfit.schedule.workload import WORD, Job, Workload


@dataclass(eq=False)
class _Cluster:
    offsets: dict[Buffer, int]
    extent: range
    owner: Buffer | None  # the member that is the caller's memory
    alive: list[Buffer] = field(default_factory=list)  # and perhaps some that have since died

    def bytes_of(self, buffer: Buffer) -> range:
        return range(self.offsets[buffer], self.offsets[buffer] + (buffer.size or 0))


class Sharing:
    def __init__(self, workload: Workload, last_use: Mapping[Buffer, int]) -> None:
        self._workload = workload
        self._last_use = last_use
        self._clusters: dict[Buffer, _Cluster] = {}

    def try_view(self, job: Job) -> bool:
        (view,) = job.outputs
        if len(job.parts) == 1:
            return self._try_within(view, job.parts[0].source, job.parts[0].source_offset)
        # To sit side by side, the parts must each be all of a cluster that can move.
        clusters = [self._cluster(part.source) for part in job.parts]
        if len(set(clusters)) < len(clusters) or not all(
            cluster.owner is None
            and cluster.extent == cluster.bytes_of(part.source)
            and part.view_offset % self._workload.alignment == 0
            for cluster, part in zip(clusters, job.parts, strict=True)
        ):
            return False
        for part in job.parts:
            self._join(part.source, view, part.view_offset)
        return True

    def try_in_place(self, job: Job, position: int) -> Buffer | None:
        """The input that the job's output overwrites, if any."""
        for buffer in job.overwritable:
            cluster = self._cluster(buffer)
            cluster.alive = [b for b in cluster.alive if self._last_use[b] >= position]
            own = cluster.bytes_of(buffer)
            others = (cluster.bytes_of(other) for other in cluster.alive if other is not buffer)
            if (
                self._last_use[buffer] == position
                and cluster.owner not in self._workload.inputs
                and not any(other.start < own.stop and own.start < other.stop for other in others)
                and self._try_within(job.outputs[0], buffer, 0)
            ):
                return buffer
        return None

    def is_word_aligned(self, buffer: Buffer) -> bool:
        cluster = self._cluster(buffer)
        return (
            cluster.owner is None and (cluster.offsets[buffer] - cluster.extent.start) % WORD == 0
        )

    def _try_within(self, new: Buffer, old: Buffer, offset: int) -> bool:
        cluster = self._cluster(old)
        if offset % self._workload.alignment:
            return False
        # The caller's buffer has room for nothing beyond itself, and cannot be another's too.
        if new in self._workload.borrowed and (cluster.owner or len(cluster.extent) != new.size):
            return False
        self._join(new, old, offset)
        return True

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
        self._clusters |= dict.fromkeys(moved.offsets, kept)

    def _cluster(self, buffer: Buffer) -> _Cluster:
        if buffer not in self._clusters:
            owner = buffer if buffer in self._workload.borrowed else None
            self._clusters[buffer] = _Cluster({buffer: 0}, range(buffer.size or 0), owner, [buffer])
        return self._clusters[buffer]
