"""Tensors' names reach the C as identifiers and comments, and change nothing that it does."""

import pytest

import snugfit
from tests.support.firmware import run_library
from tests.support.reference import random_inputs
from tests.support.tflite_builder import Network

NAMES = {
    "punctuation": [
        *('say "hi"', "it's", "*/ #error /*", "/*", "// x", "ends in \\", "trigraph ??/", "%s%n"),
        *("line\n#error", "return\r#error", "nul\0", "*\\\n/", "{{ 1 / 0 }}", "[/bold]", "$a", " "),
    ],
    "letters": [
        *("größe", "画像", "图像", "🙂", "\u202eright to left", "x²"),
        *(b"\xff\xfe", "", "9", "x" * 5000),
    ],
    "keywords": [
        *("int", "struct", "restrict", "_Bool", "class", "new", "this", "and", "asm", "typeof"),
        *("NULL", "EOF", "errno", "bool", "true", "linux", "stdin", "NAN", "math_errhandling"),
        *("__LINE__", "__attribute__", "INT8_MAX", "int32_t", "M_H", "m_inputs", "m_run"),
    ],
    "collisions": [
        *("a.b", "a/b", "a_b", "A_B", "a_b_1", "a_b_2", "a_b", "same", "same", "workspace"),
        *("x", "x_zero", "x_size", "x_zero_point", "M_WORKSPACE_SIZE", "workspace_workspace_pool"),
    ],
}  # fmt: skip


def network(names):
    """Each name is given to an input, a constant, an inner tensor and an output."""
    net = Network()
    outputs = []
    for name in names:
        x = net.input((1, 3), name=name)
        inner = net.add(x, net.constant((3,), name=name), name=name)
        outputs.append(net.fully_connected(inner, 2, name=name))
    return net.to_bytes(outputs)


def results(folder, names, languages):
    model = folder.with_suffix(".tflite")
    model.write_bytes(network(names))
    snugfit.compile(model, name="m").write(folder)
    sizes = [2] * len(names)
    return {run_library(folder, "m", random_inputs(model), sizes, each) for each in languages}


@pytest.mark.parametrize("kind", NAMES)
def test_any_name_gives_valid_c_with_the_same_results(tmp_path, kind):
    expected = results(tmp_path / "plain", [None] * len(NAMES[kind]), ["c"])
    assert results(tmp_path / "named", NAMES[kind], ["c", "c++"]) == expected
