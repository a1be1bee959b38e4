"""Each part of the scheduler by itself, on graphs small enough to work out by hand."""

import math
from dataclasses import replace

import pytest

from snugfit.backends.cpu.backend import CpuBackend
from snugfit.board import Board
from snugfit.cores.counts import REAL, SCALAR, Counts
from snugfit.costs import price_work
from snugfit.ir import operations as op
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Reach, Rows
from snugfit.ir.launch import Candidate, Kernel, Launch, Stream, Work
from snugfit.ir.program import View
from snugfit.schedule import Schedule, Technique, assemble, orientations
from snugfit.schedule.footprint import Footprint, Read
from snugfit.schedule.groups import stream_group, whole_groups
from snugfit.schedule.order import delay_views, lowest_peak_order
from snugfit.schedule.partition import fastest_partition, smallest_partition
from snugfit.schedule.pipeline import Pipeline, periods_of
from snugfit.schedule.scheduler import MAX_SLOWDOWN
from snugfit.schedule.search_space import SearchSpace
from tests.passes.literal import ADD, TANH, Literal
from tests.schedule.parts import ALL, names, order_of, scheduler_of

ROW = 4 * 2 * 4  # bytes: four pixels of two float channels
MEAN = op.Reduce(op.Statistic.MEAN, (1, 2))


def convolutions(*heights):
    net = Literal()
    x = net.input((1, 20, 4, 2))
    for height in heights:
        x = net.convolve(x, height)
    return net.graph(x)


def firsts(order):
    return [operator.candidates[0] for operator in order.operators]


def footprint(name, height, source=None, reach=None):
    """Of one byte a row."""
    reads = (Read(source.output, Rows(source.height, 1, reach or Reach())),) if source else ()
    return Footprint(height, reads, frozenset(), Buffer(name, height), Rows(height, 1))


@pytest.mark.parametrize("band", range(1, 9))
def test_a_price_is_the_sum_over_the_calls(band):
    work = Work(call=100 * SCALAR, row=10 * SCALAR + REAL, leftover={2: SCALAR, 4: 3 * SCALAR})
    launch = Launch(Kernel("k", work=work), (), "cpu", height=7)
    calls = [min(band, 7 - first) for first in range(0, 7, band)]
    priced = price_work(launch, Counts(scalar=1, real=30).at)
    assert priced.in_bands(band) == sum(100 + 40 * n + n % 2 + n % 4 * 3 for n in calls)
    assert priced.whole == Counts(scalar=1, real=30).at(work.for_rows(7))


def test_what_is_live_before_each_operator():
    net = Literal()
    x = net.input((1, 10, 4, 2))
    order = order_of(net.graph(net.add(ADD, net.convolve(net.convolve(x)), x)))
    assert order.live[:4] == [10 * ROW, 20 * ROW, 20 * ROW, 10 * ROW]
    assert [names(order.dying(n, n + 1)) for n in range(3)] == [[], ["t0"], ["t1", "x"]]
    assert names(order.dying(0, 3)) == ["x"]


def test_a_view_keeps_its_source_alive_and_takes_no_room():
    net = Literal()
    flat = net.add(op.Reshape(), net.input((1, 10, 4, 2)), shape=(1, 80))
    order = order_of(net.graph(net.add(TANH, flat)))
    assert order.live[:2] == [10 * ROW, 10 * ROW]
    assert (order.dying(0, 1), order.operators[0].cycles) == ([], 0)


def test_the_order_finishes_one_wide_branch_before_the_next():
    net = Literal()
    x = net.input((1, 1, 1, 2))
    wide = [net.add(op.Broadcast(), x, shape=(1, 50, 1, 2)) for _ in range(2)]
    lowered = order_of(net.graph(*(net.add(MEAN, each) for each in wide))).graph
    found = [operator.outputs[0].name for operator in lowest_peak_order(lowered)]
    assert found in (["t0", "t2", "t1", "t3"], ["t1", "t3", "t0", "t2"])


def test_a_view_waits_for_its_first_reader():
    net = Literal()
    x = net.input((1, 10, 4, 2))
    flat, other = net.add(op.Reshape(), x, shape=(1, 80)), net.convolve(x)
    delayed = delay_views(order_of(net.graph(other, net.add(TANH, flat))).operators)
    assert [operator.outputs[0].name for operator in delayed] == ["t1", "t0", "t2"]


def test_a_view_that_has_no_rows_comes_before_the_stream_that_reads_it():
    net = Literal()
    gate = net.add(op.Reshape(), net.input((1, 2)), shape=(1, 1, 1, 2))
    product = net.add(
        op.Elementwise(op.Arithmetic.MULTIPLY), net.convolve(net.input((1, 10, 4, 2))), gate
    )
    delayed = delay_views(order_of(net.graph(product)).operators)
    assert [operator.outputs[0].name for operator in delayed] == ["t0", "t1", "t2"]


