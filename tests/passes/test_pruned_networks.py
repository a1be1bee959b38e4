"""Random networks with idle channels and with slices, layer by layer against TFLite Micro."""

import json

import numpy as np
import pytest

import snugfit
from tests.support.random_networks import RandomNetwork, random_network
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm

CPUS = ("portable", "cortex-m4", "cortex-m55")
FAR = 2**22  # beyond any sum of these networks' products


def with_idle_channels(seed):
    """The same numbers tend to be idle in each layer, so that they go through residual sums too."""
    made, random = random_network(seed, most_blocks=6, most_rows=10), np.random.default_rng(seed)
    favoured = random.random(4096) < 0.6

    def some(count, share):
        return favoured[:count] & (random.random(count) < share)

    for operator in made.network.operators:
        if operator.code not in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            continue
        values, weights, *rest = operator.inputs
        depthwise = operator.code == "DEPTHWISE_CONV_2D"
        filters = np.moveaxis(weights.data, 3, 0) if depthwise else weights.data
        if not depthwise:
            filters[..., some(filters.shape[-1], random.choice([0, 0.5, 1]))] = 0
        biases = getattr(rest[0], "data", None) if rest else None
        for channel in np.flatnonzero(some(len(filters), random.choice([0, 0.8, 1]))):
            if biases is None or (fate := random.random()) < 0.2:
                filters[channel] = 0
            elif fate < 0.8:
                biases[channel] = -FAR if fate < 0.65 else FAR
            else:  # on the edge: only the most extreme input lifts it above zero
                ends = np.array([-128, 127]) - values.zero_point
                most = np.multiply.outer(filters[channel], ends).max(-1).sum()
                biases[channel] = -most + random.integers(-50, 2000)
    return made


def with_slices(seed):
    dtype = "float32" if seed % 4 == 3 else "int8"
    made, random = random_network(seed, dtype=dtype), np.random.default_rng(seed)

    def part(length):
        first, last = sorted(map(int, random.integers(0, length, 2)))
        choices = [(length - 1, length), (first, last + 1), (first, None, 3), (last, None, -2)]
        return slice(*choices[random.integers(len(choices))])

    net = made.network
    return RandomNetwork(
        net, [net.strided_slice(y, tuple(map(part, y.shape))) for y in made.outputs]
    )


def in_other_types(dtype):
    """Idle channels before a convolution, an activation and a fully connected layer."""
    net = Network(1)
    hidden = net.conv(net.input((1, 4, 4, 3)), 12, activation="RELU", per_channel=False)
    hidden = net.conv(hidden, 12, padding="VALID", per_channel=False)
    leaky = net.tensor(hidden.shape, "int8", scale=hidden.scale, samples=hidden.samples)
    net.operator("LEAKY_RELU", [hidden], [leaky], "LeakyReluOptions", Alpha=0.3)
    net.fully_connected(net.fully_connected(leaky, 12, depth=48, activation="RELU"), 3)
    layers = [operator.inputs for operator in net.operators if len(operator.inputs) == 3]
    for _, _, biases in layers[:-1]:
        biases.data[2:10] = [-16 * FAR, 16 * FAR] * 4
    for tensor in net.subgraph().tensors:
        if tensor.dtype == "int8" and dtype == "uint8":
            tensor.dtype, tensor.zero_point = dtype, tensor.zero_point + 128
            tensor.data = None if tensor.data is None else tensor.data.view(dtype) ^ 128
        elif tensor.data is None:
            tensor.dtype, tensor.zero_point, tensor.scale = dtype, 0, tensor.scale / 256
        elif tensor.dtype == "int32" and dtype == "int16":
            tensor.dtype, tensor.data = "int64", tensor.data.astype(np.int64) * 16
            tensor.scale = tensor.scale / 256
    return net


def extreme_inputs(network, seed):
    """All of the least value, all of the greatest, a mixture of the two, and anything."""
    random, inputs = np.random.default_rng(seed), {}
    for tensor in network.inputs:
        low, high = (-128, 127) if tensor.dtype == "int8" else (-2, 2)
        frames = [np.full(tensor.shape, low), np.full(tensor.shape, high)]
        frames += [
            random.choice([low, high], tensor.shape),
            random.uniform(low, high, tensor.shape),
        ]
        inputs[tensor.name] = np.array(frames).astype(tensor.dtype)
    return inputs


def verify_pruned(make, first, count, folder):
    """Takes the first seeds that give pruning something to remove."""
    verified = 0
    for seed in range(first, first + 20 * count):
        made = make(seed)
        path = made.save(folder / "m.tflite")
        options = {"cpu": CPUS[seed % 3], "optimize": "speed" if seed % 2 else "ram"}
        plan = json.loads(snugfit.plan(path, **options).to_json())
        if plan["models"][0]["pruned"]["multiply_accumulates"]:
            inputs = extreme_inputs(made.network, seed)
            result = snugfit.verify(path, target="host", inputs=inputs, **options)
            assert result.ok, f"seed {seed}: {result.summary()}"
            if (verified := verified + 1) == count:
                break
    assert verified == count


@pytest.mark.parametrize("make", [with_idle_channels, with_slices])
def test_a_pruned_network_gives_the_same_bits(make, tmp_path):
    verify_pruned(make, 0, 1, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("make", [with_idle_channels, with_slices])
def test_many_pruned_networks_give_the_same_bits(make, tmp_path):
    verify_pruned(make, 100, 6, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_other_quantized_types_give_the_same_bits(dtype, tmp_path):
    path = in_other_types(dtype).save(tmp_path / "m.tflite")
    assert "Removed by pruning" in snugfit.plan(path).summary()
    result = snugfit.verify(path, target="host")
    assert result.ok, result.summary()
