"""Where copies go, who makes them, and that the generated C computes the same with them."""

import json
import random
from dataclasses import replace

import pytest

import snugfit
from snugfit import checker
from snugfit.board import Pool, PoolKind
from snugfit.errors import InputError, UnsafePlanError
from snugfit.ir import operations as ops
from snugfit.ir.launch import Launch
from tests.devices.toys import Sketch, board, branching, function, looping
from tests.support.internals import plan_models
from tests.support.random_networks import random_network

SPLIT = board("cpu dsp", near="cpu", far="dsp")
BOARDS = {
    "split": SPLIT,
    "dma": board("cpu dsp third dma", near="cpu dma", far="dsp dma", farther="third"),
    "pairs": board("cpu dsp third", a="cpu dsp", b="dsp third", c="third cpu"),
    "chain": board("cpu dsp third", own="third", a="cpu dsp", b="dsp third"),
}


def chain(s, x):
    return s.add("c", s.mul("b", s.add("a", x)))


def copies(plan):
    """The device and the kernel of each."""
    steps = json.loads(plan.to_json())["steps"]
    steps = (step for step in steps if step.get("operator", {}).get("type") == "DEVICE_COPY")
    return [(step["device"], step["kernel"]) for step in steps]


def pools(plan):
    return {buffer["id"]: buffer["pool"] for buffer in json.loads(plan.to_json())["buffers"]}


def test_devices_that_share_a_pool_need_no_copy(model):
    shared = board("cpu dsp", near="cpu", far="dsp", both="cpu dsp")
    plan = snugfit.plan(model(function(chain)), board=shared, place={"b": "dsp"})
    assert copies(plan) == []
    assert pools(plan)["a"] == pools(plan)["b"] == "both"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (board("cpu dsp third", near="cpu third", far="dsp third"), "third"),
        (board("cpu dma dsp third", near="cpu dma third", far="dsp dma third"), "third"),
        (board("cpu dsp dma", near="cpu dma", far="dsp dma"), "dma"),
        (board("cpu dsp dma", near="cpu dma", far="dsp"), "cpu"),
        (SPLIT, "cpu"),
    ],
)
def test_a_cpu_that_reaches_both_pools_copies_and_else_the_firmware(model, given, expected):
    library = snugfit.compile(model(function(chain)), name="m", board=given, place={"b": "dsp"})
    assert [device for device, _ in copies(library.plan)] == [expected] * 2
    by_firmware = expected != "third"
    assert {kernel == "device_copy" for _, kernel in copies(library.plan)} == {by_firmware}
    assert ("int32_t m_device_copy(" in library.files["m.h"]) == by_firmware


def test_readers_share_a_copy_and_the_original(model):
    s = Sketch()
    a = s.add("a", s.input("x"))
    far = s.add("far3", s.add("far1", a), s.mul("far2", a))
    graph = s.graph(s.add("near", far, a))
    assert len(copies(snugfit.plan(model(graph), board=SPLIT, place={"far?": "dsp"}))) == 2


def test_inputs_and_outputs_are_within_the_hosts_reach(model):
    given = board("cpu dsp", far="dsp", both="cpu dsp")
    plan = snugfit.plan(model(function(chain)), board=given, place={"*": "dsp"}, optimize="none")
    assert pools(plan) == {"parameter": "both", "a": "far", "b": "far", "c": "both"}
    plan = snugfit.plan(model(function(chain)), board=SPLIT, place={"*": "dsp"})
    assert pools(plan)["parameter"] == pools(plan)["c"] == "near"
    assert len(copies(plan)) == 2


def test_only_the_pools_that_a_tensor_may_use_count(model):
    given = board("cpu dsp", both="cpu dsp", near="cpu")
    options = {"board": given, "place": {"b": "dsp"}}
    assert copies(snugfit.plan(model(function(chain)), **options)) == []
    plan = snugfit.plan(model(function(chain)), pins={"a": "near"}, **options)
    assert pools(plan)["a"] == "near"
    assert [device for device, _ in copies(plan)] == ["cpu"]

    reserved = (*SPLIT.workspace_pools, Pool("both", reserved=True))
    options["board"] = replace(SPLIT, workspace_pools=reserved)
    assert len(copies(snugfit.plan(model(function(chain)), **options))) == 2
    assert len(copies(snugfit.plan(model(function(chain)), pins={"a": "both"}, **options))) == 1


@pytest.mark.parametrize("name", "bc")
def test_a_pin_must_be_within_reach_of_the_producer_or_for_an_output_the_host(model, name):
    with pytest.raises(InputError, match=f"no pool can hold '{name}'.*far.*cpu; pin it to another"):
        snugfit.plan(model(function(chain)), board=SPLIT, pins={name: "far"})


def test_a_constant_is_stored_for_each_device_and_not_copied(model):
    s = Sketch()
    constant = s.constant("constant")
    graph = s.graph(s.add("b", s.add("a", s.input("x"), constant), constant))
    flashes = tuple(Pool(f"{d}_flash", PoolKind.CONSTANT, devices=(d,)) for d in ("cpu", "dsp"))
    given = replace(board("cpu dsp"), constant_pools=flashes)
    plan = snugfit.plan(model(graph), board=given, place={"b": "dsp"})
    assert copies(plan) == []
    assert plan.pools["cpu_flash"] == plan.pools["dsp_flash"] == 16


