"""Correct plans of models, damaged in one way each."""

import random
from dataclasses import replace

import pytest

from snugfit.board import Board, Device, Pool
from snugfit.checker import check
from snugfit.ir.buffer import Access, Buffer, BufferKind, Operand, Reach, Rows
from snugfit.ir.launch import Kernel, Launch, Stream
from snugfit.ir.program import Address, Allocate, Entry, Function, Program
from snugfit.planner import Planner
from tests.checker.damage import (
    body_of,
    moved,
    moved_onto,
    named,
    refused,
    ring_shortened,
    with_body,
)
from tests.support.internals import plan_models
from tests.support.random_networks import random_network
from tests.support.tflite_builder import Network

ROW = 8 * 4  # bytes in a row of each image below


@pytest.fixture(scope="module")
def residual(tmp_path_factory):
    net = Network(0)
    x = net.conv(net.input((1, 24, 8, 4), name="image"), 4, name="x")
    y = net.conv(net.conv(x, 4, name="a"), 4, name="b")
    net.conv(net.add(x, y, name="sum"), 4, name="result")
    return net.save(tmp_path_factory.mktemp("residual") / "m.tflite")


@pytest.fixture(scope="module")
def whole(residual):
    return plan_models(residual, optimize="speed").layout


def test_a_tensor_on_top_of_a_live_one(whole):
    refused(moved_onto(whole, "b", "x"), "ADD")


def test_a_tensor_one_word_into_a_live_one(whole):
    refused(moved_onto(whole, "a", "x", shift=24 * ROW - 4), "same bytes")


def test_steps_out_of_order(whole):
    body = list(body_of(whole))
    body[-1], body[-2] = body[-2], body[-1]
    refused(with_body(whole, body), r"CONV_2D 'result'.* reads byte 0 of 'sum'")


def test_a_missing_last_step(whole):
    refused(with_body(whole, body_of(whole)[:-1]), "the caller of 'm' reads byte 0 of 'result'")


def test_a_misaligned_tensor(whole):
    refused(moved(whole, named(whole, "a"), Address("workspace", 10_001)), "needs alignment 4")


def test_a_pool_smaller_than_its_buffers(whole):
    workspace, constants = whole.pools
    short = replace(workspace, size=workspace.size - 1)
    refused(replace(whole, pools=(short, constants)), "outside the")


def test_a_pool_past_its_capacity(whole):
    workspace, constants = whole.pools
    tight = replace(workspace, pool=replace(workspace.pool, capacity=workspace.size - 1))
    refused(replace(whole, pools=(tight, constants)), "pool 'workspace' takes")


def test_a_pool_out_of_reach(whole):
    workspace, constants = whole.pools
    far = replace(workspace, pool=replace(workspace.pool, devices=("npu",)))
    refused(replace(whole, pools=(far, constants)), "runs on 'cpu', which cannot reach")


def test_a_tensor_in_flash(whole):
    refused(moved(whole, named(whole, "a"), Address("constants", 4096)), "in constant pool")


def test_different_constants_in_the_same_bytes(whole):
    first, *others = (b for b in whole.program.addresses if b.kind is BufferKind.CONSTANT)
    second = next(b for b in others if b.data != first.data)
    refused(moved(whole, second, whole.program.addresses[first]), "overlap, but differ")


def test_in_place_but_shifted(whole):
    taken = next(s.overwrites for s in body_of(whole) if isinstance(s, Launch) and s.overwrites)
    refused(moved_onto(whole, "sum", taken.name, shift=4), "same bytes")


def test_a_kept_input_that_is_overwritten(residual):
    layout = plan_models(residual, optimize="speed", keep_inputs=["image"]).layout
    refused(moved_onto(layout, "result", "image"), "the caller of 'm' reads byte 0 of 'image'")


def test_a_kept_input_that_another_model_overwrites(residual, tmp_path):
    net = Network(1)
    net.fully_connected(net.input((1, 32), name="features"), 4)
    other = net.save(tmp_path / "other.tflite")
    layout = plan_models(residual, other, optimize="speed", keep_inputs=["image"]).layout
    refused(moved_onto(layout, "features", "image"), "the caller of 'other' reads .* of 'image'")


def test_an_output_that_could_be_fed_back_on_top_of_an_input(tmp_path):
    net = Network(1)
    x, old = net.input((1, 64), name="x"), net.input((1, 16), name="old")
    net.fully_connected(net.add(net.fully_connected(x, 16), old), 16, name="new")
    layout = plan_models(net.save(tmp_path / "m.tflite"), optimize="none").layout
    refused(moved_onto(layout, "new", "x"), "between runs, the caller of 'm' reads .* of 'new'")


def test_a_write_to_the_callers_input(residual):
    layout = plan_models(residual, optimize="speed", io="caller").layout
    (image,) = layout.program.entries[0].inputs
    refused(moved(layout, named(layout, "a"), Address(image, 0)), "alignment|read-only")


def test_a_pinned_tensor_elsewhere(residual):
    board = Board((Device("cpu", "portable"),), (Pool("sram"), Pool("dma", reserved=True)))
    layout = plan_models(residual, board=board, pins={"image": "dma"}).layout
    refused(moved(layout, named(layout, "image"), Address("sram", 8192)), "not pinned")
    refused(moved(layout, named(layout, "result"), Address("dma", 8192)), "not pinned")


