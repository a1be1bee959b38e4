"""Schedules, and what it costs in bytes and instructions to run some operators as one group."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from snugfit.ir.buffer import Access, Buffer, BufferKind
from snugfit.schedule.footprint import Footprint
from snugfit.schedule.liveness import Order
from snugfit.schedule.lowered import LoweredGraph, PricedCandidate
from snugfit.schedule.pipeline import Pipeline, periods_of
from snugfit.schedule.techniques import Technique

BANDS = (1, 2, 4)  # narrow images need several rows to fill a kernel's block of pixels
MAX_BANDS = 1024  # in a stream; taller images get taller bands
_TICK_COST = 5  # instructions to see whether a stage is due


@dataclass(frozen=True, kw_only=True)
class Group:
    """Operators from `start` on: one alone on whole tensors, or with a `band`, together by rows."""

    start: int
    chosen: tuple[PricedCandidate, ...]  # for each operator
    peak: int
    instructions: float
    overhead: float  # the part of them beyond those of each operator's first candidate
    band: int | None = None
    upward: bool = False
    overlaps: bool = False  # counts on an output taking over an input's rows
    pipeline: Pipeline | None = field(default=None, compare=False)  # which the rest determines

    @property
    def stop(self) -> int:
        return self.start + len(self.chosen)


@dataclass(frozen=True)
class Schedule:
    order: Order
    groups: tuple[Group, ...]

    @property
    def peak(self) -> int:
        return max(group.peak for group in self.groups)

    @property
    def instructions(self) -> float:
        return sum(group.instructions for group in self.groups)


def whole_groups(order: Order, position: int) -> list[Group]:
    """One operator on whole tensors: with its first candidate, then with ever smaller ones."""
    operator, live = order.operators[position], order.live[position]
    dying, groups = set(order.dying(position, position + 1)), list[Group]()
    for option in operator.candidates:
        in_place = not dying.isdisjoint(option.overwritable)
        born = 0 if in_place else sum(map(order.graph.room, operator.outputs))
        peak = live if operator.parts else live + born + option.scratch
        if not groups or peak < groups[-1].peak:
            instructions = 0 if operator.parts else option.instructions
            overhead = instructions - operator.instructions
            groups.append(
                Group(
                    start=position,
                    chosen=(option,),
                    peak=peak,
                    instructions=instructions,
                    overhead=overhead,
                )
            )
    return groups


def stream_group(
    order: Order, start: int, chosen: Sequence[PricedCandidate], band: int, *, upward: bool = False
) -> Group | None:
    """None if the candidates cannot keep in step, or cannot run in that direction."""
    graph, stop = order.graph, start + len(chosen)
    footprints = [option.footprint for option in chosen if option.footprint]
    launches = (launch for option in chosen for launch in option.candidate.launches)
    periods = periods_of(footprints)
    if periods is None or (upward and any(launch.kernel.ascending for launch in launches)):
        return None
    inner = {each.output for each in footprints if order.is_inner(each.output, stop)}
    pipeline = Pipeline([f.mirrored() if upward else f for f in footprints], periods, inner, band)

    born = [each for each in pipeline.footprints if each.output not in pipeline.rings]
    saved = _overlap(graph, pipeline, order.dying(start, stop), born)
    outputs = sum(graph.room(each.output) for each in born)
    fastest = sum(operator.instructions for operator in order.operators[start:stop])
    instructions = sum(option.price.in_bands(band) for option in chosen)
    instructions += _TICK_COST * len(chosen) * pipeline.ticks
    overhead = max(instructions - fastest, sum(map(least_overhead, footprints)))
    return Group(
        start=start,
        chosen=tuple(chosen),
        peak=order.live[start] + outputs - saved + _working_set(graph, pipeline, chosen),
        instructions=fastest + overhead,
        overhead=overhead,
        band=band,
        upward=upward,
        overlaps=saved > 0,
        pipeline=pipeline,
    )


def least_overhead(footprint: Footprint) -> float:
    """Even in the largest bands, a stage is asked on each tick whether it is due."""
    return _TICK_COST * min(footprint.height, MAX_BANDS // 2) / BANDS[-1]


def _overlap(
    graph: LoweredGraph, pipeline: Pipeline, dying: list[Buffer], born: list[Footprint]
) -> int:
    """The bytes that the largest output can share with the largest dying input."""
    room = graph.room
    producer = max(born, key=lambda footprint: room(footprint.output))
    if not dying or Technique.OVERLAP not in graph.techniques:
        return 0
    if not graph.may_overlap(producer.output, dying[0]):
        return 0
    lead = pipeline.lead(dying[0], producer)
    return 0 if lead is None else max(min(room(producer.output) - lead, room(dying[0])), 0)


def _working_set(graph: LoweredGraph, pipeline: Pipeline, chosen: Sequence[PricedCandidate]) -> int:
    """Rings and accumulators, and the most that one stage needs of what stages can share."""
    held = most = 0
    passing: dict[Buffer, int] = {}
    for footprint, option in zip(pipeline.footprints, chosen, strict=True):
        ring = pipeline.rings.get(footprint.output)
        if ring and ring.transient:
            passing[footprint.output] = graph.padded(ring.size)
        elif ring:
            held += graph.padded(ring.size)
        accumulators = sum(
            graph.room(operand.buffer)
            for launch in option.candidate.setup
            for operand in launch.operands
            if operand.buffer.kind is BufferKind.SCRATCH and operand.access is Access.WRITE
        )
        held += accumulators
        scratch = graph.scratch(option.candidate.launches) - accumulators
        most = max(most, sum(passing.values()) + scratch)
        passing = {b: n for b, n in passing.items() if pipeline.last_reader(b) is not footprint}
    return held + most
