"""A bad file gives exit status 2, one message that names the cause, and no output."""

import re
import struct

import numpy as np
import pytest
import tflite

from snugfit.frontends import limits
from tests.support.tflite_builder import Network


class Sample:
    """A sound model, with its parts at hand for damaging."""

    def __init__(self):
        self.net = net = Network()
        self.image = net.input((1, 8, 6, 3), name="image")
        self.features = net.conv(self.image, 4, name="features")
        self.outputs = [net.softmax(net.fully_connected(net.mean(self.features), 5))]
        self.conv, self.mean, self.dense, self.softmax = net.operators
        _, self.weights, self.bias = self.conv.inputs

    def to_bytes(self):
        return self.net.to_bytes(self.outputs)


@pytest.fixture
def assert_refused(command, tmp_path):
    def assert_refused(content, cause, commands=("compile -o out", "plan --json")):
        (tmp_path / "m.tflite").write_bytes(content)
        for words in commands:
            status, printed = command(*words.split(), "m.tflite")
            assert (status, printed.out) == (2, "")
            assert re.search(cause, " ".join(printed.err.split())), printed.err
            assert printed.err.count("snugfit:") == 1
            assert printed.err.replace("\n", "").isprintable()
            assert len(printed.err) < 1000
            assert [path.name for path in tmp_path.iterdir()] == ["m.tflite"]

    return assert_refused


def test_the_undamaged_sample_compiles(command, tmp_path):
    (tmp_path / "m.tflite").write_bytes(Sample().to_bytes())
    assert command("compile", "m.tflite", "-o", "out")[0] == 0
    assert (tmp_path / "out/m.h").is_file()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(100), "not a TFLite model"),
        (b"PK\x03\x04" + bytes(100), "not a TFLite model"),
        (b"TFL", "not a TFLite model"),
        (b"\xff\xff\xff\x7fTFL3", "truncated or damaged"),
        (Sample().to_bytes()[:600], "truncated or damaged"),
    ],
    ids=["empty", "picture", "archive", "tiny", "mark only", "truncated"],
)
def test_a_file_that_is_no_model(assert_refused, content, cause):
    assert_refused(content, f"m.tflite.*{cause}")


@pytest.mark.parametrize("path", ["absent.tflite", "."])
def test_a_path_that_is_no_file(command, tmp_path, path):
    status, printed = command("compile", path, "-o", "out")
    assert status == 2
    assert path in printed.err
    assert not list(tmp_path.iterdir())


def test_a_file_past_the_size_limit(command, tmp_path):
    with (tmp_path / "m.tflite").open("wb") as file:
        file.truncate(limits.MAX_FILE_SIZE + 1)
    status, printed = command("plan", "m.tflite")
    assert status == 2
    assert f"{limits.MAX_FILE_SIZE:,}" in printed.err


def change(target, **values):
    vars(target).update(values)