def test_a_view_away_from_its_source(tmp_path):
    net = Network(0)
    net.fully_connected(net.reshape(net.input((1, 4, 4, 2)), (1, 32), name="flat"), 3)
    layout = plan_models(net.save(tmp_path / "m.tflite"), without=["folding"]).layout
    refused(moved(layout, named(layout, "flat"), Address("workspace", 64)), "copies nothing")


def test_an_overlap_one_row_too_tight(tmp_path):
    net = Network(0)
    net.conv(net.input((1, 24, 8, 4), name="image"), 4, name="result")
    layout = plan_models(net.save(tmp_path / "m.tflite")).layout
    assert layout.ram == (24 + 2) * ROW
    image, result = (layout.program.addresses[named(layout, n)] for n in ("image", "result"))
    closer = ROW if result.offset < image.offset else -ROW
    refused(moved_onto(layout, "result", "result", closer), "same bytes")


def test_a_stream_swept_the_wrong_way(tmp_path):
    net = Network(0)
    net.conv(net.input((1, 24, 8, 4)), 4)
    layout = plan_models(net.save(tmp_path / "m.tflite")).layout
    *declarations, stream = body_of(layout)
    refused(with_body(layout, [*declarations, replace(stream, upward=not stream.upward)]), "rows")


def test_every_ring_one_row_too_short(tmp_path):
    net = Network(0)
    x = net.conv(net.input((1, 40, 8, 1)), 16)
    x = net.add(x, net.conv(net.conv(x, 16, dilation=2), 16))
    net.mean(net.conv(x, 16, kernel=(5, 3), stride=2))
    layout = plan_models(net.save(tmp_path / "m.tflite")).layout
    (stream,) = (statement for statement in body_of(layout) if isinstance(statement, Stream))
    rings = {
        operand.buffer: operand.rows.ring
        for stage in stream.stages
        for operand in stage.launch.operands
        if operand.rows and (operand.rows.ring or 0) > 1
    }
    assert len(rings) == 3
    for ring in rings:
        refused(ring_shortened(layout, ring), "reads byte|its ring has")


def really_works(layout):
    """Runs the plan on a memory in which each byte says which byte of which buffer it is."""
    memory, (entry,), addresses = {}, layout.program.entries, layout.program.addresses

    def cells(buffer, offset, size, position):
        start = addresses[buffer].offset + offset
        return {start + index: (buffer, position + index) for index in range(size)}

    def holds(wanted):
        return all(memory.get(address) == byte for address, byte in wanted.items())

    for buffer in entry.inputs:
        memory |= cells(buffer, 0, buffer.size, 0)
    for statement in entry.function.body:
        calls = statement.calls() if isinstance(statement, Stream) else []
        calls = [(statement, range(statement.height))] if isinstance(statement, Launch) else calls
        for launch, rows in calls:
            operands = [o for o in launch.operands if o.buffer.kind is not BufferKind.CONSTANT]
            used = [
                {a: b for span in o.spans(rows) for a, b in cells(o.buffer, *span).items()}
                for o in operands
            ]
            # At worst, a kernel writes all that it writes before it reads anything.
            for operand, bytes_ in zip(operands, used, strict=True):
                if operand.access is Access.UPDATE and not holds(bytes_):
                    return False
                if operand.access is not Access.READ:
                    memory |= bytes_
            if not all(map(holds, used)):
                return False
    return all(holds(cells(buffer, 0, buffer.size, 0)) for buffer in entry.outputs)


def test_the_verdict_is_that_of_a_run_byte_by_byte(tmp_path):
    verdicts = []
    for seed in range(25):
        path = random_network(seed, most_rows=12).save(tmp_path / "m.tflite")
        layout = plan_models(path, without=["views", "in-place"]).layout
        choose = random.Random(seed)
        buffers = [b for b in layout.program.addresses if b.kind is not BufferKind.CONSTANT]
        for buffer in choose.choices(buffers, k=4):
            offset = layout.program.addresses[buffer].offset
            offset = max(offset + 4 * choose.choice([-16, -1, 1, 16, layout.ram // 8]), 0)
            damaged = moved(layout, buffer, Address("workspace", offset))
            verdicts.append(really_works(damaged))
            if verdicts[-1]:
                check(damaged)
            else:
                refused(damaged, "reads byte|same bytes")
    assert 10 < sum(verdicts) < 90


def test_a_band_that_laps_its_ring_where_the_lost_rows_are_never_read():
    x, ring, y = Buffer("x", 16), Buffer("ring", 4), Buffer("y", 4)

    def launch(height, source, read, target, written):
        operands = (
            Operand("input", source, Access.READ, read),
            Operand("output", target, Access.WRITE, written),
        )
        return Launch(Kernel("rows"), operands, "cpu", height)

    body = (
        *map(Allocate, (x, ring, y)),
        launch(4, x, Rows(4, 4), ring, Rows(4, 4, ring=1)),
        launch(1, ring, Rows(4, 4, Reach(offset=3), ring=1), y, Rows(1, 4)),
    )
    program = Program((Entry(Function("main", (), body), (x,), (y,)),))
    refused(Planner(Board()).place(program), "4 rows of 'ring' at once, but its ring has 1")


def test_a_streamed_input_asked_for_from_the_bottom(tmp_path):
    net = Network(0)
    net.mean(net.conv(net.input((1, 24, 8, 4)), 4, kernel=1))
    layout = plan_models(net.save(tmp_path / "m.tflite"), stream_input=True).layout
    body = (replace(s, upward=True) if isinstance(s, Stream) else s for s in body_of(layout))
    refused(with_body(layout, body), "needs its rows from the top")
