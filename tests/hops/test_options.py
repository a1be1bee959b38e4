"""--hop and --time-axis: ports, messages, the summary, and what is weighed against RAM."""

import json

import numpy as np
import pytest

import snugfit
from snugfit.errors import DoesNotFitError, InputError
from tests.hops.listening import Listener, assert_matches_each_window, interpreter_for
from tests.onnx_frontend.running import parse, saved
from tests.support.tflite_builder import Network


def spotter(folder, padding="VALID", stride=1, flat=False, head="mean"):
    net = Network()
    x = net.input((1, 240) if flat else (1, 40, 6, 1), name="sound")
    x = net.reshape(x, (1, 40, 6, 1)) if flat else x
    x = net.conv(x, 16, (4, 3), (stride, 1), padding=padding)
    x = net.conv(net.depthwise(x, padding=padding), 16, 1)
    x = net.mean(x) if head == "mean" else net.max_pool(x, x.shape[1:3])
    net.fully_connected(x, 3)
    return net.save(folder / "m.tflite")


def described(plan):
    return json.loads(plan.to_json())["models"][0]


def test_the_input_shrinks_to_the_hop(tmp_path):
    library = snugfit.compile(spotter(tmp_path), hop=2)
    (port,) = described(library.plan)["inputs"]
    assert (port["shape"], port["size"]) == ([1, 2, 6, 1], 12)
    assert (port["window"], port["time_axis"]) == ([1, 40, 6, 1], 1)
    assert "#define M_SOUND_SIZE 12\n" in library.files["m.h"]


def test_a_run_does_one_step_of_each_layer_and_moves_no_history(tmp_path):
    path = spotter(tmp_path)
    whole, hopping = (snugfit.plan(path, hop=n, cpu="cortex-m4") for n in (None, 1))
    assert hopping.cycles < whole.cycles / 10
    steps = json.loads(hopping.to_json())["steps"]
    recalls = [step for step in steps if step.get("kernel") == "snugfit_recall"]
    assert "DEPTHWISE_CONV_2D" not in {step["operator"]["type"] for step in recalls}


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("shape", "hop"),
    [
        ({"head": "max"}, 1),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ({"flat": True}, 6),
                ({"flat": True}, 5),
                ({"stride": 2, "padding": "SAME"}, 3),
                ({}, 40),
                ({}, 55),
            ]
        ),
    ],
)
def test_any_hop_is_right(shape, hop, tmp_path):
    path = spotter(tmp_path, **shape)
    listener = Listener(snugfit.compile(path, hop=hop, optimize="speed"), tmp_path / "hop")
    assert_matches_each_window(listener, interpreter_for(path), runs=90)


def test_a_maximum_over_time_keeps_one_value_a_channel_for_each_step(tmp_path):
    plan = snugfit.plan(spotter(tmp_path, head="max"), hop=1, optimize="speed")
    assert described(plan)["histories"] == 4 * 6 + 3 * 4 * 16 + 35 * 16


