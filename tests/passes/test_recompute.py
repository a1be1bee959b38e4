"""Computing a tensor again, in place of keeping it."""

import json
import random

import pytest

import snugfit
from snugfit.ir import operations as op
from snugfit.passes.recompute import choose_drops, recompute
from tests.passes.literal import MULTIPLY, TANH, Literal, floats, kinds, rewritten
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

MEAN = op.Reduce(op.Statistic.MEAN, (1, 2))


def widened(g, image, channels=16):
    weights, bias = floats([[[[1] * image.shape[3]]]] * channels), floats([0] * channels)
    return g.add(op.Convolution(op.Window(1), op.Window(1)), image, weights, bias, device="cpu")


def gated(g, wide):
    gate = g.add(TANH, g.add(MEAN, wide, device="cpu"), device="cpu")
    return g.add(MULTIPLY, wide, gate, device="cpu")


def block(channels=16):
    g = Literal()
    wide = g.add(TANH, widened(g, g.input((1, 8, 8, 2)), channels), device="cpu")
    return g.graph(g.add(MEAN, gated(g, wide), device="cpu"))


def forms(graph, device="cpu", keep=frozenset(), resident=frozenset()):
    choices = choose_drops(graph, device, keep, resident, lambda operator: 1)
    return [rewritten(recompute, graph, dropped) for dropped in choices]


def test_the_producers_run_again_for_the_reader_that_waits():
    (graph,) = forms(block())
    assert kinds(graph) == [
        *("Convolution", "Unary", "Reduce", "Unary"),
        *("Convolution", "Unary", "Elementwise", "Reduce"),
    ]
    assert graph.operators[0].inputs == graph.operators[4].inputs


def test_nothing_is_repeated_unless_its_sources_are_smaller():
    assert not forms(block(channels=2))


def test_a_source_that_is_resident_costs_nothing():
    graph = block(channels=2)
    assert forms(graph, resident={*graph.inputs})


def test_other_devices_and_kept_tensors_are_not_repeated():
    graph = block()
    assert not forms(graph, "npu")
    assert not forms(graph, keep={graph.operators[1].output})


def test_an_output_stays():
    g = Literal()
    wide = widened(g, g.input((1, 8, 8, 2)))
    assert not forms(g.graph(wide, gated(g, wide)))


def test_a_later_block_repeats_an_earlier_product_but_not_its_mean():
    g = Literal()
    twice = gated(g, gated(g, widened(g, g.input((1, 8, 8, 2)))))
    (graph,) = forms(g.graph(g.add(MEAN, twice, device="cpu")))
    assert [kinds(graph).count(kind) for kind in ("Convolution", "Reduce")] == [3, 3]


def excited(net, x, channels, kernel=3, stride=1, *, flat=False):
    """An inverted residual block with squeeze and excitation."""
    wide = net.depthwise(net.conv(x, channels, 1, activation="RELU6"), kernel, stride)
    if flat:
        gate = net.reshape(net.fully_connected(net.mean(wide), channels), (1, 1, 1, channels))
    else:
        gate = net.conv(net.conv(net.mean(wide, keep_dims=True), 4, 1), channels, 1)
    narrow = net.conv(net.mul(wide, gate), x.shape[3], 1)
    return net.add(x, narrow) if stride == 1 else narrow


def classifier(tail, *, flat=False):
    """`tail` layers take time, but little memory."""
    net = Network()
    x = excited(net, net.input((1, 24, 16, 4)), 32, flat=flat)
    x = net.conv(x, 48, 3, 4)
    for _ in range(tail):
        x = net.conv(x, 48)
    net.mean(x)
    return net


@pytest.mark.parametrize("flat", [False, True])
def test_the_default_repeats_what_is_cheap(flat, tmp_path):
    path = classifier(tail=8, flat=flat).save(tmp_path / "m.tflite")
    off = ["tiles"], ["tiles", "recompute"]
    plan, kept = (snugfit.plan(path, cpu="cortex-m4", without=x) for x in off)
    assert plan.ram < 0.5 * kept.ram
    assert plan.cycles < 1.12 * kept.cycles
    savings = json.loads(plan.to_json())["models"][0]["savings"]
    assert savings["recompute"] == pytest.approx(kept.ram - plan.ram, rel=0.05)


def test_a_repeat_reads_the_same_constants(tmp_path):
    layout = plan_models(classifier(tail=8).save(tmp_path / "m.tflite"), cpu="cortex-m4").layout
    expanding = [launch for launch in layout.launches if launch.source.index == 0]
    tables = [o.buffer for launch in expanding for o in launch.operands if o.buffer.data]
    addresses = [layout.program.addresses[table] for table in tables]
    assert len(addresses) == 2 * len(set(addresses)) > 0


@pytest.mark.slow
def test_what_is_dear_is_repeated_only_to_fit(tmp_path):
    path = classifier(tail=0).save(tmp_path / "m.tflite")
    default = snugfit.plan(path, cpu="cortex-m4")
    assert default.ram == snugfit.plan(path, cpu="cortex-m4", without=["recompute"]).ram
    assert snugfit.plan(path, cpu="cortex-m4", ram=default.ram // 2).cycles > 1.12 * default.cycles


def random_gates(seed):
    net, choose = Network(seed), random.Random(seed)
    shape = (1, choose.randint(14, 25), choose.randint(3, 9), choose.randint(1, 3))
    x = net.conv(net.input(shape, choose.choice(["int8", "int8", "float32"])), 3)
    for _ in range(choose.randint(1, 3)):
        channels = choose.randint(17, 41)
        if choose.random() < 0.3:  # a long skip connection
            skip = net.conv(x, channels)
            small = net.conv(net.conv(skip, 4, 3, 2), channels, 5)
            x = net.conv(net.add(skip, net.resize_nearest(small, skip.shape[1:3])), 3, 1)
        else:
            kernel, stride = choose.choice([1, 3, 3, 5]), choose.choice([1, 1, 1, 2])
            x = excited(net, x, channels, kernel, stride, flat=choose.random() < 0.5)
    return net


def is_repeated(plan):
    return any(":repeat" in buffer["id"] for buffer in json.loads(plan.to_json())["buffers"])


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(range(3), marks=pytest.mark.slow),
        pytest.param(range(3, 16), marks=pytest.mark.exhaustive),
    ],
)
def test_the_smallest_schedules_give_the_same_bits(seeds, tmp_path):
    repeated = 0
    for seed in seeds:
        path = random_gates(seed).save(tmp_path / "m.tflite")
        options = [{}, {"stream_input": True}, {"io": "caller"}][seed % 3] | {"cpu": "cortex-m4"}
        options["ram"] = snugfit.trade_off(path, **options)[-1].ram
        repeated += is_repeated(snugfit.plan(path, **options))
        result = snugfit.verify(path, target="host", runs=2, **options)
        assert result.ok, f"seed {seed}: {result.summary()}"
    assert repeated > len(seeds) / 2
