"""ADD, MUL, QUANTIZE and DEQUANTIZE against TFLite Micro."""

import numpy as np
import pytest

from tests.backends.any_schedule import (
    assert_computes,
    assert_matches_tflm,
    lower_last,
    refusal,
)
from tests.support.tflite_builder import ACTIVATIONS, Network

pytestmark = pytest.mark.needs_tflm
EVERY_INT8 = np.arange(-128, 128, dtype=np.int8)
UNEVEN = (1.31, 0.613, 1)  # scales at which ADD's roundings follow no plane
# All that TFLite Micro has, but for int32.
CONVERSIONS = [
    *(("float32", target) for target in ("int8", "int16")),
    *(("int8", target) for target in ("int8", "uint8", "int16", "float32")),
    *(("uint8", target) for target in ("int8", "float32")),
    *(("int16", target) for target in ("int8", "int16", "float32")),
]


def add_arithmetic(net, dtype, count):
    random = net.random
    for _ in range(count):
        shape = [random.choice([1, 1, 2]), *random.integers(1, 8, 2), random.integers(1, 20)]
        shape = [int(n) for n in shape[random.choice([0, 0, 0, 1, 2, 3]) :]]
        operands = []
        for make in random.permutation([net.input, random.choice([net.input, net.constant])]):
            own = shape
            if random.random() < 0.4:
                own = [n if random.integers(2) else 1 for n in shape][random.integers(len(shape)) :]
            operands.append(make(own, dtype))
        layer = random.choice([net.add, net.mul])
        layer(*operands, activation=random.choice(list(ACTIVATIONS)))
    return net


def quantized(net, shape, dtype, scale, zero_point=None):
    if dtype == "float32":
        return net.tensor(shape, dtype)
    if zero_point is None:
        zero_point = 0 if dtype == "int16" else int(net.random.integers(256)) + np.iinfo(dtype).min
    return net.tensor(shape, dtype, scale=float(np.float32(scale)), zero_point=zero_point)


def convert(net, x, y):
    net.inputs.append(x)
    net.operator("DEQUANTIZE" if y.dtype == "float32" else "QUANTIZE", [x], [y])


def add_conversions(net, repeats):
    for pair in CONVERSIONS * repeats:
        shape = (1, *net.random.integers(1, 9, 3).tolist())
        steps = (2 ** net.random.uniform(0, 2) / 256 ** np.dtype(each).itemsize for each in pair)
        convert(net, *(quantized(net, shape, *each) for each in zip(pair, steps, strict=True)))
    return net


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_random_broadcasts(dtype, tmp_path):
    assert_matches_tflm(add_arithmetic(Network(1), dtype, 80), tmp_path)


def add_binary(net, code, scales, zero_point=None, shape=(4, 64 * 256)):
    a, b, y = (quantized(net, shape, "int8", scale, zero_point) for scale in scales)
    net.inputs += [a, b]
    net.operator(code, [a, b], [y], f"{code.title()}Options")
    return net


def every_pair(net):
    grids = np.meshgrid(EVERY_INT8, EVERY_INT8)
    return [grids[number % 2].reshape(x.shape) for number, x in enumerate(net.inputs)]


@pytest.mark.parametrize(("code", "spread"), [("ADD", 1), ("MUL", 64)])
def test_every_pair_of_int8_values(code, spread, tmp_path):
    net = Network(2)
    # Powers of two make ties, where the direction of each rounding shows.
    scales = [(1, 1, 2), (1, 0.5, 4), (2**-9, 1, 1), (1, 2**-40, 1), (1, 1, 2**-8), (1, 1, 2**30)]
    for left, right, result in scales + (2 ** net.random.uniform(-2, 2, (24, 3))).tolist():
        add_binary(net, code, (left, right, result * spread))
    assert_matches_tflm(net, tmp_path, every_pair(net))


@pytest.mark.parametrize(
    ("scales", "kernel"), [((1.2345, 0.6789, 1), "blend_int8"), (UNEVEN, "add_int8")]
)
def test_add_is_one_weighted_sum_only_where_that_is_exact(scales, kernel, tmp_path):
    net = add_binary(Network(), "ADD", scales, zero_point=0)
    assert lower_last(net).launches[0].kernel.name == f"snugfit_{kernel}"
    assert_matches_tflm(net, tmp_path, every_pair(net))


def test_random_conversions(tmp_path):
    assert_matches_tflm(add_conversions(Network(3), 5), tmp_path)


def test_quantize_rounds_halves_away_from_zero(tmp_path):
    net = Network()
    halves = np.arange(-140, 140, dtype=np.float32) + 0.5
    values = np.stack([np.nextafter(halves, 0), halves, np.nextafter(halves, 2 * halves)])
    convert(net, net.tensor(values.shape, "float32"), quantized(net, values.shape, "int8", 1, 3))
    assert_matches_tflm(net, tmp_path, [values])


def test_quantize_to_uint8_saturates(tmp_path):
    net = Network()
    convert(net, net.tensor((7,), "float32"), quantized(net, (7,), "uint8", 0.5, 100))
    values = np.array([-np.inf, -1e30, -1, 60, 1e30, np.inf, np.nan], np.float32)
    assert_computes(net, tmp_path, [values], [[0, 0, 98, 220, 255, 255, 0]])


def test_only_an_operand_of_the_outputs_shape_streams_and_may_be_overwritten():
    net = Network()
    net.mul(net.input((1, 6, 5, 4), "float32"), net.input((1, 1, 5, 4), "float32"))
    (launch,) = lower_last(net).launches
    assert [operand.rows is not None for operand in launch.operands] == [True, False, True]
    assert launch.kernel.in_place == ("left",)


def test_mixed_types_are_refused_by_name():
    net = Network()
    net.add(net.input((4,), "int8"), net.input((4,), "float32"))
    assert refusal(net) == "ADD with int8 and float32 input and int8 output"


def test_add_refuses_scales_that_tflite_micro_cannot_run():
    net = Network()
    x = net.input((4,))
    net.add(x, x).scale = x.scale / 2**20
    assert "times the output's" in refusal(net)
