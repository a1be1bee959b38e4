"""Strips and slices. `verify` holds each layer to `--optimize none`, and poisons dead bytes."""

import json
import random

import pytest

import snugfit
from snugfit.errors import DoesNotFitError
from snugfit.schedule.groups import Group
from tests.backends import weighted_layers
from tests.support.corpus import corpus_file
from tests.support.random_networks import random_bottlenecks
from tests.support.tflite_builder import Network

CPUS = ("portable", "cortex-m4", "cortex-m55")


def tiles(plan):
    """The distinct ones, as (axis, start, end, length), in the order in which they run."""
    steps = json.loads(plan.to_json())["steps"]
    return list(dict.fromkeys(tuple(step["tile"].values()) for step in steps if "tile" in step))


def smallest(path, **options):
    return snugfit.trade_off(path, **options)[-1].ram


def bottleneck(dtype="int8", dilation=1):
    net = Network(0)
    x = net.conv(net.input((1, 21, 19, 3), dtype), 45, 1)
    net.mean(net.conv(net.depthwise(x, stride=2, dilation=dilation), 4, 1))
    return net


def stack():
    net = Network(0)
    x = net.input((1, 61, 61, 2))
    for _ in range(3):
        x = net.conv(x, 12)
    net.conv(x, 1, 3, 4)
    return net


def test_slices_cover_the_channels_and_spare_the_wide_ring(tmp_path):
    path = bottleneck().save(tmp_path / "m.tflite")
    options = {"cpu": "cortex-m4", "stream_input": True}
    assert smallest(path, without=["tiles"], **options) > 3 * 19 * 45 > 1600
    found = tiles(snugfit.plan(path, ram=1600, **options))
    assert {(axis, length) for axis, _, _, length in found} == {("channels", 45)}
    assert [n for _, start, end, _ in found for n in range(start, end)] == list(range(45))


