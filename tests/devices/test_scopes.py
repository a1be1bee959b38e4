import json
from dataclasses import replace

import pytest

import snugfit
from snugfit.devices import VirtualDevice
from snugfit.devices.scopes import ScopeCopies
from snugfit.ir import operations as ops
from snugfit.ir.virtual_device import Signature
from tests.devices.toys import GPU, Sketch, board, copies, function, outline, prepared, toy_devices

SHARED = toy_devices("cpu gpu")
SPLIT = toy_devices("cpu gpu", near="cpu", far="gpu")


def routed(graph, devices=SHARED, pins=None):
    once = prepared(graph, devices, pins=pins)
    assert outline(prepared(once.forms.unfolded, devices, pins=pins).forms.unfolded) == outline(
        once.forms.unfolded
    )
    assert all(
        tensor.scope == "global"
        for tensor in once.forms.unfolded.inputs + once.forms.unfolded.outputs
    )
    return once


def written(routing, name):
    (operator,) = (op for op in routing.forms.unfolded.operators if op.source.name == name)
    return operator.outputs[0].scope


def changes(routing):
    return [(op.inputs[0].scope, op.output.scope) for op in copies(routing.forms.unfolded)]


def fan(requests, **producer):
    """One producer, and a reader for each letter, which is its scope."""
    s = Sketch()
    value = s.add("value", s.input("x"), **producer)
    scopes = ["global" if letter == "g" else letter for letter in requests]
    return s.graph(
        *(s.add(f"reader{n}", value, type=f"READ:{c},{c}") for n, c in enumerate(scopes))
    )


@pytest.mark.parametrize(
    ("requests", "winner"),
    [("abb", "b"), ("bba", "b"), ("abab", "a"), ("baba", "b"), ("agg", "global"), ("abccbc", "c")],
)
def test_a_producer_takes_the_majority_and_the_first_of_equals(requests, winner):
    routing = routed(fan(requests))
    assert written(routing, "value") == winner
    assert len(changes(routing)) == len(set(requests)) - 1


def test_those_who_ask_for_one_scope_share_its_copy():
    routing = routed(fan("aaabb"))
    (copy,) = copies(routing.forms.unfolded)
    assert len(routing.forms.unfolded.consumers[copy.output]) == 2
    assert routing.scope_copies == ScopeCopies(1, 1)


def test_a_producer_takes_only_what_it_can_write():
    assert written(routed(fan("aab", type="WRITE:b")), "value") == "b"
    assert written(routed(fan("aa", type="WRITE:b")), "value") == "global"


def test_a_result_without_consumers_is_global():
    s = Sketch()
    x = s.input("x")
    s.op("unread", ops.Custom("effect"), x)
    assert written(routed(s.graph(s.add("y", x))), "unread") == "global"


def test_the_outputs_of_one_operator_share_a_scope():
    s = Sketch()
    x = s.input("x")
    first, second = s.many(ops.Custom("pair"), [x], [replace(x, name=name) for name in "pq"])
    reads = ((first, "a"), (second, "b"), (second, "b"))
    graph = s.graph(*(s.add(f"r{n}", t, type=f"READ:{c},{c}") for n, (t, c) in enumerate(reads)))
    routing = routed(graph)
    assert [tensor.scope for tensor in routing.forms.unfolded.operators[0].outputs] == ["b", "b"]
    assert changes(routing) == [("b", "a")]


def test_a_constant_takes_each_requested_scope_without_a_copy():
    s = Sketch()
    constant = s.constant("constant")
    first = s.add("first", s.input("x"), constant, type="READ:global,a")
    routing = routed(s.graph(s.add("second", first, constant, type="READ:global,b")))
    assert [op.inputs[1].scope for op in routing.forms.unfolded.operators] == ["a", "b"]


def test_an_output_keeps_its_name_in_the_global_scope():
    s = Sketch()
    value = s.add("value", s.input("x"))
    routing = routed(s.graph(value, *(s.add(name, value, type="READ:a,a") for name in "pq")))
    assert changes(routing) == [("a", "global")]
    assert routing.forms.unfolded.outputs[0].name == "value"


