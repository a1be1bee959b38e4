"""Follows each guide from top to bottom in a shell, except that it installs nothing.

A guide's `train.py` needs a framework. `make guides` names interpreters that have them, in
SNUGFIT_KERAS_PYTHON and SNUGFIT_TORCH_PYTHON. Otherwise a stand-in writes the script's files, for
a model with the same shapes and random weights.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig

import numpy as np
import pytest

from examples.from_keras.gestures import record
from examples.from_pytorch.signs import as_planes, draw
from tests.support.manual import BLOCK, GUIDES, ROOT, assert_shows, typed_commands
from tests.support.reference import run_tflm
from tests.support.signatures import signed
from tests.support.tflite_builder import Network

INSTALLING = ("python3 -m venv ", "pip install ")
# Training and the C compiler change any figure but the RAM and the shapes.
VARYING = re.compile(r"(^ *RAM .*|\[.*?\])| *-?\d+(?:[,.]\d+)*", re.MULTILINE)

each_guide = pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)


def stand_in_for_keras(folder):
    net = Network()
    motion = net.input((1, 64, 3))
    x = net.reshape(motion, (1, 1, 64, 3))
    x = net.conv(x, 16, (1, 5), padding="VALID", activation="RELU")
    x = net.conv(x, 24, (1, 5), (1, 2), padding="VALID", activation="RELU")
    x = net.reshape(net.max_pool(x, (1, 28)), (1, 24))
    scores = net.softmax(net.fully_connected(x, 4))
    model = signed(folder / "gestures.tflite", net, [scores], ["motion"], ["scores"])

    windows, _ = record(200, net.random)
    windows.tofile(folder / "windows.bin")
    levels = np.clip(np.round(windows / motion.scale) + motion.zero_point, -128, 127)
    stored = np.array([run_tflm(model, [x[None]])[0][0] for x in levels.astype(np.int8)], int)
    np.savetxt(folder / "keras.txt", (stored - scores.zero_point) * scores.scale)


def stand_in_for_torch(folder):
    from tests.onnx_frontend.running import parse, run_reference, saved

    random = np.random.default_rng(0)
    shapes = {"a": (8, 3, 3, 3), "b": (16, 8, 3, 3), "c": (32, 16, 3, 3), "d": (4, 32)}
    weights = {f"{n}w": random.normal(0, 0.2, shape) for n, shape in shapes.items()}
    biases = {f"{n}b": random.normal(0, 0.2, shape[0]) for n, shape in shapes.items()}
    blocks = " ".join(
        f"{n}_sums = Conv<strides=[2, 2], pads=[1, 1, 1, 1]>({x}, {n}w, {n}b) {n} = Relu({n}_sums)"
        for x, n in (("image", "a"), ("a", "b"), ("b", "c"))
    )
    text = f"""signs (float[1, 3, 32, 32] image) => (float[1, 4] scores) {{
        {blocks}
        mean = GlobalAveragePool(c)
        flat = Flatten(mean)
        logits = Gemm<transB=1>(flat, dw, db)
        scores = Softmax<axis=1>(logits)
    }}"""
    model = saved(parse(text, **weights, **biases), folder, "float")

    frames, _ = draw(20, random)
    frames.tofile(folder / "frames.bin")
    answers = [run_reference(model, [image[None]])[0][0] for image in as_planes(frames)]
    np.savetxt(folder / "pytorch.txt", answers)


TRAINERS = {
    "from_keras": ("SNUGFIT_KERAS_PYTHON", stand_in_for_keras),
    "from_pytorch": ("SNUGFIT_TORCH_PYTHON", stand_in_for_torch),
}


def steps(page):
    """Each command, and the output that the page shows for it."""
    for language, text in BLOCK.findall(page.read_text()):
        if language == "sh":
            yield from ((line, "...\n") for line in text.splitlines())
        elif language == "console":
            yield from typed_commands(text)


def run(line, folder):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}
    result = subprocess.run(
        line, shell=True, cwd=folder, env=environment, capture_output=True, text=True
    )
    print(f"$ {line}\n{result.stdout}", end="")
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.needs_tflm
@each_guide
def test_a_guide_ends_in_verified_c(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    folder = tmp_path
    for line, sample in steps(page):
        if line.startswith("cd "):
            folder /= line.removeprefix("cd ")
        elif line == "python train.py":
            variable, stand_in = TRAINERS[folder.name]
            if python := os.environ.get(variable):
                assert_shows(sample, run(f"{shlex.quote(python)} train.py", folder), VARYING)
            else:
                stand_in(folder)
        elif not line.startswith(INSTALLING):
            assert_shows(sample, run(line, folder), VARYING)


@each_guide
def test_a_guide_quotes_its_files(page):
    folder = ROOT / "examples" / page.stem.replace("-", "_")
    sources = [file.read_text() for file in folder.iterdir() if file.is_file()]
    quotes = [text for kind, text in BLOCK.findall(page.read_text()) if kind in ("py", "c", "cpp")]
    assert quotes
    assert [quote for quote in quotes if not any(quote in source for source in sources)] == []


@pytest.mark.parametrize(
    ("other", "complaint"),
    [("0.4 0.6\n", "more than"), ("nan 0.3\n", "more than"), ("0.7 0.3\n" * 2, "columns differ")],
)
def test_scores_that_differ_fail_the_comparison(other, complaint, tmp_path):
    (tmp_path / "a").write_text("0.7 0.3\n")
    (tmp_path / "b").write_text(other)
    script = shlex.quote(str(ROOT / "examples/compare_scores.py"))
    with pytest.raises(AssertionError, match=complaint):
        run(f"python {script} a b --tolerance 0.2", tmp_path)
