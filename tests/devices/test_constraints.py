"""One test for each rule by which devices spread."""

from dataclasses import replace

import pytest

from snugfit.devices import VirtualDevice
from snugfit.devices.patterns import DevicePattern
from snugfit.errors import InputError
from snugfit.ir import operations as ops
from snugfit.ir.tensor import DType
from snugfit.ir.virtual_device import Signature
from tests.devices.toys import (
    CPU,
    DSP,
    NPU,
    OPEN,
    Sketch,
    branching,
    crossings,
    function,
    looping,
    outline,
    prepared,
    toy_devices,
    where,
)

SPLIT = toy_devices("cpu dsp", near="cpu", far="dsp")


def planned(graph, devices=SPLIT, **places):
    """Also confirms that planning again changes nothing."""
    chosen = [DevicePattern(pattern, device) for pattern, device in places.items()]
    once = prepared(graph, devices, chosen).forms.unfolded
    twice = prepared(once, devices, chosen).forms.unfolded
    assert outline(twice) == outline(once)
    assert all(op.device and not isinstance(op.operation, ops.OnDevice) for op in once.walk())
    return once


def test_what_stays_open_is_on_the_host():
    graph = planned(function(lambda s, x: s.mul("b", s.add("a", x))))
    assert where(graph) == {"a": "cpu", "b": "cpu"}
    assert not crossings(graph)


def test_each_operator_goes_to_the_first_accelerator_that_takes_it():
    graph = function(lambda s, x: s.add("d", s.mul("c", s.mul("b", s.add("a", x)), type="CPU")))
    placement = prepared(graph, toy_devices("cpu dsp npu gpu"))
    assert where(placement.forms.unfolded) == {"a": "npu", "b": "gpu", "c": "cpu", "d": "npu"}
    reasons = [assignment.reason for assignment in placement.assignments]
    assert reasons == ["", "", "npu: it only adds; gpu: it is the CPU's", ""]


def test_a_hint_fixes_its_argument_and_leaves_the_consumer_free():
    graph = planned(function(lambda s, x: s.mul("c", s.hint("h", s.mul("b", s.add("a", x)), DSP))))
    assert where(graph) == {"a": "dsp", "b": "dsp", "c": "cpu"}
    assert crossings(graph) == [("cpu", "dsp"), ("dsp", "cpu")]


@pytest.mark.parametrize("body", [False, True])
@pytest.mark.parametrize("result", [False, True])
def test_a_hints_flags_choose_the_sides_that_it_fixes(body, result):
    s = Sketch()
    hinted = s.hint(
        "h", s.add("a", s.input("x")), DSP, constrain_body=body, constrain_result=result
    )
    graph = planned(s.graph(s.add("b", hinted)))
    assert where(graph) == {"a": "dsp" if body else "cpu", "b": "dsp" if result else "cpu"}


def test_a_hint_spreads_no_further_than_the_device_takes():
    graph = function(lambda s, x: s.hint("h", s.add("c", s.mul("b", s.add("a", x))), NPU))
    assert where(planned(graph, toy_devices("cpu npu"))) == {"a": "npu", "b": "cpu", "c": "npu"}


def test_a_hint_for_a_device_that_refuses_is_an_error():
    graph = function(lambda s, x: s.hint("h", s.mul("b", x), NPU))
    with pytest.raises(InputError, match=r"'h'.* puts .*'b'.* on 'npu'.*it only adds"):
        prepared(graph, toy_devices("cpu npu"))


def test_a_hint_for_an_undeclared_device_is_an_error():
    with pytest.raises(InputError, match="no device with id 'npu'"):
        prepared(function(lambda s, x: s.hint("h", x, NPU)), SPLIT)


def test_a_hinted_input_that_is_an_output_still_gets_its_own_producer():
    graph = planned(function(lambda s, x: s.hint("h", x, DSP)))
    assert graph.outputs[0] in graph.producers


def test_a_copy_fixes_both_of_its_sides():
    graph = function(lambda s, x: s.add("b", s.copy("c", s.add("a", x), DSP, CPU)))
    assert where(planned(graph)) == {"a": "dsp", "b": "cpu"}
    graph = planned(function(lambda s, x: s.add("b", s.copy("c", s.add("a", x), CPU, DSP))))
    assert where(graph) == {"a": "cpu", "b": "dsp"}
    assert crossings(graph) == [("cpu", "dsp"), ("dsp", "cpu")]


def test_a_copy_to_the_same_device_disappears():
    same = VirtualDevice(target="cortex-m4")
    graph = function(lambda s, x: s.add("b", s.copy("c", s.add("a", x), DSP, same)))
    graph = planned(graph, toy_devices("cpu dsp"))
    assert where(graph) == {"a": "dsp", "b": "dsp"}
    assert not crossings(graph)


def test_an_operators_arguments_and_result_share_a_device():
    s = Sketch()
    joined = s.add("sum", s.mul("left", s.input("x")), s.mul("right", s.input("y")))
    apart = s.add("apart", s.input("z"))
    graph = planned(s.graph(s.hint("h", joined, DSP), apart))
    assert where(graph) == {"left": "dsp", "right": "dsp", "sum": "dsp", "apart": "cpu"}


def pair(s, **fields):
    x = s.input("x")
    outputs = [replace(x, name="first"), replace(x, name="second")]
    return s.many(ops.Custom("pair"), [s.add("before", x)], outputs, **fields)


def test_a_hint_on_one_output_moves_the_others_and_their_readers():
    s = Sketch()
    first, second = pair(s)
    graph = planned(s.graph(s.hint("h", first, DSP), s.add("reader", second)))
    assert set(where(graph).values()) == {"dsp"}