@pytest.mark.parametrize("reach", [Reach(2, -1, 3), Reach(1, -2, 5), Reach(1, 0, 2, divisor=2)])
def test_a_mirrored_footprint_touches_the_same_rows_from_the_bottom(reach):
    consumer = footprint("b", 6, footprint("a", 12), reach)
    ((_, rows),), ((_, mirrored),) = consumer.reads, consumer.mirrored().reads
    for y in range(6):
        from_bottom = {11 - row for row in mirrored.touched(range(5 - y, 6 - y))}
        assert from_bottom == set(rows.touched(range(y, y + 1)))


def test_strides_fix_the_periods():
    a = footprint("a", 12)
    b = footprint("b", 6, a, Reach(stride=2))
    c = footprint("c", 12, b, Reach(divisor=2))
    assert [periods_of([a, b, c])[each.output] for each in (a, b, c)] == [1, 2, 1]
    assert periods_of([a, footprint("apart", 12)]) is None
    both = replace(c, reads=(Read(a.output, Rows(12, 1)), Read(b.output, Rows(6, 1))))
    assert periods_of([a, b, both]) is None


@pytest.mark.parametrize(
    ("reach", "slots", "start", "transient"),
    [(Reach(), 1, 0, True), (Reach(1, -1, 3), 3, 1, False), (Reach(2, 0, 2), 2, 1, False)],
)
def test_a_ring_holds_what_its_reader_needs(reach, slots, start, transient):
    a = footprint("a", 12)
    b = footprint("b", 12 // reach.stride, a, reach)
    pipeline = Pipeline([a, b], periods_of([a, b]), {a.output}, band=1)
    assert pipeline.rings == {a.output: (slots, slots, transient)}
    assert pipeline.clocks[b.output].start == start


@pytest.mark.parametrize(("kept", "tensors"), [(False, 1), (True, 2)])
def test_a_result_takes_the_place_of_an_input_only_if_that_dies(kept, tensors):
    net = Literal()
    x = net.input((1, 10, 4, 2))
    order = order_of(net.graph(net.add(TANH, x)), preserved={x} if kept else set())
    assert [group.peak for group in whole_groups(order, 0)] == [tensors * 10 * ROW]


def test_a_streams_peak_counts_rings_and_overlap():
    order = order_of(convolutions(1, 3), ALL - {Technique.OVERLAP})
    group = stream_group(order, 0, len(order.operators), firsts(order), band=1)
    assert (group.peak, group.overlaps) == ((20 + 3 + 18) * ROW, False)
    assert group.cycles > sum(operator.cycles for operator in order.operators)

    order = order_of(convolutions(1, 3))
    group = stream_group(order, 0, len(order.operators), firsts(order), band=1)
    assert (group.peak, group.overlaps) == ((20 + 3) * ROW, True)


def test_a_pinned_tensor_is_never_a_ring():
    graph = convolutions(1, 3)
    order = order_of(graph, pins={graph.operators[0].output: "workspace"})
    assert stream_group(order, 0, len(order.operators), firsts(order), band=1).pipeline.rings == {}


def test_a_stream_takes_the_candidate_that_accumulates_and_a_lone_operator_does_not():
    net = Literal()
    order = order_of(net.graph(net.add(MEAN, net.convolve(net.input((1, 20, 4, 2))))))
    space = SearchSpace(order)
    (alone,), together = space.wholes[1], space.stream(0, 2, band=1)
    assert not alone.chosen[0].candidate.finish
    assert together.chosen[1].candidate.finish
    # Floats are summed from the top, so that every schedule gives the same bits.
    assert stream_group(order, 0, 2, together.chosen, 1, upward=True) is None


def test_no_stream_beats_its_bound():
    space = SearchSpace(order_of(convolutions(3, 1, 5, 2)))
    bounds = list(space.bounds(0))
    assert [bound.stop for bound in bounds] == [1, 2, 3, 4]
    for bound in bounds:
        for group in space.groups(0, bound.stop, math.inf):
            assert group.peak >= bound.peak
            assert group.peak >= bound.own_peak or bound.own_peak == math.inf
            least = sum(operator.cycles for operator in space.order.operators[: bound.stop])
            assert group.cycles >= least + bound.overhead


def partitions(space, start=0):
    """Every one of them."""
    if start == len(space.order.operators):
        yield ()
        return
    streams = (
        group
        for bound in space.bounds(start)
        for group in space.groups(start, bound.stop, math.inf)
    )
    for group in (*space.wholes[start], *streams):
        yield from ((group, *rest) for rest in partitions(space, group.stop))


@pytest.mark.parametrize("techniques", [ALL, ALL - {Technique.OVERLAP}])
def test_the_search_finds_the_best_of_all_partitions(techniques):
    net = Literal()
    wide = net.add(op.Broadcast(), net.convolve(net.input((1, 20, 1, 2)), 3), shape=(1, 18, 9, 2))
    order = order_of(net.graph(net.add(MEAN, net.convolve(wide, 3))), techniques)
    every = [Schedule(order, groups) for groups in partitions(SearchSpace(order))]
    least = min(schedule.peak for schedule in every)
    assert smallest_partition(SearchSpace(order)).peak == least
    assert fastest_partition(SearchSpace(order), least - 1) is None
    for limit in {schedule.peak for schedule in every}:
        best = min(schedule.cycles for schedule in every if schedule.peak <= limit)
        assert fastest_partition(SearchSpace(order), limit).cycles == pytest.approx(best)


class TwoSpeeds(CpuBackend):
    """Offers each operator on whole tensors: fast with 1,000 bytes of scratch, or slow without."""

    slowdown = 2

    def lower(self, operator, buffers):
        def candidate(name, cycles, *scratch):
            read = Operand("input", buffers[operator.inputs[0]], Access.READ)
            written = Operand("output", buffers[operator.output], Access.WRITE)
            kernel = Kernel(name, work=Work(cycles * SCALAR))
            return Candidate((Launch(kernel, (read, written, *scratch), "cpu"),))

        scratch = Operand("work", Buffer("work", 1000, kind=BufferKind.SCRATCH), Access.SCRATCH)
        return [candidate("lean", 100 * self.slowdown), candidate("fast", 100, scratch)]


def kernels(schedule):
    return [each.candidate.launches[0].kernel.name for g in schedule.groups for each in g.chosen]


@pytest.mark.parametrize(("slowdown", "default"), [(MAX_SLOWDOWN - 0.01, "lean"), (1.13, "fast")])
def test_scratch_is_traded_for_speed(slowdown, default, monkeypatch):
    monkeypatch.setattr(TwoSpeeds, "slowdown", slowdown)
    scheduler = scheduler_of(convolutions(1), backend=TwoSpeeds(Board().devices[0], Board()))
    assert (kernels(scheduler.fastest), scheduler.fastest.peak) == (["fast"], 40 * ROW + 1000)
    assert kernels(scheduler.within(40 * ROW + 999)) == ["lean"]
    assert kernels(scheduler.economical()) == [default]


def test_the_frontier_gets_smaller_and_slower():
    scheduler = scheduler_of(convolutions(3, 3, 3))
    frontier = list(scheduler.frontier(math.inf))
    peaks, speeds = zip(*((each.peak, each.cycles) for each in frontier), strict=True)
    assert list(peaks) == sorted(set(peaks), reverse=True)
    assert list(speeds) == sorted(speeds)
    assert (peaks[0], peaks[-1]) == (scheduler.fastest.peak, scheduler.least_peak)


def test_overlapping_streams_run_down_and_up_in_turn():
    order = order_of(convolutions(1, 1, 1))
    groups = (stream_group(order, n, n + 1, [option], 1) for n, option in enumerate(firsts(order)))
    ways = orientations(Schedule(order, tuple(groups)))
    directions = {tuple(group.upward for group in way.groups) for way in ways}
    assert directions == {(False, True, False), (True, False, True)}


def test_assembly_shrinks_a_ring_and_times_the_stages():
    order = order_of(convolutions(1, 3))
    entry = assemble(
        "m", Schedule(order, (stream_group(order, 0, len(order.operators), firsts(order), 1),))
    )
    (stream,) = (each for each in entry.function.body if isinstance(each, Stream))
    assert [(stage.start, stage.period) for stage in stream.stages] == [(0, 1), (2, 1)]
    ring = stream.stages[0].launch.operands[-1]
    assert (ring.buffer.size, ring.rows.ring, ring.rows.height) == (3 * ROW, 3, 20)


@pytest.mark.parametrize(("alignment", "is_view"), [(ROW, True), (2 * ROW, False)])
def test_a_slice_is_a_view_only_where_the_pools_alignment_allows(alignment, is_view):
    net = Literal()
    rows = op.Slice.of([range(1), range(1, 5), range(4), range(2)])
    order = order_of(net.graph(net.add(rows, net.input((1, 10, 4, 2)))), alignment=alignment)
    entry = assemble("m", Schedule(order, tuple(whole_groups(order, 0))))
    assert isinstance(entry.function.body[-1], View) == is_view


def test_no_result_overwrites_bytes_that_a_view_still_needs():
    net = Literal()
    x = net.convolve(net.input((1, 10, 4, 2)))
    flat = net.add(op.Reshape(), x, shape=(1, 80))
    order = order_of(net.graph(net.add(TANH, x), net.add(TANH, flat)))
    entry = assemble("m", Schedule(order, tuple(whole_groups(order, n)[0] for n in range(4))))
    first, second = entry.function.body[-2:]
    assert (first.overwrites, second.overwrites.name) == (None, flat.name)
