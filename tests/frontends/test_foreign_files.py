"""A framework's own file gets the lines that export it."""

import ast
import io
import pickle
import zipfile
from textwrap import dedent

import pytest

from snugfit.errors import InputError
from snugfit.frontends import read_model
from tests.support.tflite_builder import Network

HDF5 = b"\x89HDF\r\n\x1a\n" + bytes(40)


def archive(*names, content=b""):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as file:
        for name in names:
            file.writestr(name, content)
    return buffer.getvalue()


def advice(path):
    with pytest.raises(InputError) as error:
        read_model(path)
    return str(error.value)


def strings_in_script(message):
    tree = ast.parse(dedent(message.split("\n\n")[-2]))
    return [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]


@pytest.mark.parametrize(
    ("content", "call"),
    [
        (archive("config.json", "model.weights.h5"), "keras.models.load_model("),
        (HDF5 + b"model_config", "keras.models.load_model("),
        (HDF5, "model.load_weights("),
        (archive("m/archive_format", "m/data/sample.pt"), "torch.export.load("),
        (archive("m/data.pkl", "m/constants.pkl"), "torch.jit.load("),
        (archive("m/data.pkl", content=b"_forward_hooks"), "weights_only=False"),
        (archive("m/data.pkl"), "load_state_dict("),
        (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "load_state_dict("),
        (b'\x08\x01\0\0\0\0\0\0{"weight":', "safetensors.torch.load_model("),  # begins as ONNX does
        (pickle.dumps([]), "skl2onnx.to_onnx("),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_content_tells_whatever_the_name(tmp_path, content, call):
    path = tmp_path / """it's a "{file}" \\n'); exit() #.tflite"""
    path.write_bytes(content)
    assert call in advice(path)
    assert str(path) in strings_in_script(advice(path))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("m.KERAS", b"damaged", "a Keras model"),
        ("m.pt2", b"damaged", "torch.export"),
        ("m.joblib", b"\x78\x5e compressed", "scikit-learn"),
        ("m.bin", b"\x20\0\0\0ET12", "ExecuTorch program, which cannot be converted"),
        ("m.h5", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("m.onnx", b"\n\n<!DOCTYPE html>\n<html>", "a web page"),
    ],
)
def test_a_file_is_named_for_what_it_is(command, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    status, printed = command("compile", name, "-o", "out")
    assert (status, printed.out) == (2, "")
    assert words in printed.err


@pytest.mark.parametrize("given", ["net", "net/saved_model.pb"])
def test_a_saved_model(tmp_path, given):
    (tmp_path / "net").mkdir()
    (tmp_path / "net/saved_model.pb").write_bytes(b"\x08\x01\x12\x02\x0a\x00")
    assert "from_saved_model(" in advice(tmp_path / given)
    assert str(tmp_path / "net") in strings_in_script(advice(tmp_path / given))


def test_the_lines_spare_an_earlier_export(tmp_path):
    (tmp_path / "m.h5").write_bytes(HDF5)
    (tmp_path / "m.tflite").touch()
    assert str(tmp_path / "m_exported.tflite") in strings_in_script(advice(tmp_path / "m.h5"))


def test_a_model_is_read_whatever_its_name(tmp_path):
    net = Network()
    net.conv(net.input((1, 4, 4, 1)), 2)
    net.save(tmp_path / "m.h5")
    assert len(read_model(tmp_path / "m.h5").graph.operators) == 1
