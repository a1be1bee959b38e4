"""Random inputs suit what they feed, and the user's own are read with care."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.verification import inputs
from snugfit.verification.inputs import given_frames, make_inputs
from tests.models.graphs import apply, constant, plain_input
from tests.support.internals import plan_models
from tests.support.signatures import dense
from tests.support.tflite_builder import Network


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    net = Network(1)
    tokens, free = (plain_input(net, (1, 50), "int32", name) for name in ("tokens", "free"))
    power = net.input((1, 50), "float32", name="power")
    flat = net.tensor((50,), "int32")
    net.operator("RESHAPE", [tokens, net.integers([50])], [flat])
    words = net.tensor((50, 2), "float32")
    net.operator("GATHER", [net.constant((7, 2), "float32"), flat], [words], "GatherOptions")
    decibels = apply(net, "LOG", apply(net, "MUL", power, constant(net, [2])))
    outputs = [words, decibels, apply(net, "MAXIMUM", free, constant(net, [0], "int32"))]
    return net.save(tmp_path_factory.mktemp("inputs") / "m.tflite", outputs)


@pytest.fixture(scope="module")
def model(path):
    return plan_models(path).models[0]


def test_indices_are_in_range_and_magnitudes_positive(model):
    ((tokens, free, power),) = make_inputs(model, 1, {}, np.random.default_rng(0))
    assert set(tokens.ravel()) == set(range(7))
    assert free.min() < -(2**30) < 2**30 < free.max()
    assert 0 < power.min() < 0.1 < 0.9 < power.max() <= 1


def test_given_frames_repeat_and_the_rest_is_random(model, tmp_path):
    frames = np.arange(100).reshape(2, 50) % 7
    np.savez_compressed(tmp_path / "in.npz", frames, power=np.ones((1, 50)))
    given = given_frames(tmp_path / "in.npz", model.inputs)
    tokens, free, power = zip(*make_inputs(model, 3, given, np.random.default_rng(0)), strict=True)
    assert np.array_equal(tokens, frames[[0, 1, 0], None])
    assert not np.array_equal(free[0], free[2])
    assert (tokens[0].dtype, power[2].dtype, power[2].sum()) == (np.int32, np.float32, 50)


def test_the_command_line_runs_the_users_frames(command, path):
    np.savez("in.npz", tokens=np.full((2, 1, 50), [[[6]], [[7]]]))
    status, printed = command("verify", path, "--input", "in.npz", "--no-reference")
    assert status == 1
    assert "GATHER" in printed.err
    assert "returned status" in printed.err


@pytest.mark.needs_tflm
def test_an_index_out_of_range_is_an_error_in_the_reference_too(path):
    result = snugfit.verify(path, inputs={"tokens": np.full((2, 1, 50), [[[6]], [[7]]])})
    assert (result.problems, result.runs) == ((), 1)
    assert "Run 2 returned an error, as in" in result.summary()


@pytest.mark.parametrize(
    ("through", "zero_point"), [(None, 127), ("ABS", -3), ("RELU", 100), ("QUANTIZE", 5)]
)
def test_random_divisors_are_not_zero(tmp_path, through, zero_point):
    net = Network(1)
    a, b, y = (net.tensor((4096,), "int8", scale=0.1, zero_point=zero_point) for _ in range(3))
    net.inputs = [a, b]
    if through == "QUANTIZE":
        net.inputs[1] = net.tensor(b.shape, "float32")
        net.operator(through, net.inputs[1:], [b])
    elif through:
        b = apply(net, through, b)
    net.operator("DIV", [a, b], [y], "DivOptions")
    result = snugfit.verify(net.save(tmp_path / "m.tflite"), reference=False)
    assert (result.problems, result.runs) == ((), 3)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"token": np.zeros(50)}, "try 'tokens'"),
        ({"tokens": np.zeros((50, 1))}, r"\[1, 50\]\) is given an array of shape \[50, 1\]"),
        ({"tokens": np.zeros((0, 50))}, r"shape \[0, 50\]"),
        ({"tokens": np.full(50, 0.5)}, "cannot hold the float64 values"),
        ({"tokens": np.full(50, 2**31)}, "cannot hold the int64 values"),
        ({"power": np.full(50, "1")}, "cannot hold"),
        ({"power": np.full(50, None)}, "not an .npz file of numbers"),
        ({"power": np.zeros((100, 50))}, "the limit is 10,000"),
    ],
)
def test_unsuitable_arrays(model, tmp_path, monkeypatch, arrays, cause):
    monkeypatch.setattr(inputs, "MOST_BYTES_GIVEN", 10_000)
    np.savez_compressed(tmp_path / "in.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        given_frames(tmp_path / "in.npz", model.inputs)


def test_unsuitable_files(model, tmp_path):
    np.save(tmp_path / "in.npy", np.zeros(50))
    for name, cause in (("in.npy", "numpy.savez"), ("absent.npz", "No such file")):
        with pytest.raises(InputError, match=cause):
            given_frames(tmp_path / name, model.inputs)


@pytest.mark.parametrize("array", [np.zeros((1, 5), np.int8), np.full((1, 6), 0.5)])
def test_complaints_use_the_signatures_name(array, tmp_path):
    with pytest.raises(InputError, match="input 'row' "):
        snugfit.verify(dense(tmp_path / "m.tflite"), inputs={"row": array}, reference=False)
