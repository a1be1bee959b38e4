"""The list of passes, and --dump-after."""

import inspect
import json
import pkgutil
from importlib import import_module

import pytest

import snugfit
from snugfit import passes
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from tests.onnx_frontend.running import parse, saved
from tests.support.reading import read_graph
from tests.support.tflite_builder import Network

HELPERS = {"arrangement", "manager", "reshapes", "rows", "stretches", "views"}
HELPERS |= {"pruning", "boxes", "chains", "channelwise", "filters", "intervals", "scope"}
HELPERS |= {"hops", "demand", "frontier", "histories", "sweeps", "tallies", "totals"}


@pytest.fixture
def model(tmp_path):
    net = Network()
    padded = net.pad(net.input((1, 4, 4, 2)), [(0, 0), (1, 1), (1, 1), (0, 0)])
    net.conv(padded, 2, padding="VALID")
    return net.save(tmp_path / "m.tflite")


def listed(model):
    with pytest.raises(InputError, match=r"--dump-after is one of read, .*, not 'typo'") as error:
        snugfit.plan(model, dump_after="typo")
    return str(error.value).partition(" of ")[2].split(", ")[:-1]


def test_every_pass_in_the_folder_is_in_the_list(model):
    names = listed(model)
    for found in pkgutil.walk_packages(passes.__path__, "snugfit.passes."):
        module = import_module(found.name)
        own = {
            name.replace("_", "-")
            for name, function in inspect.getmembers(module, inspect.isfunction)
            if function.__module__ == module.__name__
            and function.__annotations__.get("return") is Graph
            and not name.startswith("_")
        }
        assert own <= set(names)
        assert bool(own) != (found.name.rpartition(".")[2] in HELPERS), found.name


def test_no_name_in_the_list_is_silent(model, capsys):
    for name in listed(model):
        snugfit.plan(model, dump_after=name)
        heading = capsys.readouterr().err.partition("\n")[0]
        assert heading == f"# m after {name}" or heading.startswith(f"# m: {name} did not run")


@pytest.mark.parametrize("arguments", [("plan",), ("compile", "-o", "out")])
def test_a_dump_shows_the_pass_at_work_and_leaves_json_alone(model, command, arguments):
    for name, pads in (("read", 1), ("Fold_Padding", 0)):
        status, printed = command(*arguments, model, "--json", "--dump-after", name)
        assert (status, printed.err.count("\nPad("), printed.err.count("\nreturn")) == (0, pads, 1)
        assert json.loads(printed.out)["models"][0]["name"] == "m"


def test_verify_dumps_the_chosen_build_and_not_its_baseline(model, capsys):
    assert snugfit.verify(model, runs=1, reference=False, dump_after="read").ok
    assert capsys.readouterr().err.count("# m after read") == 1


def test_a_pass_that_is_skipped_says_why(model, capsys):
    snugfit.plan(model, optimize="none", dump_after="fold-padding")
    said = capsys.readouterr().err
    assert said == "# m: fold-padding did not run; it needs the technique folding\n"


def test_a_frontend_only_translates_and_the_passes_reach_subgraphs(tmp_path, capsys):
    text = """net (bool c, float[4] x) => (float[4] y) { y = If (c) <
        then_branch = a () => (float[4] r) { s = Add (x, x) r = Relu (s) },
        else_branch = b () => (float[4] r) { unused = Neg (x) r = Mul (x, x) }> }"""
    path = saved(parse(text), tmp_path)
    snugfit.plan(path, dump_after="read")
    assert capsys.readouterr().err.count("    Unary(") == 2
    assert [operator.source.type for operator in read_graph(path).walk()] == ["If", "Add", "Mul"]


def test_a_pinned_tensor_between_two_clamps_stays(tmp_path):
    text = """net (float[4] x) => (float[4] y) <float low = {0}, float high = {6}>
        { r = Relu (x) y = Clip (r, low, high) }"""
    plan = snugfit.plan(saved(parse(text), tmp_path), pins={"r": "workspace"})
    assert "r" in [buffer["id"] for buffer in json.loads(plan.to_json())["buffers"]]
