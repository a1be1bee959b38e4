"""What we say that TFLite Micro lacks, against TFLite Micro."""

import json
import subprocess
import sys

import numpy as np
import pytest

import snugfit
from snugfit.frontends.tflite.schema import NEWEST_VERSIONS
from snugfit.ir.tensor import DType, Tensor
from snugfit.tflm.obstacles import _lacking
from tests.integrations.one_operator import FORMS, one_operator
from tests.models.graphs import branch, plain_input
from tests.ports.models import image_to_image
from tests.support.signatures import dense
from tests.support.tflite_builder import Network

TYPES = ("float32", "int8", "int16", "int32", "uint8", "int64", "bool", "float16", "uint32")
# It aborts on some models, so each gets a process. Each line tells the status and the complaint.
TRY_EACH = """
import json, os, sys, tempfile
import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter

for path, inputs in json.load(sys.stdin):
    with tempfile.TemporaryFile() as log:
        if not (child := os.fork()):
            os.dup2(log.fileno(), 1), os.dup2(log.fileno(), 2)
            try:
                interpreter = Interpreter.from_file(path, arena_size=100_000)
                for index, (shape, dtype) in enumerate(inputs):
                    interpreter.set_input(np.ones(shape, dtype), index)
                interpreter.invoke()
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        log.seek(0)
        print(json.dumps([status, log.read().decode(errors="replace")]), flush=True)
"""


def outcomes(cases, folder):
    nets = [one_operator(*case) for case in cases]
    jobs = [
        (str(net.save(folder / f"{n}.tflite")), [(t.shape, t.dtype) for t in net.inputs])
        for n, net in enumerate(nets)
    ]
    command = [sys.executable, "-c", TRY_EACH]
    result = subprocess.run(command, input=json.dumps(jobs), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return dict(zip(cases, map(json.loads, result.stdout.splitlines()), strict=True))


def lacking(code, dtype, computed=None):
    data = (None if position == computed else np.zeros(()) for position in range(4))
    return _lacking(code, [Tensor("x", (), DType(dtype), data=each) for each in data])


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_the_operators_are_those_of_its_resolver(tmp_path):
    cases = [(code, "float32") for code in NEWEST_VERSIONS if code != "CUSTOM"]
    missing = {x for x, (_, log) in outcomes(cases, tmp_path).items() if "get registration" in log}
    assert missing == {case for case in cases if lacking(*case) == case[0]}
    assert {("GELU", "float32"), ("TOPK_V2", "float32")} < missing


@pytest.mark.slow
@pytest.mark.needs_tflm
def test_the_types_and_operands_are_those_that_its_kernels_run(tmp_path):
    # These have no valid form but on booleans.
    codes = FORMS.keys() - {"LOGICAL_NOT", "REDUCE_ALL"}
    cases = [(code, dtype) for code in sorted(codes) for dtype in TYPES]
    operands = ((code, *each) for code in sorted(codes) for each in enumerate(FORMS[code][0]))
    cases += ((code, "float32", n) for code, n, form in operands if isinstance(form, list))
    failing = {case for case, (status, _) in outcomes(cases, tmp_path).items() if status}
    assert failing == {case for case in cases if lacking(*case)}


def check_no_figure(*paths, **options):
    plan = snugfit.plan(*paths, **options)
    document = json.loads(plan.to_json())
    assert "TFLM's planner" not in plan.summary()
    assert document["tflm_ram"] is None
    assert all(model["tflm_arena"] > 0 for model in document["models"])
    return plan.summary()


@pytest.mark.parametrize(
    ("code", "dtype", "kernel"), [("GELU", "float32", "GELU"), ("EXP", "int8", "EXP on int8")]
)
def test_the_summary_names_the_kernel_in_place_of_a_figure(tmp_path, code, dtype, kernel):
    path = one_operator(code, dtype).save(tmp_path / "m.tflite")
    assert f"cannot run this file: it lacks {kernel}." in check_no_figure(path)
    check_no_figure(path, dense(tmp_path / "other.tflite"))


def test_no_figure_for_hybrid_weights_or_a_folded_operator(tmp_path):
    net = one_operator("FULLY_CONNECTED", "float32")
    operands = net.operators[0].inputs
    ones = np.ones((4, 16), np.int8)
    operands[1] = net.tensor(ones.shape, "int8", data=ones, scale=0.5, zero_point=0)
    assert "with integer weights" in check_no_figure(net.save(tmp_path / "hybrid.tflite"))
    net = Network()
    halves = net.tensor((4,), "float16", data=np.ones(4, np.float16))
    net.operator("DEQUANTIZE", [halves], [floats := net.tensor((4,), "float32")])
    net.operator("MAXIMUM", [net.input((4,), "float32"), floats], [net.tensor((4,), "float32")])
    assert "DEQUANTIZE on float16" in check_no_figure(net.save(tmp_path / "halves.tflite"))


def test_no_figure_for_an_operator_that_is_folded_in_a_branch(tmp_path):
    def side(net, x):
        halves = net.tensor((4,), "float16", data=np.ones(4, np.float16))
        net.operator("DEQUANTIZE", [halves], [floats := net.tensor((4,), "float32")])
        net.operator("MAXIMUM", [x, floats], [y := net.tensor((4,), "float32")])
        return [y]

    net = Network()
    branch(net, plain_input(net, (1,), "bool"), [plain_input(net, (4,), "float32")], side, side)
    assert "DEQUANTIZE on float16" in check_no_figure(net.save(tmp_path / "m.tflite"))


def test_no_figure_for_onnx_or_a_chain(tmp_path):
    check_no_figure(image_to_image(tmp_path))
    paths = dense(tmp_path / "a.tflite", sizes=(9, 6)), dense(tmp_path / "b.tflite")
    check_no_figure(*paths, chain=True)
    assert "TFLM's planner" in snugfit.plan(*paths).summary()