def test_a_view_needs_a_pool_that_the_devices_on_both_sides_reach(model):
    graph = function(lambda s, x: s.add("c", s.op("b", ops.Reshape(), s.add("a", x))))
    for given, kind in ((BOARDS["pairs"], "kernel"), (board("cpu dsp third"), "view")):
        plan = snugfit.plan(model(graph), board=given, place={"b": "dsp", "c": "third"})
        assert json.loads(plan.to_json())["steps"][1]["kind"] == kind
        assert copies(plan) == []


def test_state_stays_with_devices_that_share_a_pool_with_the_host(model):
    s = Sketch()
    total = s.add("total", s.input("x"), s.input("previous"))
    options = {"state": {"total": "previous"}, "place": {"add": "dsp"}}
    path = model(s.graph(s.mul("y", total), total))
    with pytest.raises(InputError, match="the host, which resets the state"):
        snugfit.plan(path, board=SPLIT, **options)
    plan = snugfit.plan(path, board=board("cpu dsp", far="dsp", both="cpu dsp"), **options)
    assert pools(plan)["previous"] == "both"


def unreaching(layout, name, devices):
    uses = (
        replace(use, pool=replace(use.pool, devices=devices)) if use.pool.name == name else use
        for use in layout.pools
    )
    return replace(layout, pools=tuple(uses))


def test_the_checker_confirms_each_side_of_a_copy_and_the_host(model):
    layout = plan_models(model(function(chain)), board=SPLIT, place={"*": "dsp"}).layout
    for pool, devices in (("near", ("dsp",)), ("far", ("cpu",))):
        with pytest.raises(UnsafePlanError, match=f"DEVICE_COPY.*cannot reach.*pool '{pool}'"):
            checker.check(unreaching(layout, pool, devices))

    layout = plan_models(model(function(chain)), board=board("cpu dsp"), place={"*": "dsp"}).layout
    with pytest.raises(UnsafePlanError, match=r"the caller.*'cpu', which cannot reach"):
        checker.check(unreaching(layout, "workspace", ("dsp",)))


def random_places(generator, names, given):
    cpus = [device.name for device in given.devices if device.kind != "dma"]
    return {name: generator.choice(cpus) for name in names}


@pytest.mark.parametrize("name", BOARDS)
def test_any_placement_of_a_random_network_passes_the_checker(tmp_path, name):
    for seed in range(6):
        network = random_network(seed, most_blocks=3, most_rows=8)
        names = [operator.outputs[0].name for operator in network.network.operators]
        generator = random.Random(seed)
        place = random_places(generator, names, BOARDS[name])
        options = {"io": generator.choice(["pool", "caller"]), "stream_input": seed % 3 == 0}
        path = network.save(tmp_path / "m.tflite")
        plan = snugfit.plan(path, board=BOARDS[name], place=place, **options)
        for step in plan._planned.layout.steps:
            if isinstance(step.statement, Launch) and step.statement.source.index is not None:
                assert step.statement.device == place[step.statement.source.name]


def control_flow():
    s, result = branching(function(lambda f, p: f.add("then2", f.mul("then", p), p)))
    yield s.graph(s.mul("after", result))
    s, result = looping(lambda f, p: f.add("step2", f.op("step", ops.Reshape(), p), p))
    yield s.graph(s.mul("after", result))


@pytest.mark.parametrize("name", BOARDS)
def test_any_placement_of_branches_and_loops_passes_the_checker(model, name):
    for graph in control_flow():
        names = [operator.source.name for operator in graph.walk()]
        for seed in range(8):
            place = random_places(random.Random(seed), names, BOARDS[name])
            plan = snugfit.plan(model(graph), board=BOARDS[name], place=place)
            steps = json.loads(plan.to_json())["steps"]
            assert {step["device"] for step in steps if step["kind"] == "test"} == {"cpu"}


@pytest.mark.needs_tflm
def test_a_network_with_both_kinds_of_copy_matches_tflite_micro(tmp_path):
    network = random_network(3, most_blocks=4, most_rows=8)
    names = [operator.outputs[0].name for operator in network.network.operators]
    given = board("cpu dsp third", near="cpu", a="cpu dsp", far="third")
    place = {name: ("cpu", "dsp", "third")[n % 3] for n, name in enumerate(names)}
    options = {"board": given, "place": place, "pins": {names[0]: "near"}}
    path = network.save(tmp_path / "m.tflite")
    assert (
        len({kernel == "device_copy" for _, kernel in copies(snugfit.plan(path, **options))}) == 2
    )
    result = snugfit.verify(path, runs=1, **options)
    assert result.ok, result.summary()


@pytest.mark.parametrize("graph", list(control_flow()), ids=["branch", "loop"])
def test_control_flow_across_devices_computes_the_same(model, graph):
    place = {"mul": "dsp", "add": "dsp", "after": "cpu"}
    result = snugfit.verify(model(graph), board=SPLIT, place=place, runs=4, reference=False)
    assert result.ok, result.summary()
