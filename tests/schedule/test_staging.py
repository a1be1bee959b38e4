"""Memories have a price, and constants are copied to a faster one where that pays and fits."""

import json
from dataclasses import replace

import pytest

import snugfit
from snugfit.board import Board, Device, Pool, PoolKind, Speed
from snugfit.board.waits import Waits, data_waits
from snugfit.checker import check
from snugfit.errors import UnsafePlanError
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

SLOW = Speed(read_latency=8)


def board(flash=SLOW, *workspace, cpu="cortex-m4"):
    constants = Pool("flash", PoolKind.CONSTANT, speed=flash)
    return Board((Device("cpu", cpu),), workspace or (Pool("ram"),), (constants,))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its weights are several times the size of its tensors."""
    net = Network(3)
    net.conv(net.conv(net.input((1, 12, 6, 16)), 38), 64)
    path = tmp_path_factory.mktemp("staging") / "wide.tflite"
    path.write_bytes(net.to_bytes())
    return path


def copies(plan):
    steps = json.loads(plan.to_json())["steps"]
    return [step for step in steps if step.get("kernel") == "snugfit_stage"]


@pytest.mark.parametrize(
    ("speed", "clock", "expected"),
    [
        (Speed(), None, Waits()),
        (Speed(read_bandwidth=8), None, Waits()),
        (Speed(read_latency=5, burst_bytes=(("cpu", 8),)), None, Waits(read=5, burst=8)),
        (Speed(read_bandwidth=0.5, write_latency=3), None, Waits(read=7, write=3)),
        (Speed(clock_hz=50e6, read_bandwidth=4, read_latency=2), 200e6, Waits(read=11)),
    ],
)
def test_waits_are_the_cpus_cycles_beyond_a_word_a_cycle(speed, clock, expected):
    cpu = Device("cpu", "cortex-m4", clock_hz=clock)
    assert data_waits(Pool("memory", speed=speed), cpu) == expected


def test_weights_are_staged_only_from_a_memory_that_is_slow(model):
    assert copies(snugfit.plan(model, board=board(), optimize="speed"))
    cached = replace(SLOW, cache_bytes=1 << 16)
    for fast in (board(Speed()), board(cached), board(SLOW, Pool("ram", speed=SLOW))):
        assert not copies(snugfit.plan(model, board=fast, optimize="speed"))
    assert not copies(snugfit.plan(model, board=board(), optimize="none"))


def test_slices_that_fit_the_cache_need_no_copy(model):
    none, small = (board(replace(SLOW, cache_bytes=size)) for size in (0, 8192))
    plan = snugfit.plan(model, board=small, optimize="none")
    assert len(json.loads(plan.to_json())["steps"]) > 2
    assert plan.cycles < snugfit.plan(model, board=none, optimize="none").cycles / 1.5
    assert snugfit.verify(model, board=small, target="host", runs=1).ok


def test_staging_never_raises_the_defaults_ram(model):
    slow, fast = (snugfit.plan(model, board=board(flash)) for flash in (SLOW, Speed()))
    assert slow.ram <= fast.ram
    assert slow.cycles > fast.cycles


def test_weights_are_staged_in_a_pool_that_is_faster(model):
    pools = Pool("psram", speed=SLOW), Pool("sram", capacity=40_000)
    plan = snugfit.plan(model, board=board(SLOW, *pools), optimize="speed")
    staged = [b for b in json.loads(plan.to_json())["buffers"] if ":staged" in b["id"]]
    assert {buffer["pool"] for buffer in staged} == {"sram"}


def test_weights_that_are_pinned_to_a_fast_pool_stay_there(model):
    slow = board()
    fast = Pool("itcm", PoolKind.CONSTANT, reserved=True)
    two = replace(slow, constant_pools=(*slow.constant_pools, fast))
    graph = plan_models(model).models[0].graph
    pins = {operator.inputs[1].name: "itcm" for operator in graph.operators}
    assert not copies(snugfit.plan(model, board=two, optimize="speed", pins=pins))


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.slow
def test_less_ram_takes_smaller_slices_and_gives_the_same_bits(model, cpu):
    options = {"board": board(cpu=cpu), "optimize": "speed"}
    points = snugfit.trade_off(model, **options)
    assert [point.cycles for point in points] == sorted(point.cycles for point in points)
    plans = [snugfit.plan(model, ram=point.ram, **options) for point in points[:3]]
    assert len(copies(plans[0])) < len(copies(plans[-1]))
    assert snugfit.verify(model, ram=plans[-1].ram, runs=1, **options).ok


def test_a_stream_stages_each_band_and_shares_the_room(tmp_path):
    net = Network(4)
    x = net.input((1, 24, 24, 4))
    for channels in (24, 24, 4):
        x = net.conv(x, channels)
    (path := tmp_path / "tall.tflite").write_bytes(net.to_bytes())
    options = {"board": board(), "optimize": "speed", "ram": 14_000}
    assert sum("stream" in step for step in copies(snugfit.plan(path, **options))) > 1
    assert snugfit.verify(path, runs=1, **options).ok


def test_the_checker_refuses_a_call_whose_weights_were_not_staged(model):
    layout = plan_models(model, board=board(), optimize="speed").layout
    (entry,) = layout.program.entries
    copy = next(each for each in layout.launches if each.kernel.name == "snugfit_stage")
    body = tuple(statement for statement in entry.function.body if statement is not copy)
    entry = replace(entry, function=replace(entry.function, body=body))
    with pytest.raises(UnsafePlanError, match=":staged"):
        check(replace(layout, program=replace(layout.program, entries=(entry,))))


def test_the_summary_and_the_plan_give_the_time(model):
    plan = snugfit.plan(model, board="stm32l4r5", optimize="speed")
    document = json.loads(plan.to_json())
    (described,) = document["models"]
    assert described["estimated_cycles"] == plan.cycles > described["estimated_waits"] > 0
    by_step = sum(step["estimated_cycles"] for step in document["steps"])
    assert by_step == pytest.approx(plan.cycles, abs=len(document["steps"]))
    assert f"modelled estimate; {plan.cycles / 120_000:.1f} ms at 120 MHz" in plan.summary()
    assert described["speed_scratch"] > 0 <= min(described["savings"].values())
    assert "Where the time goes" in plan.to_html()
    assert "no memory waits" in snugfit.plan(model, cpu="cortex-m4").summary()


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_the_portable_convolutions_run_in_slices(dtype, tmp_path):
    net = Network(5)
    net.conv(net.input((1, 7, 6, 16), dtype), 48)
    path = net.save(tmp_path / "wide.tflite")
    options = {"board": board(replace(SLOW, cache_bytes=5120), cpu="portable"), "optimize": "none"}
    assert len(json.loads(snugfit.plan(path, **options).to_json())["steps"]) > 1
    assert snugfit.verify(path, runs=1, **options).ok


def test_an_accelerators_time_is_said_to_be_left_out(corpus):
    plan = snugfit.plan(corpus / "models/kws.tflite", board="corstone-300")
    assert all("share alone" in text for text in (plan.summary(), plan.to_json(), plan.to_html()))


@pytest.mark.slow
def test_what_fits_without_slow_flash_fits_with_it(corpus):
    path = corpus / "models/resnet.tflite"
    ram = snugfit.plan(path, cpu="cortex-m4").ram
    for goal in ("ram", "speed"):
        assert snugfit.plan(path, board="stm32l4r5", optimize=goal, ram=ram).ram <= ram
    assert snugfit.trade_off(path, board="stm32l4r5")[-1].ram <= ram


def test_speed_leaves_a_slow_pool_empty_if_that_is_faster(model):
    fast = Pool("tcm", capacity=12_000, speed=Speed(read_bandwidth=4))
    alone, both = (
        snugfit.plan(model, board=board(SLOW, *pools), optimize="speed")
        for pools in ([fast], [fast, Pool("psram", speed=Speed(read_latency=6))])
    )
    assert both.cycles <= 1.02 * alone.cycles


def test_a_schedule_with_smaller_tables_is_tried_when_flash_is_short(tmp_path):
    net = Network(5)
    net.fully_connected(net.conv(net.input((1, 24, 24, 1)), 16, (7, 7)), 3, depth=24 * 24 * 16)
    path = net.save(tmp_path / "m.tflite")
    small, fast = (snugfit.plan(path, cpu="cortex-m55", optimize=g) for g in ("ram", "speed"))
    assert small.constants != fast.constants
    room = min(small.constants, fast.constants)
    tight = Board(constant_pools=(Pool("flash", PoolKind.CONSTANT, room),))
    for goal in ("ram", "speed"):
        assert snugfit.plan(path, board=tight, cpu="cortex-m55", optimize=goal).constants <= room


def test_absurd_speeds_still_give_a_plan_and_cycles(model):
    huge = {"burst_bytes": (("cpu", 1 << 32),), "cache_bytes": 1 << 32, "code_cache_bytes": 1 << 40}
    absurd = board(Speed(clock_hz=1e-150, read_bandwidth=1e-150, **huge))
    absurd = replace(absurd, devices=(Device("cpu", "cortex-m4", clock_hz=1e9),))
    result = snugfit.verify(model, board=absurd, runs=1, reference=False)
    assert result.ok
    assert result.wait_cycles > 0