DAMAGE = {
    "input is tensor 99, which is out of range": lambda s: change(s.mean, inputs=[99, 0]),
    "input is tensor -2, which is out of range": lambda s: change(s.softmax, inputs=[-2]),
    "output is tensor -1, which is out of range": lambda s: change(s.mean, outputs=[-1]),
    "model's output is tensor 70": lambda s: change(s, outputs=[70]),
    "model's input is tensor 70": lambda s: s.net.inputs.append(70),
    "no outputs": lambda s: change(s, outputs=[]),
    "two of its inputs": lambda s: s.net.inputs.append(s.image),
    "'features'.*nothing gives it a value": lambda s: s.net.operators.remove(s.conv),
    "writes 'features'": lambda s: s.net.operators.append(s.conv),
    "cycle.*SOFTMAX": lambda s: change(s.softmax, inputs=s.outputs),
    "cycle": lambda s: (
        s.net.inputs.clear(),
        s.net.operator("TANH", s.outputs, [s.image]),
    ),
    "CONV_2D.*lacks input 1": lambda s: change(s.conv, inputs=[s.image]),
    "has 0 outputs": lambda s: s.net.operator("SOFTMAX", s.outputs, []),
    "'image'.*fixed shapes": lambda s: change(s.image, shape=(-1, 8, 6, 3)),
    "dimension.*'image'.*past the limit": lambda s: change(s.image, shape=(1, 2**31 - 1, 6, 3)),
    "size.*'image'.*past the limit": lambda s: change(s.image, shape=(2**16,) * 4),
    "rank.*'image'.*past the limit": lambda s: change(s.image, shape=(1,) * 1000),
    "needs rank 4": lambda s: change(s.image, shape=(8, 6, 3)),
    r"gives shape \[1, 8, 6, 4\]": lambda s: change(s.features, shape=(1, 9, 6, 4)),
    "cannot apply weights": lambda s: change(s.image, shape=(1, 8, 6, 4)),
    "needs 108 bytes, but its data has 5": lambda s: change(s.weights, data=np.ones(5, np.int8)),
    "4 channels, but bias": lambda s: change(s.bias, shape=(2,), scale=1.0),
    "stride 0": lambda s: s.conv.options.update(StrideH=0),
    "dilation -1": lambda s: s.conv.options.update(DilationWFactor=-1),
    "padding 7": lambda s: s.conv.options.update(Padding=7),
    "axis 4, out of range": lambda s: change(s.mean.inputs[1], data=np.array([1, 4], np.int32)),
    "'features'.*scale": lambda s: change(s.features, scale=np.nan),
    "3 scales": lambda s: change(s.weights, scale=[1, 1, 1]),
    "beta inf": lambda s: s.softmax.options.update(Beta=np.inf),
    r"'\\x1b\[2J\\n.*fixed shapes": lambda s: change(s.image, name="\x1b[2J\n", shape=(-1,)),
    "size.*past the limit": lambda s: change(s.image, dtype="string", shape=(2**24,) * 8),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_model_that_contradicts_itself(assert_refused, cause):
    sample = Sample()
    DAMAGE[cause](sample)
    assert_refused(sample.to_bytes(), cause)


UNCOMPUTABLE = {
    "scale of zero": lambda s: change(s.features, scale=0.0),
    "tiny scale": lambda s: change(s.features, scale=1e-38),
    "zero point out of range": lambda s: change(s.features, zero_point=2**40),
    "no quantization": lambda s: change(s.features, scale=None),
    "mixed types": lambda s: change(s.image, dtype="float32"),
}


@pytest.mark.parametrize("flaw", UNCOMPUTABLE)
def test_a_model_that_no_kernel_can_compute(assert_refused, flaw):
    sample = Sample()
    UNCOMPUTABLE[flaw](sample)
    assert_refused(sample.to_bytes(), "features", commands=["compile -o out"])


@pytest.mark.parametrize(
    ("table", "vtable_offset", "cause"),
    [("Tensors", 8, "has buffer 500"), ("Operators", 4, "has code 500")],
)
def test_an_index_into_another_table_out_of_range(assert_refused, table, vtable_offset, cause):
    content = bytearray(Sample().to_bytes())
    entry = getattr(tflite.Model.GetRootAs(content).Subgraphs(0), table)(1)._tab
    struct.pack_into("<I", content, entry.Pos + entry.Offset(vtable_offset), 500)
    assert_refused(content, f"{cause}, which is out of range")


def test_every_operator_without_a_kernel_is_listed_at_once(assert_refused, command):
    sample = Sample()
    for code in ("UNIQUE", "SEGMENT_SUM", "MATRIX_DIAG"):
        sample.outputs.append(sample.net.tensor((1, 5), "int8"))
        sample.net.operator(code, sample.outputs[:1], sample.outputs[-1:])
    listed = "(?=.*UNIQUE)(?=.*SEGMENT_SUM)(?=.*MATRIX_DIAG)"
    assert_refused(sample.to_bytes(), listed, commands=["compile -o out"])
    assert command("plan", "m.tflite")[0] == 0
