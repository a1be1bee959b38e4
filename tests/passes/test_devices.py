"""The passes of device planning, one at a time. tests/devices tries them together."""

from dataclasses import replace

import pytest

from snugfit.backends import recognize_compiled
from snugfit.devices.assignment import assign_devices
from snugfit.devices.board_devices import prepare_for_devices
from snugfit.devices.constraints import SolvedConstraints
from snugfit.devices.copies import insert_device_copies
from snugfit.devices.scopes import choose_scopes, fold_scope_copies, insert_scope_copies
from snugfit.ir import operations as op
from tests.devices.toys import DSP, Sketch, ToyGpu, crossings, function, toy_devices, where
from tests.passes.literal import changes, kinds, rewritten

SHARED, SPLIT = toy_devices("cpu gpu"), toy_devices("cpu gpu", near="cpu", far="gpu")


def on_gpu(producer="ADD"):
    """The second operator asks for its inputs in scope a."""
    s = Sketch()
    value = s.add("value", s.input("x"), type=producer, device="gpu")
    return s.graph(s.add("y", value, type="READ:a,a", device="gpu"))


def test_only_a_compilers_own_custom_operator_becomes_opaque():
    graph = function(lambda s, x: s.op("b", op.Custom("mine"), s.op("a", op.Custom("ethos-u"), x)))
    assert kinds(rewritten(recognize_compiled, graph)) == ["Opaque", "Custom"]


def test_a_hint_becomes_a_device():
    devices = toy_devices("cpu dsp")
    graph = function(lambda s, x: s.mul("b", s.hint("h", s.add("a", x), DSP)))
    graph = rewritten(assign_devices, graph, SolvedConstraints(graph, devices))
    assert where(graph) == {"a": "dsp", "b": "cpu"}
    assert not changes(assign_devices, graph, SolvedConstraints(graph, devices))


def test_a_backend_rewrites_the_graph_only_if_it_wants_to(monkeypatch):
    graph = on_gpu()
    assert not changes(prepare_for_devices, graph, SHARED)
    monkeypatch.setattr(ToyGpu, "prepare", lambda _, given: replace(given, outputs=given.inputs))
    assert rewritten(prepare_for_devices, graph, SHARED).outputs == graph.inputs


@pytest.mark.parametrize(("producer", "scope"), [("ADD", "a"), ("WRITE:b", "global")])
def test_a_producer_writes_the_scope_asked_for_if_it_can(producer, scope):
    assert rewritten(choose_scopes, on_gpu(producer), SHARED).operators[0].output.scope == scope


def test_only_an_unmet_request_gets_a_copy():
    graph = rewritten(insert_scope_copies, on_gpu(), SHARED)
    assert kinds(graph) == ["Elementwise", "DeviceCopy", "Elementwise"]
    assert not changes(insert_scope_copies, choose_scopes(on_gpu(), SHARED), SHARED)


def test_only_devices_that_share_no_pool_get_copies():
    s = Sketch()
    graph = s.graph(s.add("y", s.input("x"), device="gpu"))
    copied = rewritten(insert_device_copies, graph, SPLIT, {})
    assert crossings(copied) == [("cpu", "gpu"), ("gpu", "cpu")]
    assert not changes(insert_device_copies, graph, SHARED, {})


def test_a_copy_folds_into_its_producer_unless_the_value_is_kept():
    graph = insert_scope_copies(on_gpu(), SHARED)
    producer, _ = rewritten(fold_scope_copies, graph, SHARED).operators
    assert producer.output.scope == "a"
    assert not changes(fold_scope_copies, graph, SHARED, {"value"})
