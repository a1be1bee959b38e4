"""Damaged, hostile and unsupported models get a message, and the last can still be planned."""

import random
from contextlib import suppress

import numpy as np
import onnx
import pytest

import snugfit
from snugfit import frontends
from snugfit.errors import InputError, MissingToolError
from snugfit.frontends import Request
from tests.onnx_frontend.running import parse, saved
from tests.onnx_frontend.test_networks import OTHERS, UNTRANSPOSED
from tests.support.reading import read_graph

ADD = "net (float[4] x) => (float[4] y) { y = Add (x, w) }"
WEIGHTS = np.arange(4, dtype=np.float32)


def with_external_data(folder, location, **entries):
    model = parse(ADD, w=WEIGHTS)
    (stored,) = model.graph.initializer
    stored.ClearField("raw_data")
    stored.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        stored.external_data.add(key=key, value=str(value))
    folder.mkdir(exist_ok=True)
    return saved(model, folder)


def test_external_data_is_read_from_the_models_folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "w.bin").write_bytes(bytes(8) + WEIGHTS.tobytes() + bytes(8))
    (add,) = read_graph(with_external_data(tmp_path, "data/w.bin", offset=8, length=16)).operators
    assert add.inputs[1].data.tolist() == WEIGHTS.tolist()


@pytest.mark.parametrize("location", ["../w.bin", "{outside}/w.bin", "link", "linked/w.bin"])
def test_external_data_elsewhere_is_refused(location, tmp_path):
    (tmp_path / "w.bin").write_bytes(WEIGHTS.tobytes())
    path = with_external_data(tmp_path / "model", location.format(outside=tmp_path))
    (path.parent / "link").symlink_to(tmp_path / "w.bin")
    (path.parent / "linked").symlink_to(tmp_path)
    with pytest.raises(InputError, match="within the model's folder"):
        read_graph(path)


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("absent.bin", {}, "cannot read 'absent.bin'"),
        (".", {}, "not a regular file"),
        ("w.bin", {"offset": 4}, "the data of 'w'"),
        ("w.bin", {"offset": "many"}, "the data of 'w'"),
        ("w.bin", {"offset": 10**30}, "the data of 'w'"),
    ],
)
def test_unreadable_external_data(location, entries, message, tmp_path):
    (tmp_path / "w.bin").write_bytes(WEIGHTS.tobytes())
    with pytest.raises(InputError, match=message):
        read_graph(with_external_data(tmp_path, location, **entries))


@pytest.mark.parametrize("name", ["model.ONNX", "model.bin", "model.tflite"])
def test_the_content_decides_the_format(name, tmp_path):
    path = saved(parse(ADD, w=WEIGHTS), tmp_path).rename(tmp_path / name)
    assert len(read_graph(path).operators) == 1


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(frontends, "find_spec", lambda name: None)
    with pytest.raises(MissingToolError, match=r"snugfit\[onnx\]"):
        read_graph(saved(parse(ADD, w=WEIGHTS), tmp_path))


def test_every_truncation_is_refused(tmp_path):
    path = tmp_path / "model.onnx"
    content = onnx.ModelProto(ir_version=10, graph=parse(ADD, w=WEIGHTS).graph)
    for length in range(content.ByteSize() + 1):
        path.write_bytes(content.SerializeToString()[:length])
        with pytest.raises(InputError, match=r"empty|export it again"):
            read_graph(path)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu (absent)", "reads 'absent', which nothing defines"),
        ("a = Relu (y) y = Relu (a)", "depends on its own result"),
        ("y = Relu (x) y = Neg (x)", "'y' is defined twice"),
        ("y = Add (x)", "lacks input 1"),
        ("y = Add (x, three)", r"cannot broadcast \[4\] with \[3\]"),
        ("y = Softmax <axis = 2> (x)", "axis 2, out of range for rank 1"),
        ('y = Softmax <axis = "last"> (x)', "needs int as its attribute 'axis'"),
        ("y = Reshape (x, huge)", "cannot make"),
        ("c = ConstantOfShape (huge) y = Add (x, c)", "past the limit"),
        ("a = NonZero (x) y = Cast <to = 1> (a)", "NonZero 'a'.*no fixed shape"),
    ],
)
def test_malformed_graphs(body, message, tmp_path):
    model = parse(
        f"net (float[4] x) => (float[4] y) {{ {body} }}", three=[1.0] * 3, huge=[2**20] * 2
    )
    with pytest.raises(InputError, match=message):
        read_graph(saved(model, tmp_path))


def test_nodes_may_come_in_any_order(tmp_path):
    model = parse("net (float[4] x) => (float[4] y) { y = Exp (a) a = Neg (x) }")
    assert [x.source.index for x in read_graph(saved(model, tmp_path)).operators] == [1, 0]


def test_open_dimensions(tmp_path):
    path = saved(parse("net (float[n, 3, h] x) => (float[n, 3, h] y) { y = Relu (x) }"), tmp_path)
    with pytest.raises(InputError, match=r"axis 2 \('h'\) of 'x'"):
        read_graph(path)
    assert read_graph(path, Request({"x": (2, 3, 5)})).outputs[0].shape == (2, 3, 5)


def test_dimensions_of_one_name_bind_together(tmp_path):
    text = "net (float[n, 3] x, float[2, n, 3] state) => (float[2, n, 3] y) { y = Add (x, state) }"
    path = saved(parse(text), tmp_path)
    assert read_graph(path).inputs[1].shape == (2, 1, 3)
    assert read_graph(path, Request({"x": (4, 3)})).inputs[1].shape == (2, 4, 3)


def test_unsupported_nodes_are_planned_and_listed(tmp_path):
    model = parse(
        """net (float[n, 100] x) => (float[n, 7] y) {
            a = Acos (x) b = RandomNormalLike (a) r = Relu <novel = 1> (b) y = local.Magic (r)
        }"""
    )
    path = saved(model, tmp_path)
    shapes = [operator.outputs[0].shape for operator in read_graph(path).operators]
    assert shapes == [(1, 100), (1, 100), (1, 100), (1, 7)]
    assert snugfit.plan(path).ram >= 400 + 400
    with pytest.raises(InputError) as refusal:
        snugfit.compile(path)
    for name in ("Acos 'a'", "RandomNormalLike", "Relu with the attribute 'novel'", "local.Magic"):
        assert name in str(refusal.value)


@pytest.mark.slow
def test_mutated_models_give_a_graph_or_a_message(tmp_path):
    generator, path, read = random.Random(0), tmp_path / "model.onnx", 0
    for model in (UNTRANSPOSED | OTHERS).values():
        content = model.SerializeToString()
        nodes = sum(node.ByteSize() for node in model.graph.node)
        for _ in range(30):
            mutant = bytearray(content)
            reach = generator.choice([nodes, len(content)])
            mutant[generator.randrange(reach)] = generator.choice([0, 1, 2, 3, 7, 127, 255])
            path.write_bytes(mutant)
            with suppress(InputError):
                read += bool(read_graph(path).outputs)
    assert read > 100
