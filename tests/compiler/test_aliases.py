"""A signature's names, in the options that name tensors."""

import json

import numpy as np
import pytest

import snugfit
from examples.demo.tflite_writer import write_subgraphs
from snugfit.errors import InputError
from tests.frontends.editing import packed, unpacked
from tests.support.signatures import dense, name_ports, signed, stepper
from tests.support.tflite_builder import Network

POOLS = {"fast": None, "slow": None}


def document(*paths, **options):
    return json.loads(snugfit.plan(*paths, **options).to_json())


def ports(plan, number=0):
    model = plan["models"][number]
    return [(port["name"], *port["aliases"]) for port in model["inputs"] + model["outputs"]]


def in_slow_pool(plan):
    return sorted(buffer["size"] for buffer in plan["buffers"] if buffer["pool"] == "slow")


def opened(path, tensor="in:0", alias="image"):
    net = Network()
    y = net.conv(net.input((1, 4, 4, 2), name=tensor), 2)
    model = unpacked(signed(path, net, [y], [alias], []).read_bytes())
    model.subgraphs[0].tensors[model.subgraphs[0].inputs[0]].shapeSignature = [1, -1, 4, 2]
    path.write_bytes(packed(model))
    return path


@pytest.mark.parametrize(
    ("option", "by_alias", "by_tensor"),
    [
        (
            "state",
            {"next_state0": "state0", "next_state1": "in:0"},
            {"call:0": "in:2", "call:2": "in:0"},
        ),
        ("keep_inputs", ["row"], ["in:1"]),
        ("pins", {"scores": "slow", "row": "slow"}, {"call:1": "slow", "in:1": "slow"}),
    ],
)
def test_an_alias_means_its_tensor(tmp_path, option, by_alias, by_tensor):
    path = stepper(tmp_path / "m.tflite")
    plain, aliased, named = (
        document(path, pools=POOLS, **options)
        for options in ({}, {option: by_alias}, {option: by_tensor})
    )
    assert aliased == named != plain


def test_a_shape_is_asked_for_and_taken_by_alias(tmp_path):
    path = opened(tmp_path / "m.tflite")
    with pytest.raises(InputError, match="--shape 'image=1xNx4x2'"):
        snugfit.plan(path)
    by_alias = document(path, shapes={"image": "1x7x4x2"})
    assert by_alias == document(path, shapes={"in:0": "1x7x4x2"})
    assert by_alias["models"][0]["inputs"][0]["shape"] == [1, 7, 4, 2]
    with pytest.raises(InputError, match="'image' and 'in:0' are one tensor"):
        snugfit.plan(path, shapes={"image": "1x7x4x2", "in:0": "1x8x4x2"})


def test_messages_use_the_aliases(tmp_path):
    path = stepper(tmp_path / "m.tflite")
    for options, message in (
        ({"state": {"next_stat0": "state0"}}, "no output named 'next_stat0'; try 'next_state0'"),
        ({"state": {"next_state0": "stat0"}}, "no input named 'stat0'; try 'state0'"),
        ({"state": {"scores": "row"}}, r"output 'scores' \(int8 \[1, 4\]\) cannot feed 'row'"),
        ({"keep_inputs": ["scores"]}, "no input named 'scores'"),
        ({"pins": {"score": "workspace"}}, "try 'scores'"),
        ({"pins": {"scores": "workspace"}, "io": "caller"}, "'scores' cannot be pinned"),
        ({"pins": {"row": "fast", "in:1": "slow"}, "pools": POOLS}, "are one tensor"),
    ):
        with pytest.raises(InputError, match=message):
            snugfit.plan(path, **options)


def test_a_tensors_name_keeps_its_meaning(tmp_path):
    path = stepper(tmp_path / "m.tflite", ["in:1", "in:0", "c"])
    plan = document(path, pools=POOLS, pins={"in:1": "slow"})
    assert in_slow_pool(plan) == [6]
    assert ports(plan)[:3] == [("in:0",), ("in:1",), ("in:2", "c")]