def test_strips_cover_the_columns_and_the_fewest_are_taken(tmp_path):
    path = stack().save(tmp_path / "m.tflite")
    options = {"cpu": "cortex-m4", "io": "caller", "optimize": "speed"}
    by_rows = snugfit.plan(path, cpu="cortex-m4", io="caller", without=["tiles"]).ram
    assert not tiles(snugfit.plan(path, ram=by_rows, **options))
    wide, narrow = (snugfit.plan(path, ram=by_rows * n // 10, **options) for n in (7, 4))
    assert tiles(wide) == [("columns", 0, 8, 16), ("columns", 8, 16, 16)]
    assert [n for _, start, end, _ in tiles(narrow) for n in range(start, end)] == list(range(16))
    assert len(tiles(narrow)) > 2
    assert narrow.cycles > wide.cycles


def test_the_memory_map_shows_each_tile(tmp_path):
    path = stack().save(tmp_path / "m.tflite")
    plan = snugfit.plan(path, cpu="cortex-m4", io="caller", optimize="speed", ram=4000)
    labels = [f"columns {start} to {end - 1} of {length}" for _, start, end, length in tiles(plan)]
    assert len(labels) > 1
    assert all(label in plan.to_html() for label in labels)
    assert "columns 0 to" in plan._repr_svg_()


def test_a_streamed_input_is_never_asked_for_twice(tmp_path):
    path = stack().save(tmp_path / "m.tflite")
    options = {"cpu": "cortex-m4", "io": "caller", "stream_input": True}
    plan = snugfit.plan(path, ram=smallest(path, **options), **options)
    kernels = [step.get("kernel") for step in json.loads(plan.to_json())["steps"]]
    assert kernels.count("snugfit_read_rows") == 1


def test_a_pinned_tensor_stays_whole(tmp_path):
    net = Network(0)
    x = net.conv(net.input((1, 21, 19, 3)), 45, 1, name="wide")
    net.mean(net.depthwise(x))
    path = net.save(tmp_path / "m.tflite")
    with pytest.raises(DoesNotFitError):
        snugfit.plan(path, io="caller", ram=21 * 19 * 45 - 1, pins={"wide": "workspace"})


@pytest.mark.slow
def test_attention_runs_a_head_and_some_queries_at_a_time(tmp_path):
    net = Network(0)
    heads, tokens, depth = 2, 48, 4

    def product(left, right, columns, **options):
        result = weighted_layers.activation(net, (1, heads, tokens, columns), "int8", 2)
        net.operator("BATCH_MATMUL", [left, right], [result], "BatchMatMulOptions", **options)
        return result

    query, key, value = (net.input((1, heads, tokens, depth)) for _ in range(3))
    scores = product(query, key, tokens, AdjY=True)
    weights = net.tensor(scores.shape, "int8", scale=1 / 256, zero_point=-128)
    net.operator("SOFTMAX", [scores], [weights], "SoftmaxOptions", Beta=1.0)
    path = net.save(tmp_path / "m.tflite", [product(weights, value, depth)])
    options = {"io": "caller", "ram": tokens * tokens // 2}
    assert {axis for axis, *_ in tiles(snugfit.plan(path, **options))} == {"columns"}
    result = snugfit.verify(path, target="host", runs=1, reference=False, **options)
    assert result.ok, result.summary()


@pytest.mark.slow
@pytest.mark.parametrize("dilation", [1, 2])
def test_floats_keep_their_bits_in_a_last_slice_of_one_channel(dilation, tmp_path):
    path = bottleneck("float32", dilation).save(tmp_path / "m.tflite")
    limit = smallest(path, stream_input=True)
    assert ("channels", 44, 45, 45) in tiles(snugfit.plan(path, stream_input=True, ram=limit))
    result = snugfit.verify(path, runs=1, reference=False, stream_input=True, ram=limit)
    assert result.ok, result.summary()


def verify_under_tight_limits(seeds, folder, target=None, **fixed):
    """Returns the kinds of tiles that were used."""
    axes = set()
    for seed in seeds:
        choose = random.Random(seed)
        dtype = "float32" if seed % 5 == 4 else "int8"
        path = random_bottlenecks(seed, dtype=dtype).save(folder / "m.tflite")
        options = {
            "cpu": CPUS[seed % 3],
            "io": choose.choice(["pool", "caller", "caller"]),
            "stream_input": choose.random() < 0.3,
            "optimize": choose.choice(["ram", "speed"]),
        } | fixed
        options["ram"] = max(choose.choice(snugfit.trade_off(path, **options)[-3:]).ram, 1)
        plan = snugfit.plan(path, **options)
        assert plan.ram <= options["ram"]
        axes |= {axis for axis, *_ in tiles(plan)}
        result = snugfit.verify(path, target=target or options["cpu"], runs=2, **options)
        assert result.ok, f"seed {seed}: {result.summary()}"
    return axes


@pytest.mark.needs_tflm
@pytest.mark.slow
def test_random_networks_give_the_same_bits(tmp_path):
    axes = verify_under_tight_limits(range(5, 15), tmp_path, "host")
    assert axes == {"columns", "channels"}


@pytest.mark.needs_tflm
@pytest.mark.needs_arm
@pytest.mark.slow
@pytest.mark.parametrize("cpu", CPUS[1:])
def test_random_networks_give_the_same_bits_on_a_core(cpu, tmp_path):
    assert verify_under_tight_limits(range(2, 5), tmp_path, cpu=cpu) == {"columns", "channels"}


@pytest.mark.slow
def test_by_default_tiles_never_raise_ram_or_pass_the_slowdown(tmp_path, monkeypatch):
    saved = 0
    for seed in range(100, 120):
        path = random_bottlenecks(seed).save(tmp_path / "m.tflite")
        options = {"cpu": CPUS[seed % 3], "io": "caller", "stream_input": seed % 2 == 0}
        tiled, rows = (snugfit.plan(path, without=off, **options) for off in ([], ["tiles"]))
        with monkeypatch.context() as patch:  # the slowdown counts no scratch for speed
            patch.setattr(Group, "upgraded", lambda group, limit: group)
            fast = snugfit.plan(path, optimize="speed", **options)
        assert tiled.ram <= rows.ram, seed
        assert tiled.cycles <= max(1.12 * fast.cycles, rows.cycles), seed
        saved += tiled.ram < rows.ram
    assert saved >= 3


@pytest.mark.slow
def test_a_streamed_input_is_stored_for_strips_if_nothing_else_fits(tmp_path):
    net = Network(0)
    x = net.input((1, 12, 61, 1))
    for _ in range(3):
        x = net.conv(x, 24, (5, 3))
    net.conv(x, 1, 3, 4)
    path = net.save(tmp_path / "m.tflite")
    least = smallest(path)
    assert smallest(path, stream_input=True) <= least
    assert tiles(snugfit.plan(path, stream_input=True, ram=least))


@pytest.mark.slow
def test_verify_follows_strips_into_an_output_that_an_option_changed(tmp_path):
    net = Network(0)
    x = net.quantize(net.input((1, 33, 33, 1), "float32"))
    net.dequantize(net.conv(net.conv(net.conv(x, 16), 16), 1))
    path, options = net.save(tmp_path / "m.tflite"), {"io": "caller", "quantized_io": True}
    options["ram"] = smallest(path, **options)
    assert "columns" in {axis for axis, *_ in tiles(snugfit.plan(path, **options))}
    result = snugfit.verify(path, runs=1, reference=False, **options)
    assert result.ok, result.summary()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "limit", "slowdown"),
    [
        ("exports/mobilenet_v2_035_144", 8_560, 2.0),
        ("exports/mcunet_vww5_80", 12_000, 1.5),
        ("models/mobilenet_v2", 65_536, 1.2),
    ],
)
def test_public_models_keep_tight_limits(name, limit, slowdown):
    path = corpus_file(f"{name}.tflite")
    options = {"cpu": "cortex-m4", "io": "caller", "optimize": "speed"}
    tight, fastest = snugfit.plan(path, ram=limit, **options), snugfit.plan(path, **options)
    assert tight.ram <= limit
    assert tight.cycles <= slowdown * fastest.cycles
