"""The .tflite files that are written from source operators, judged by TFLite Micro."""

import numpy as np
import pytest
import tflite

from snugfit.frontends import read_model
from snugfit.frontends.tflite.reader import OFFLINE_PLAN
from snugfit.frontends.tflite.writer import excerpt, reordered
from tests.support.random_networks import random_network
from tests.support.reference import cut, random_inputs, run_tflm
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.needs_tflm


def origins(operators):
    return list(dict.fromkeys(operator.origin for operator in operators))


def same(ones, others):
    return all(np.array_equal(one, other) for one, other in zip(ones, others, strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_an_excerpt_of_everything_is_the_same_model(seed, tmp_path):
    path = random_network(seed).save(tmp_path / "m.tflite")
    graph, inputs = read_model(path).graph, random_inputs(path)
    written = excerpt(origins(graph.operators), graph.inputs, graph.outputs)
    assert same(run_tflm(written, inputs), run_tflm(path, inputs))


def test_an_excerpt_from_the_middle(corpus):
    path = corpus / "models" / "kws.tflite"
    middle, inputs = read_model(path).graph.operators[2:5], random_inputs(path)
    written = excerpt(origins(middle), middle[0].inputs[:1], middle[-1].outputs)
    assert same(run_tflm(written, run_tflm(cut(path, 1), inputs)), run_tflm(cut(path, 4), inputs))


def test_a_reordered_model_keeps_its_tensors_and_takes_a_plan(tmp_path):
    net = Network()
    x = net.input((1, 6, 6, 3))
    net.add(net.conv(x, 4, name="left"), net.conv(x, 4, name="right"))
    content = net.to_bytes()
    count = tflite.Model.GetRootAs(content).Subgraphs(0).TensorsLength()
    indices = {t.name: t.index for t in read_model(net.save(tmp_path / "m.tflite")).graph.tensors}
    for order, offset in (
        ([0, 1, 2], 512),
        ([1, 0, 2], 1024),
    ):  # the second plan replaces the first
        offsets = [offset if index == indices["left"] else -1 for index in range(count)]
        plan = np.array([0, 1, count, *offsets], "<i4").tobytes()
        content = reordered(content, order, {OFFLINE_PLAN: plan})

    (tmp_path / "new.tflite").write_bytes(content)
    first, second, _ = read_model(tmp_path / "new.tflite").graph.operators
    assert (first.output.name, first.output.arena_offset) == ("right", None)
    assert (second.output.index, second.output.arena_offset) == (indices["left"], 1024)
    inputs = random_inputs(content)
    assert same(run_tflm(content, inputs), run_tflm(net.to_bytes(), inputs))
