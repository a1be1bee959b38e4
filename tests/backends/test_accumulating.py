"""Layers that add up their rows as they come: dense ones, and means of gathered rows."""

import numpy as np
import pytest

import snugfit
from tests.backends import weighted_layers as layers
from tests.backends.any_schedule import assert_matches_tflm, lower_last
from tests.support.tflite_builder import Network


def perceptron(shape, dtype, units, *, from_float=False, hybrid=False):
    net = Network(units)
    x = net.quantize(net.input(shape, "float32")) if from_float else net.input(shape, dtype)
    hidden = net.fully_connected(net.reshape(x, (1, -1)), units, activation="RELU")
    if hybrid:
        weights = net.operators[-1].inputs[1]
        net.operators[-1].inputs[1] = layers.weights(net, weights.shape, "int8", 1)
    net.fully_connected(hidden, 3)
    return net


def accumulates(plan):
    return any("accumulate_products" in x.kernel.name for x in plan._planned.layout.launches)


@pytest.mark.needs_tflm
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_pieces_give_the_bits_of_the_whole_vector(dtype, tmp_path):
    net = Network(0)
    for shape, units in (((1, 47, 3), 23), ((1, 5, 7, 5), 2), ((1, 97, 1), 4)):
        net.fully_connected(net.input(shape, dtype), units, depth=np.prod(shape))
        assert lower_last(net).candidates[-1].finish
    assert_matches_tflm(net, tmp_path, cpu="cortex-m4")


@pytest.mark.parametrize("shape", [(1, 128, 3), (1, 384), (1, 1, 128, 3), (1, 389)])
@pytest.mark.parametrize(("dtype", "size"), [("int8", 1), ("float32", 4)])
def test_a_streamed_input_leaves_only_sums(shape, dtype, size, tmp_path):
    path = perceptron(shape, dtype, 32).save(tmp_path / "m.tflite")
    plan = snugfit.plan(path, cpu="cortex-m4", stream_input=True)
    assert accumulates(plan)
    assert plan.ram <= 32 * 4 + 200 * size
    assert not accumulates(snugfit.plan(path, cpu="cortex-m4"))


def test_for_speed_the_input_comes_in_pieces_only_to_keep_a_limit(tmp_path):
    path = perceptron((1, 384), "int8", 32).save(tmp_path / "m.tflite")
    options = {"cpu": "cortex-m4", "stream_input": True, "optimize": "speed"}
    assert not accumulates(snugfit.plan(path, **options))
    assert accumulates(snugfit.plan(path, ram=380, **options))


def test_a_vector_that_is_cut_keeps_its_shape_and_the_summary_tells_of_its_rows(tmp_path):
    path = perceptron((1, 384), "int8", 32).save(tmp_path / "m.tflite")
    library = snugfit.compile(path, stream_input=True)
    assert all(x in library.files["m.h"] for x in ("{1, 384}", "_ROWS 12\n", "_ROW_SIZE 32\n"))
    assert "in 12 rows of 32 bytes" in library.plan.summary()


def test_an_input_that_is_no_larger_than_the_sums_stays_one_row(tmp_path):
    path = perceptron((1, 100), "int8", 24).save(tmp_path / "m.tflite")
    assert "_ROWS 1\n" in snugfit.compile(path, stream_input=True).files["m.h"]


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.needs_tflm
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(
    ("shape", "dtype", "options"),
    [
        ((1, 127, 3), "int8", {}),
        ((1, 390), "int8", {"from_float": True}),
        ((1, 127, 3), "float32", {}),
        ((1, 385), "float32", {"hybrid": True}),
    ],
)
def test_a_streamed_perceptron_on_a_core(shape, dtype, options, cpu, tmp_path):
    path = perceptron(shape, dtype, 23, **options).save(tmp_path / "m.tflite")
    options = {"cpu": cpu, "stream_input": True}
    options["ram"] = snugfit.trade_off(path, **options)[-1].ram
    result, plan = snugfit.verify(path, runs=2, **options), snugfit.plan(path, **options)
    assert result.ok, result.summary()
    assert accumulates(plan)
    estimated = plan._planned.models[0].instructions
    assert estimated == pytest.approx(result.instructions, rel=0.3)


def embedding_mean(dtype, folder):
    net = Network(0)
    table = net.constant((50, 16), dtype)
    tokens = net.tensor((1, 256), "int32", name="tokens")
    net.inputs.append(tokens)
    rows = net.tensor((1, 256, 16), dtype, scale=table.scale, zero_point=table.zero_point)
    rows.samples = np.broadcast_to(table.samples[:, None, :1], (len(table.samples), 1, 256, 16))
    net.operator("GATHER", [table, tokens], [rows], "GatherOptions")
    net.mean(rows, (1,))
    return net.save(folder / "m.tflite")


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize(("dtype", "size"), [("int8", 1), ("float32", 4)])
def test_the_default_never_stores_the_gathered_rows(dtype, size, cpu, tmp_path):
    assert snugfit.plan(embedding_mean(dtype, tmp_path), cpu=cpu).ram < 1024 + 256 * 16 * size * 0.6


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_mean_of_gathered_rows_keeps_its_bits(dtype, tmp_path):
    tokens = np.arange(256, dtype=np.int32).reshape(1, 256) * 7 % 50
    path = embedding_mean(dtype, tmp_path)
    assert snugfit.verify(path, target="host", inputs={"tokens": tokens}).ok