def test_the_scopes_device_changes_it_for_the_cpu():
    s = Sketch()
    first = s.add("first", s.input("x"), type="CPU")
    routing = routed(s.graph(s.add("second", first, type="READ:a,a")))
    assert [(op.device, op.output.scope) for op in copies(routing.forms.unfolded)] == [("gpu", "a")]
    assert routing.scope_copies == ScopeCopies(1, 1)


def test_a_scope_reaches_another_device_through_the_global_one():
    s = Sketch()
    value = s.add("value", s.input("x"))
    readers = [s.add(n, value, type="READ:a,a", device=n[:-1]) for n in ("gpu_", "gpu-", "gpu2_")]
    routing = routed(s.graph(*readers), toy_devices("cpu gpu gpu2"))
    assert changes(routing) == [("a", "global"), ("global", "a")]
    assert [op.device for op in copies(routing.forms.unfolded)] == ["gpu", "gpu2"]


def preset(*requests, type="ADD"):
    """As if the backend had given the value scope "t"."""
    graph = fan(requests, type=type)
    value = graph.operators[0].output
    return graph.substituted({value: replace(value, scope="t")})


@pytest.mark.parametrize("request_", "ga")
def test_a_copy_folds_into_a_producer_that_can_write_its_scope(request_):
    routing = routed(preset(request_, request_))
    assert routing.scope_copies == ScopeCopies(1, 0)
    assert written(routing, "value") == request_.replace("g", "global")


def test_a_copy_stays_if_the_original_is_needed_or_the_producer_cannot():
    assert routed(preset("a", "t")).scope_copies == ScopeCopies(1, 1)
    assert routed(preset("a", type="WRITE:t")).scope_copies == ScopeCopies(1, 1)
    assert routed(preset("a"), pins={"value": "workspace"}).scope_copies == ScopeCopies(1, 1)


def test_a_copy_folds_into_the_transfer_before_it():
    routing = routed(function(lambda s, x: s.add("y", x, type="READ:a,a")), SPLIT)
    assert routing.scope_copies == ScopeCopies(1, 0)
    assert changes(routing) == [("global", "a"), ("global", "global")]
    assert [op.operation.sides for op in copies(routing.forms.unfolded)] == [
        ("cpu", "gpu"),
        ("gpu", "cpu"),
    ]


def test_a_signature_lets_a_kernel_read_one_scope_and_write_another():
    signature = Signature((VirtualDevice(scope="a"),), (VirtualDevice(scope="b"),))
    s = Sketch()
    kernel = s.op("kernel", ops.Custom("k"), s.add("before", s.input("x")), signature=signature)
    routing = routed(s.graph(s.add("after", kernel)))
    assert (written(routing, "before"), written(routing, "kernel")) == ("a", "b")
    assert changes(routing) == [("b", "global")]


def test_a_hinted_scope_overrules_the_majority():
    s = Sketch()
    hinted = s.hint("h", s.add("value", s.input("x")), replace(GPU, scope="b"))
    routing = routed(s.graph(s.add("reader", hinted, type="READ:a,a")))
    assert changes(routing) == [("b", "a")]


def test_scopes_reach_the_plan_and_the_library_runs(model):
    given = board("cpu gpu", near="cpu", far="gpu")
    s = Sketch()
    value = s.add("value", s.input("x"), type="READ:a,a")
    view = s.op("view", ops.Reshape(), value, type="READ:a")
    path = model(s.graph(s.add("y", view, value, type="READ:b,a")))
    plan = snugfit.plan(path, board=given)
    document = json.loads(plan.to_json())
    scopes = {buffer["id"]: buffer["scope"] for buffer in document["buffers"]}
    assert (scopes["x"], scopes["value"], scopes["view"]) == ("global", "a", "b")
    assert all(step["kind"] == "kernel" for step in document["steps"])
    assert plan._planned.models[0].scope_copies == ScopeCopies(1, 0)
    result = snugfit.verify(path, board=given, runs=1, reference=False)
    assert result.ok, result.summary()
