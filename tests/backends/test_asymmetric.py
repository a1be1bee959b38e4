"""uint8 layers and weights with zero points on the tuned kernels, against LiteRT."""

from itertools import cycle, product

import numpy as np
import pytest

from snugfit.ir.buffer import BufferKind
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from tests.backends.any_schedule import assert_graph_computes, lowered, unread_results
from tests.support.builds import builds, target_of
from tests.support.internals import plan_models
from tests.support.reference import random_inputs, run_litert
from tests.support.tflite_builder import Network

CORES = ["cortex-m4", "cortex-m55"]


def flipped(array):
    return (array.view(np.uint8) ^ 0x80).view("uint8" if array.dtype == "int8" else "int8")


def unsign(operator):
    for tensor in (*operator.inputs[:2], *operator.outputs):
        tensor.dtype, tensor.zero_point = "uint8", tensor.zero_point + 128
        tensor.data = None if tensor.data is None else flipped(tensor.data)


def odd_layers():
    """Unconnected, and each both in uint8 and in int8. LiteRT rounds a fully connected layer of
    uint8 in a way of its own, so those are only in uint8."""
    net = Network(1)
    activations, lowest = (
        cycle(["NONE", "RELU", "RELU_N1_TO_1"]),
        cycle([-127, -127, -128, -127, -127]),
    )

    def add(unsigned, layer, shape, *arguments, large_scale=False, **options):
        x = net.input((1, *shape))
        y = layer(x, *arguments, per_channel=False, activation=next(activations), **options)
        _, weights, bias = net.operators[-1].inputs
        weights.zero_point = int(net.random.choice([-25, -3, 7, 30]))
        weights.data[..., 0], weights.data[..., -1] = next(lowest), 127
        if large_scale:
            weights.scale[0] = 1.3 * y.scale / x.scale
            bias.scale = x.scale * weights.scale
        if unsigned:
            unsign(net.operators[-1])

    for unsigned in (True, False):
        for layer, shape, *arguments, options in [
            (net.conv, (3, 3, 9), 6, 1, {}),
            (net.conv, (3, 3, 40), 9, 1, {}),
            (net.conv, (3, 4, 17), 3, 1, {"stride": 2}),
            (net.conv, (1, 1, 37), 7, 1, {}),
            (net.conv, (5, 7, 3), 8, {"stride": 2}),
            (net.conv, (3, 5, 33), 5, {}),
            (net.conv, (5, 7, 2), 4, {"dilation": 2, "large_scale": True}),
            (net.depthwise, (3, 6, 29), {}),
            (net.depthwise, (4, 5, 19), (2, 5), {"stride": 2}),
            (net.depthwise, (3, 4, 9), {"multiplier": 3}),
            (net.depthwise, (3, 4, 5), {"large_scale": True}),
            (net.depthwise, (4, 9, 6), (7, 9), {}),
        ]:
            add(unsigned, layer, shape, *arguments, **options)
    for vectors, (depth, units) in product([1, 3], [(7, 2), (70, 9)]):
        add(True, net.fully_connected, (vectors, depth), units)
    return net


@pytest.mark.parametrize("cpu", ["portable", *CORES])
def test_as_plain_c(cpu, tmp_path):
    """The int8 layers give what they do in uint8, where every stored number is 128 higher."""
    net, twin = odd_layers(), odd_layers()
    signed = [operator.inputs[0].dtype == "int8" for operator in net.operators]
    for operator, is_signed in zip(twin.operators, signed, strict=True):
        if is_signed:
            unsign(operator)
    model = twin.to_bytes(unread_results(twin))
    inputs = random_inputs(model)
    inputs, outputs = (
        [flipped(array) if flip else array for array, flip in zip(arrays, signed, strict=True)]
        for arrays in (inputs, run_litert(model, inputs))
    )
    graph, lowerings = lowered(net, cpu)
    assert_graph_computes(graph, lowerings, tmp_path, inputs, outputs)
    for each in lowerings:
        assert not any("general" in x.launches[0].kernel.name for x in each.candidates)
        lean = (o for x in each.candidates if not x.spends_ram for o in x.operands)
        assert all(operand.buffer.kind is not BufferKind.SCRATCH for operand in lean)


@pytest.fixture(scope="module")
def odd_model(tmp_path_factory):
    net = odd_layers()
    path = net.save(tmp_path_factory.mktemp("asymmetric") / "model.tflite", unread_results(net))
    return path, expect(plan_models(path, optimize="none"), runs=1, reference=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "build",
    builds(
        quick=[f"gcc {core}" for core in CORES],
        exhaustive=[
            f"{compiler} {core} {flags}"
            for compiler, core in product(["gcc", "clang"], CORES)
            for flags in ("-O0", "-Os -fstack-protector-all", "-O3 -mno-unaligned-access")
        ],
    ),
)
def test_on_the_core(odd_model, build):
    path, expected = odd_model
    plan = plan_models(path, cpu=build.split()[1], optimize="speed")
    verification = judge(plan, expected, target=target_of(build))
    assert verification.ok, verification.summary()
