"""TFLite loops as the converter writes them, whose bodies have tensors of open shapes."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from tests.models.graphs import apply, constant, less, loop
from tests.onnx_frontend.running import agree, kinds, run_compiled
from tests.support.tflite_builder import Network

STEPS, UNITS = 5, 3


def made(net, code, inputs, shape, dtype="float32", table=None, open_axes=(), **options):
    result = net.tensor(shape, dtype, open_axes=open_axes)
    net.operator(code, inputs, [result], table, **options)
    return result


def join(net, parts, shape, dtype="float32"):
    return made(net, "CONCATENATION", parts, shape, dtype, "ConcatenationOptions", Axis=0)


def vector(net, first, second):
    first = made(net, "RESHAPE", [first, net.integers([1])], [1], "int32")
    return join(net, [first, net.integers([second])], [2], "int32")


def running_sums(folder, take, gap=1):
    """Each turn adds a row of the input to a total, and writes that to a list."""

    def body(net, index, items, total, rows):
        following = apply(net, "ADD", index, net.integers(1))
        total = apply(net, "ADD", total, take(net, rows, index))
        resume = following if gap == 1 else apply(net, "ADD", index, net.integers(gap))
        head, tail = (
            made(net, "SLICE", [items, starts, sizes], [1, 1], open_axes=(0, 1))
            for starts, sizes in (
                (net.integers([0, 0]), vector(net, index, -1)),
                (vector(net, resume, 0), net.integers([-1, -1])),
            )
        )
        return [following, join(net, [head, total, tail], items.shape), total, rows]

    net = Network()
    rows = net.input((STEPS, UNITS), "float32")
    first = [net.integers(0), *(constant(net, np.zeros((n, UNITS))) for n in (STEPS, 1)), rows]
    results = loop(net, first, lambda net, index, *_: [less(net, index, net.integers(STEPS))], body)
    return net.save(folder / f"{take.__name__}.tflite", [results[1]])


def gathered(net, rows, index):
    return made(net, "GATHER", [rows, index], [UNITS], table="GatherOptions")


def sliced(net, rows, index):
    bounds = [vector(net, index, 0), net.integers([0, 0]), net.integers([1, 1])]
    options = {"table": "StridedSliceOptions", "ShrinkAxisMask": 1, "EndMask": 2}
    return made(net, "STRIDED_SLICE", [rows, *bounds], [UNITS], **options)


def test_a_list_is_written_in_a_loop_or_else_unrolled(tmp_path):
    looped, unrolled = (running_sums(tmp_path, take) for take in (gathered, sliced))
    assert {"While", "UpdateSlice"} <= set(kinds(looped))
    assert "While" not in kinds(unrolled)
    rows = np.random.default_rng(0).standard_normal((STEPS, UNITS), np.float32)
    for (sums,) in run_compiled({looped: [rows], unrolled: [rows]}, tmp_path).values():
        assert agree(sums, rows.cumsum(0))


def test_a_list_write_is_not_verified_against_a_runtime_that_cannot_resize(tmp_path):
    result = snugfit.verify(running_sums(tmp_path, gathered))
    assert (result.problems, result.references[0]) == ((), "LiteRT")


def test_slices_that_leave_out_more_than_the_item_are_no_update(tmp_path):
    with pytest.raises(InputError, match="CONCATENATION"):
        snugfit.plan(running_sums(tmp_path, gathered, gap=2))


@pytest.mark.parametrize("code", ["CUSTOM", "LOCAL_RESPONSE_NORMALIZATION"])
def test_an_open_result_without_a_rule_takes_its_shape_from_the_user(code, tmp_path):
    net = Network()
    image = net.input((1, 1, 1, 3), "float32", name="image")
    image.open_axes = (1, 2)
    made(net, code, [image], image.shape, open_axes=(1, 2))
    path = net.save(tmp_path / "model.tflite")
    for side in (1, 8):
        with pytest.raises(InputError, match="--shape 'tensor2=1xNxNx3'"):
            snugfit.plan(path, shapes={"image": (1, side, side, 3)})
    plan = snugfit.plan(path, shapes={"image": (1, 8, 8, 3), "tensor2": (1, 4, 8, 3)})
    assert plan._planned.models[0].outputs[0].shape == (1, 4, 8, 3)
