"""The default's promises, and what a plan that does not fit is told."""

import json

import pytest

import snugfit
from snugfit.errors import DoesNotFitError
from snugfit.ir import operations as op
from snugfit.ir.buffer import BufferKind
from snugfit.ir.graph import Operator, Source
from snugfit.ir.tensor import DType, Tensor
from snugfit.schedule import Technique
from snugfit.schedule.liveness import Order
from snugfit.schedule.order import lowest_peak_order
from tests.backends.any_schedule import lower_last
from tests.passes.literal import ADD, TANH, Literal
from tests.schedule.parts import order_of
from tests.support.random_networks import random_network
from tests.support.tflite_builder import Network

CPUS = ("portable", "cortex-m4", "cortex-m55")


def figures(plan):
    return json.loads(plan.to_json())["models"][0]


def assert_nothing_raises_ram(seed, folder):
    dtype = "float32" if seed % 5 == 4 else "int8"
    path, cpu = random_network(seed, dtype=dtype).save(folder / "m.tflite"), CPUS[seed % 3]
    ram = snugfit.plan(path, cpu=cpu).ram
    for technique in Technique:
        assert ram <= snugfit.plan(path, cpu=cpu, without=[technique.value]).ram, (seed, technique)
    for option in ("stream_input", "stream_output"):
        assert snugfit.plan(path, cpu=cpu, **{option: True}).ram <= ram, (seed, option)
    assert snugfit.plan(path, cpu=cpu, ram=ram, optimize="speed").ram <= ram, seed


@pytest.mark.parametrize("seed", [23, 38, 98], ids=["views", "streamed input", "in-place"])
def test_where_it_would_raise_ram_a_technique_is_left_out(seed, tmp_path):
    assert_nothing_raises_ram(seed, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("first", range(0, 40, 10))
def test_no_technique_or_streamed_port_raises_ram(first, tmp_path):
    for seed in range(first, first + 10):
        assert_nothing_raises_ram(seed, tmp_path)


@pytest.fixture
def deep_window(tmp_path):
    """Its patches are larger than its tensors."""
    net = Network(0)
    net.conv(net.input((1, 3, 4, 32)), 8, padding="VALID")
    return net.save(tmp_path / "m.tflite")


@pytest.mark.parametrize("cpu", CPUS[1:])
def test_the_default_gives_up_scratch_to_match_tflm(deep_window, cpu):
    plan, fast = (snugfit.plan(deep_window, cpu=cpu, optimize=goal) for goal in ("ram", "speed"))
    assert plan.ram <= figures(plan)["tflm_arena"] < fast.ram
    assert plan.cycles > 1.12 * fast.cycles
    assert figures(plan)["savings"]["scratch"] > 0
    assert snugfit.plan(deep_window, cpu=cpu, without=["scratch"]).ram > plan.ram


@pytest.mark.parametrize("cpu", CPUS[1:])
@pytest.mark.parametrize(
    "add",
    [
        lambda net, x: net.conv(x, 8),
        lambda net, x: net.conv(x, 8, 1),
        lambda net, x: net.conv(x, 8, 1, 2),
        lambda net, x: net.conv(x, 2),
        lambda net, x: net.conv(x, 8, groups=2),
        lambda net, x: net.depthwise(x),
        lambda net, x: net.depthwise(net.conv(x, 3), multiplier=4),
        lambda net, x: net.fully_connected(x, 8),
    ],
)
def test_every_weighted_layer_can_do_without_scratch(add, cpu):
    net = Network(0)
    add(net, net.input((1, 6, 6, 8)))
    kinds = ({o.buffer.kind for o in each.operands} for each in lower_last(net, cpu).candidates)
    assert any(BufferKind.SCRATCH not in each for each in kinds)


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize("cpu", CPUS[1:])
def test_the_stages_of_a_stream_give_up_scratch(cpu, tmp_path):
    net = Network(0)
    net.mean(net.conv(net.conv(net.conv(net.input((1, 16, 3, 1)), 24), 24, 1), 8))
    path = net.save(tmp_path / "m.tflite")
    least = snugfit.trade_off(path, cpu=cpu)[-1].ram
    assert least < snugfit.trade_off(path, cpu=cpu, without=["scratch"])[-1].ram
    assert least < snugfit.trade_off(path, cpu=cpu, without=["streaming"])[-1].ram
    assert snugfit.verify(path, cpu=cpu, target="host", optimize="speed", ram=least, runs=1).ok


def test_fitting_is_impossible_only_if_no_schedule_fits(deep_window):
    least = snugfit.trade_off(deep_window, cpu="cortex-m4")[-1].ram
    with pytest.raises(DoesNotFitError, match="impossible"):
        snugfit.plan(deep_window, cpu="cortex-m4", ram=least - 8)
    for options in ({"without": ["scratch"]}, {"optimize": "none"}):
        with pytest.raises(DoesNotFitError, match="No schedule that was tried fits"):
            snugfit.plan(deep_window, cpu="cortex-m4", ram=least, **options)


def test_an_unrolled_loop_makes_each_steps_input_when_it_is_due():
    net = Literal()
    x = net.input((1, 1, 1, 2))
    state, *steps = (net.add(op.Broadcast(), x, shape=(1, 50, 1, 2)) for _ in range(40))
    for step in steps:
        state = net.add(ADD, net.add(TANH, state), step)
    lowered = order_of(net.graph(state)).graph
    assert max(Order(lowered, lowest_peak_order(lowered)).live) <= x.size + 2 * state.size


def test_only_the_users_of_one_variable_keep_their_order():
    net = Literal()
    variables = [Tensor(name, (1, 50, 1, 2), DType.FLOAT32, variable=True) for name in "abc"]
    total, values = (
        net.input((1, 1, 1, 2)),
        [net.add(op.Reshape(), v, shape=v.shape) for v in variables],
    )
    for variable, value in zip(variables, values, strict=True):
        new = net.add(ADD, value, total)
        net.operators.append(Operator(op.Assign(), (new, variable), (), Source("ASSIGN", "", None)))
        total = net.add(op.Reduce(op.Statistic.MEAN, (1, 2)), new, shape=total.shape)
    lowered = order_of(net.graph(total)).graph
    found = lowest_peak_order(lowered)
    assert max(Order(lowered, found).live) < 2 * variables[0].size
    for variable in variables:
        users = [each.operator.operation for each in found if variable in each.operator.inputs]
        assert users == [op.Reshape(), op.Assign()]