def test_a_limit_on_ram_trades_histories_for_cycles(tmp_path):
    path, options = spotter(tmp_path, "SAME"), {"hop": 1, "cpu": "cortex-m4", "optimize": "speed"}
    free = snugfit.plan(path, **options)
    tight = snugfit.plan(path, ram=free.ram * 2 // 3, **options)
    assert tight.cycles > free.cycles
    assert 240 < described(tight)["histories"] < described(free)["histories"]
    with pytest.raises(DoesNotFitError):
        snugfit.plan(path, ram=250, **options)


@pytest.mark.slow
def test_each_point_of_the_trade_off_can_be_had(tmp_path):
    path, options = spotter(tmp_path, "SAME"), {"hop": 1, "cpu": "cortex-m4"}
    points = snugfit.trade_off(path, **options)
    assert points[-1].cycles > 2 * points[0].cycles
    for point in points:
        plan = snugfit.plan(path, optimize="speed", ram=point.ram, **options)
        assert plan.ram <= point.ram
        assert plan.cycles <= 1.05 * point.cycles


def test_the_summary_gives_the_saving_and_a_better_hop(tmp_path):
    path, options = spotter(tmp_path, stride=2), {"cpu": "cortex-m4", "optimize": "speed"}
    summary = snugfit.plan(path, hop=3, **options).summary()
    whole, better = (snugfit.plan(path, hop=n, **options) for n in (None, 2))
    assert f" {whole.cycles:,} cycles modelled; a hop takes" in summary
    assert f"With --hop 2, a run would take {better.cycles:,} modelled cycles" in summary
    assert "With --hop" not in better.summary()


def channels_first(folder):
    weights = np.random.default_rng(0).uniform(-1, 1, (8, 5, 3))
    text = "net (float[1, 5, 30] x) => (float[1, 8, 1] y) { c = Conv (x, w) y = GlobalMaxPool (c) }"
    return saved(parse(text, w=weights), folder)


def test_the_summary_names_the_axis_that_would_save(tmp_path):
    summary = snugfit.plan(channels_first(tmp_path), hop=1, cpu="cortex-m4").summary()
    assert "With --time-axis 2, a run would take" in summary


@pytest.mark.parametrize(
    ("options", "stream"),
    [
        ({"time_axis": -1}, (5, 41)),
        pytest.param({"channels_last": True}, (1, 41, 5), marks=pytest.mark.slow),
        pytest.param({"time_axis": 2, "io": "caller"}, (20, 1, 5, 2), marks=pytest.mark.slow),
    ],
)
def test_verify_takes_a_long_stream_in_onnx_layout(options, stream, tmp_path):
    inputs = {"x": np.random.default_rng(0).uniform(-1, 1, stream)}
    result = snugfit.verify(channels_first(tmp_path), hop=2, inputs=inputs, **options)
    assert (result.ok, result.runs, result.stateful) == (True, 20, True), result.summary()


@pytest.mark.slow
def test_inputs_that_are_as_long_hop_together(tmp_path):
    net = Network()
    one, other, level = (net.input(shape) for shape in ((1, 20, 1, 3), (1, 20, 1, 2), (1, 4)))
    x = net.add(*(net.conv(each, 4, (3, 1), padding="VALID") for each in (one, other)))
    net.add(net.mean(x), level)
    path = net.save(tmp_path / "m.tflite")
    sizes = [port["size"] for port in described(snugfit.plan(path, hop=2))["inputs"]]
    assert sizes == [6, 4, 4]
    assert snugfit.verify(path, hop=2, runs=30, reference=False).ok


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hop": 0}, "at least 1, not 0"),
        ({"hop": 1.5}, "takes a whole number"),
        ({"hop": 10**12}, "a hop of input 'sound'"),
        ({"time_axis": 1}, "give --hop or --chain too"),
        ({"hop": 1, "time_axis": 4}, "has no such axis"),
        ({"hop": 1, "time_axis": 3}, "has one step on axis 3"),
    ],
)
def test_a_hop_that_cannot_be_is_refused(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        snugfit.plan(spotter(tmp_path), **options)


def test_where_nothing_can_be_reused_the_library_keeps_the_window(tmp_path):
    net = Network()
    net.fully_connected(net.input((1, 30)), 3)
    plan = snugfit.plan(net.save(tmp_path / "m.tflite"), hop=4)
    assert described(plan)["histories"] == 30
    assert "keeps the window and computes it afresh: no result can be reused" in plan.summary()


def test_a_run_that_fails_has_still_taken_its_hop(tmp_path):
    text = """net (int32[1, 6] x) => (int32[1, 1] y, int32[1, 6] z)
        <int64[1] s = {5}, int64[1] e = {6}, int64[1] axis = {1}, int32 hundred = {100}> {
            newest = Slice (x, s, e, axis)
            y = Div (hundred, newest)
            z = Mul (x, x)
        }"""
    library = snugfit.compile(saved(parse(text), tmp_path), hop=1, optimize="speed")
    listener = Listener(library, tmp_path / "hop")
    heard = [listener.hear(np.int32([[value]])) for value in (2, 0, 3, 0, 4)]
    assert [each is None for each in heard] == [False, True, False, True, False]
    assert [each.tolist() for each in heard[-1]] == [[25], [0, 4, 0, 9, 0, 16]]


def test_a_tiny_float_model_builds_without_a_warning(tmp_path):
    random = np.random.default_rng(0)
    text = """net (float[1, 12, 2] x) => (float[1, 12, 3] y) { y = MatMul (x, w) }"""
    weights = random.uniform(-1, 1, (2, 3))
    library = snugfit.compile(saved(parse(text, w=weights), tmp_path), hop=1, optimize="speed")
    (heard,) = Listener(library, tmp_path / "hop").hear(np.float32([[[1, 0]]]))
    np.testing.assert_allclose(heard, [0] * 33 + [*weights[0]], rtol=1e-6)


def test_verify_needs_a_run_after_the_first(tmp_path):
    with pytest.raises(InputError, match="at least 2 --runs"):
        snugfit.verify(spotter(tmp_path), hop=1, runs=1)


STACK = """net (float[1, 4, 60] x) => (float[1, 8, 1] y) {{
    {}
    a = Conv (p, w1)
    b = Conv (a, w2)
    y = GlobalMaxPool (b)
}}"""


def stack_behind(first, folder):
    random = np.random.default_rng(0)
    constants = {
        "w1": random.uniform(-1, 1, (8, 4, 3)),
        "w2": random.uniform(-1, 1, (8, 8, 3)),
        "pads": np.array([0, 0, 3, 0, 0, 2]),
        "zeros": np.zeros((1, 4, 2)),
        "order": np.array([1, 0, 3, 2]),
    }
    used = {name: values for name, values in constants.items() if name in STACK + first}
    return saved(parse(STACK.format(first), **used), folder)


FIRST_LAYERS = [
    'p = Pad <mode = "reflect"> (x, pads)',
    "p = Concat <axis = 2> (zeros, x)",
    "p = Gather <axis = 1> (x, order)",
    "e = Exp (x) p = Div (x, e)",
]


@pytest.mark.parametrize("first", FIRST_LAYERS)
def test_time_flows_through(first, tmp_path):
    path, options = stack_behind(first, tmp_path), {"cpu": "cortex-m4", "optimize": "speed"}
    hopping = snugfit.plan(path, hop=1, time_axis=2, **options)
    assert hopping.cycles < snugfit.plan(path, **options).cycles / 2


@pytest.mark.slow
@pytest.mark.parametrize("first", FIRST_LAYERS)
def test_the_bits_stay_where_time_flows_through(first, tmp_path):
    path = stack_behind(first, tmp_path)
    whole = Listener(snugfit.compile(path, optimize="none"), tmp_path / "whole")
    library = snugfit.compile(path, hop=2, time_axis=2, optimize="speed")
    assert_matches_each_window(Listener(library, tmp_path / "hop"), lambda x, _: whole.hear(x), 50)


def test_the_summary_names_the_operator_at_which_reuse_ends(tmp_path):
    path = stack_behind("p = Softmax <axis = 2> (x)", tmp_path)
    assert (
        "Reuse ends at operator 0 (Softmax 'p')" in snugfit.plan(path, hop=1, time_axis=2).summary()
    )