def test_a_conflict_names_both_annotations_and_the_value():
    s = Sketch()
    first, second = pair(s)
    graph = s.graph(s.hint("one", first, DSP), s.hint("other", second, CPU))
    with pytest.raises(InputError, match=r"'one'.* wants 'second' on .*'dsp'.*'other'.*'cpu'"):
        prepared(graph, SPLIT)


def test_a_place_can_conflict_with_a_copy():
    graph = function(lambda s, x: s.copy("c", s.add("a", x), CPU, DSP))
    with pytest.raises(InputError, match=r"--place 'a' wants 'a' on .*'dsp'.*'c'.*'cpu'"):
        prepared(graph, SPLIT, [DevicePattern("a", DSP)])


def test_two_scopes_for_one_value_conflict():
    s = Sketch()
    value = s.add("value", s.input("x"))
    graph = s.graph(*(s.hint(scope, value, VirtualDevice(scope=scope)) for scope in "ab"))
    with pytest.raises(InputError, match=r"wants 'value' on \(scope 'a'\).*\(scope 'b'\)"):
        prepared(graph, SPLIT)


def test_a_value_demanded_on_two_devices_is_copied():
    s = Sketch()
    shared = s.add("shared", s.input("x"))
    here, there = s.hint("h", s.mul("here", shared), CPU), s.hint("t", s.mul("there", shared), DSP)
    graph = planned(s.graph(s.add("sum", here, there)))
    assert where(graph) == {"shared": "cpu", "here": "cpu", "there": "dsp", "sum": "cpu"}
    assert crossings(graph) == [("cpu", "dsp"), ("dsp", "cpu")]


def test_a_place_does_not_spread():
    graph = planned(function(lambda s, x: s.add("c", s.add("b", s.add("a", x)))), b=DSP)
    assert where(graph) == {"a": "cpu", "b": "dsp", "c": "cpu"}


def test_both_branches_share_their_callers_device_and_the_condition_is_on_the_host():
    s, result = branching(function(lambda f, p: f.add("then", p)))
    graph = planned(s.graph(s.hint("h", s.mul("after", result), DSP)))
    on_host = {name for name, device in where(graph).items() if device == "cpu"}
    assert on_host == {"condition", "square"}
    assert crossings(graph) == [("cpu", "dsp"), ("dsp", "cpu")]


def test_a_hint_in_one_branch_reaches_the_other_and_the_caller():
    s, result = branching(function(lambda f, p: f.hint("h", f.add("then", p), DSP)))
    devices = where(planned(s.graph(result)))
    assert devices["then"] == devices["otherwise"] == devices["before"] == "dsp"


def test_a_hint_that_ends_a_subgraph_fixes_its_result_too():
    then = function(lambda f, p: f.hint("o", f.add("out", f.hint("i", p, CPU)), DSP))
    s, result = branching(then, function(lambda f, p: f.add("other", f.hint("j", p, CPU))))
    devices = where(planned(s.graph(s.mul("after", result))))
    assert devices["before"] == "cpu"
    assert devices["other"] == devices["if"] == devices["after"] == "dsp"


def test_a_subgraphs_parameters_and_results_may_differ():
    then = function(lambda f, p: f.hint("o", f.add("out", f.hint("i", f.add("in", p), DSP)), CPU))
    s, result = branching(then, function(lambda f, p: f.add("b", f.hint("j", f.add("a", p), DSP))))
    devices = where(planned(s.graph(s.mul("after", result))))
    assert [devices[name] for name in ("before", "in", "a")] == ["dsp"] * 3
    assert [devices[name] for name in ("out", "b", "if", "after")] == ["cpu"] * 4


def test_a_loop_carries_its_values_on_one_device_and_is_tested_on_the_host():
    s, result = looping(lambda f, p: f.hint("h", f.add("step", p), DSP))
    graph = planned(s.graph(s.mul("after", result)))
    assert [name for name, device in where(graph).items() if device == "cpu"] == ["again"]
    (loop,) = (op.operation for op in graph.operators if op.subgraphs)
    assert crossings(loop.body) == []
    assert crossings(loop.condition) == [("dsp", "cpu")]


def test_an_offset_is_computed_on_the_host_and_its_tensor_anywhere():
    s = Sketch()
    corner = s.add("corner", s.input("at", (1,), DType.INT32))
    updated = s.op(
        "updated", ops.UpdateSlice(), s.add("values", s.input("x")), s.input("y"), corner
    )
    graph = planned(s.graph(s.hint("h", updated, DSP)))
    assert where(graph) == {"corner": "cpu", "values": "dsp", "updated": "dsp"}


def test_a_signature_binds_callers_and_leaves_open_positions_free():
    s = Sketch()
    bound, free = s.add("bound", s.input("x")), s.add("free", s.input("y"))
    outputs = [replace(bound, name="kernel"), replace(bound, name="other")]
    signature = Signature((DSP, OPEN), (OPEN, DSP))
    s.many(ops.Custom("kernel"), [bound, free], outputs, signature=signature)
    graph = s.graph(s.add("follows", outputs[0]), s.add("led", outputs[1]))
    devices = where(planned(graph, toy_devices("cpu dsp", near="cpu", both="cpu dsp")))
    assert {name for name, device in devices.items() if device == "dsp"} == {"bound", "led"}


def test_an_argument_that_is_fixed_elsewhere_is_copied_for_a_signature():
    s = Sketch()
    argument = s.add("argument", s.input("x"))
    result = s.op("kernel", ops.Custom("kernel"), argument, signature=Signature((DSP,), (OPEN,)))
    devices = toy_devices("cpu dsp third", both="cpu dsp", own="third cpu")
    graph = planned(s.graph(result), devices, argument=VirtualDevice(id="third"))
    assert crossings(graph) == [("third", "dsp")]
