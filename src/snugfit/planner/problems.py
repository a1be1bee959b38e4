"""States a program's buffers as problems for the solver, which knows them only by id."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from snugfit import solver
from snugfit.board import Board, PoolKind
from snugfit.ir.buffer import Allotment, Buffer
from snugfit.ir.program import Address, Program
from snugfit.planner.overlap import overlaps
from snugfit.planner.pools import candidates, pool_kind, solver_pools
from snugfit.planner.timeline import Link, Timeline

# Groups some buffers, given the lifetimes of all, for a device that reuses only whole objects.
Allotter = Callable[[Mapping[Buffer, Sequence[range]]], Sequence[Allotment]]


class Problems:
    """Every buffer is in `borrowed`, has an id in `ids`, or stays dynamic."""

    def __init__(self, program: Program, timeline: Timeline, board: Board) -> None:
        self._program = program
        self._timeline = timeline
        self._board = board
        parameters = [p for entry in program.entries for p in entry.function.parameters]
        self.borrowed = _follow_links(parameters, timeline.links)
        self.ids = {
            buffer: name
            for buffer, name in program.ids.items()
            if buffer not in self.borrowed and not timeline.usage[buffer].dynamic
        }

    def workspace(
        self, *, reuse: bool, overlap: bool, allotters: Iterable[Allotter] = ()
    ) -> solver.Problem:
        timeline, ids = self._timeline, self.ids
        buffers, links = self._buffers(PoolKind.WORKSPACE), list(timeline.links)
        end = max(len(timeline.steps), 1)
        always = (solver.Interval(0, end),)
        lifetimes = {b: timeline.usage[b].lifetime if reuse else [range(end)] for b in buffers}
        for allotment in (each for allot in allotters for each in allot(lifetimes)):
            for buffer in allotment.buffers:
                buffers[buffer] = replace(buffers[buffer], size=allotment.size, lifetime=always)
            links += (Link(buffer, allotment.buffers[0], 0) for buffer in allotment.buffers[1:])
        apart = []
        for time, ports in enumerate(self._live_between_runs(), end):
            apart.append({ids[port] for port in ports if port in ids})
            for port in ports & buffers.keys():
                lifetime = (*buffers[port].lifetime, solver.Interval(time, time + 1))
                buffers[port] = replace(buffers[port], lifetime=lifetime)
        return solver.Problem(
            solver_pools(self._board.workspace_pools),
            tuple(b if reuse else replace(b, lifetime=always) for b in buffers.values()),
            tuple(
                solver.Tie(ids[link.buffer], ids[link.base], link.offset)
                for link in links
                if link.buffer in ids
            ),
            tuple(
                each
                for handover in (timeline.handovers if reuse and overlap else ())
                for each in overlaps(handover, ids)
                if not any({each.lower, each.upper} <= ports for ports in apart)
            ),
        )

    def constants(self) -> solver.Problem:
        """Identical constants that may go to the same pools are one buffer, with one id."""
        merged: dict[tuple[bytes | None, tuple[str, ...]], solver.Buffer] = {}
        for constant, buffer in self._buffers(PoolKind.CONSTANT).items():
            key = constant.data, buffer.pools
            if first := merged.get(key):
                alignment = max(first.alignment, buffer.alignment)
                buffer = replace(first, alignment=alignment, traffic=first.traffic + buffer.traffic)
            merged[key], self.ids[constant] = buffer, buffer.id
        return solver.Problem(solver_pools(self._board.constant_pools), tuple(merged.values()))

    def duplicates(self) -> list[solver.Tie]:
        """The constants that `constants` has merged into others."""
        merged = ((self._program.ids[buffer], name) for buffer, name in self.ids.items())
        return [solver.Tie(own, name, 0) for own, name in merged if own != name]

    def _live_between_runs(self) -> Iterator[set[Buffer]]:
        """For each moment while a caller feeds outputs back, the buffers that hold values."""
        for entry in self._program.entries:
            if entry.feedback:
                yield {*entry.feedback, *entry.inputs}
                yield {*entry.feedback, *entry.outputs}

    def _buffers(self, kind: PoolKind) -> dict[Buffer, solver.Buffer]:
        usage = self._timeline.usage
        return {
            buffer: solver.Buffer(
                name,
                buffer.size or 0,
                buffer.alignment,
                lifetime=tuple(solver.Interval(s.start, s.stop) for s in usage[buffer].lifetime),
                pools=candidates(buffer, usage[buffer].devices, self._board),
                traffic=round(usage[buffer].traffic),
            )
            for buffer, name in self.ids.items()
            if pool_kind(buffer) is kind
        }


def _follow_links(parameters: list[Buffer], links: Iterable[Link]) -> Mapping[Buffer, Address]:
    """The addresses of all buffers that share the caller's memory."""
    neighbours = defaultdict(list)
    for link in links:
        neighbours[link.base].append((link.buffer, link.offset))
        neighbours[link.buffer].append((link.base, -link.offset))
    addresses = {parameter: Address(parameter, 0) for parameter in parameters}
    pending = list(parameters)
    while pending:
        known = pending.pop()
        for buffer, offset in neighbours[known]:
            if buffer not in addresses:
                addresses[buffer] = Address(addresses[known].base, addresses[known].offset + offset)
                pending.append(buffer)
    return addresses