def test_it_keeps_its_meaning_among_several_models(tmp_path):
    own, other = opened(tmp_path / "a.tflite", "row", "x"), dense(tmp_path / "b.tflite")
    plan = document(own, other, shapes={"row": "1x5x4x2"}, pools=POOLS, pins={"row": "slow"})
    assert in_slow_pool(plan) == [40]
    assert document(own, other, shapes={"x": "1x5x4x2"}, pools=POOLS, pins={"x": "slow"}) == plan


def test_an_alias_holds_only_for_its_own_file(tmp_path):
    """Every export calls its tensors the same."""
    paths = dense(tmp_path / "a.tflite"), dense(tmp_path / "b.tflite", ["x"], ["y"], sizes=(9, 3))
    assert in_slow_pool(document(*paths, pools=POOLS, pins={"y": "slow"})) == [3]


def test_one_output_under_two_names_can_feed_two_inputs(tmp_path):
    path = stepper(tmp_path / "m.tflite", outputs={"a": 0, "b": 0, "scores": 1})
    plan = document(path, state={"a": "state0", "b": "state1"})
    assert ports(plan) == [("in:1", "row"), ("call:1", "scores"), ("call:2",)]


def test_each_signature_has_its_own_names(tmp_path):
    nets = Network(0), Network(1)
    graphs = [net.subgraph(net.softmax(net.input((1, 4), name="x"), name="y")) for net in nets]
    model = unpacked(write_subgraphs(graphs, ["encode", "decode"]))
    name_ports(model, 0, ["text"], ["code"])
    name_ports(model, 1, ["code"], ["text"])
    model.signatureDefs[0].outputs[0].tensorIndex = 99  # as an editor of graphs leaves it
    (path := tmp_path / "m.tflite").write_bytes(packed(model))
    assert ports(document(path)) == [("x", "text"), ("y",)]
    decoder = document(path, signature="decode", keep_inputs=["code"])
    assert ports(decoder) == [("x", "code"), ("y", "text")]
    assert decoder["models"][0]["signature"] == "decode"


def test_a_chain_has_the_names_of_all_its_files(tmp_path):
    paths = dense(tmp_path / "a.tflite", ["x"], ["y"], sizes=(9, 6)), stepper(tmp_path / "b.tflite")
    state = {"b/next_state0": "b/state0", "next_state1": "state1"}
    plan = document(*paths, chain=True, state=state, pools=POOLS, pins={"a/y": "slow"})
    assert ports(plan) == [("in:0", "x"), ("call:1", "scores")]
    assert set(in_slow_pool(plan)) == {6}


def test_changed_ports_keep_their_aliases(tmp_path):
    net = Network()
    x = net.quantize(net.transpose(net.input((1, 3, 10, 6), "float32", name="i"), (0, 2, 3, 1)))
    y = net.dequantize(net.conv(x, 2), name="o")
    path = signed(tmp_path / "m.tflite", net, [y], ["image"], ["mask"])
    plan = document(path, quantized_io=True, channels_last=True, hop=2, keep_inputs=["image"])
    assert ports(plan) == [("i", "image"), ("o", "mask")]
    assert plan["models"][0]["inputs"][0]["shape"] == [1, 2, 6, 3]


def test_verify_takes_arrays_by_alias(tmp_path):
    path, state = stepper(tmp_path / "m.tflite"), {"next_state0": "state0", "next_state1": "state1"}
    np.savez(tmp_path / "given.npz", row=np.ones((5, 1, 6), np.int8))
    result = snugfit.verify(path, state=state, inputs=tmp_path / "given.npz", reference=False)
    assert result.ok
    assert result.runs == 5
    with pytest.raises(InputError, match="no input named 'rows'; try 'row'"):
        snugfit.verify(path, state=state, inputs={"rows": np.ones((1, 6))})
