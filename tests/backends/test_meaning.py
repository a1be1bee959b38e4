"""Random quantized operators against their meaning in float64, and against TFLite Micro."""

import faulthandler
import multiprocessing
from contextlib import suppress

import numpy as np
import pytest

import snugfit
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.tflm.faults import tflm_faults
from tests.backends.any_schedule import lower_all
from tests.backends.meanings import DRAWS, Case
from tests.backends.side_by_side import QUANTIZED
from tests.support.builds import SANITIZED, run_built
from tests.support.reference import run_tflm
from tests.support.tflite_builder import Network

ROUNDING = 1.5  # steps, since fixed-point scaling rounds twice
# These round their terms or positions too, or read tables, as docs/operators.md says.
COARSER = {
    ("RESIZE_BILINEAR", "int8"): 2**8 / 8,
    ("RESIZE_BILINEAR", "int16"): 2**16 / 8,
    ("SOFTMAX", "int16"): 2**15 / 30,
    ("SQUARED_DIFFERENCE", "int16"): 1000,
    **{(code, "int16"): 257 for code in ("EXP", "GELU", "LOG")},
    **{(code, "int16"): 4 for code in ("LOGISTIC", "RSQRT", "TANH")},
}


def imported(case):
    return read_tflite(case.to_bytes(), Request())


def compiles(case):
    return all(each.has_kernels for each in lower_all(imported(case).graph))


def computed(cases, folder):
    """Each case's output, from one library."""
    net = Network()
    net.inputs = [tensor for case in cases for tensor in case.inputs]
    net.operators = [operator for case in cases for operator in case.operators]
    path = net.save(folder / "m.tflite", [case.output for case in cases])
    inputs = [values for case in cases for values in case.values]
    content = run_built(snugfit.compile(path, optimize="none"), [inputs], SANITIZED, folder)
    layout = np.dtype([("", case.output.dtype, case.meaning.shape) for case in cases])
    return np.frombuffer(content, layout)[0]


def from_tflm(case):
    """Or None. It runs in a child, since it aborts on some of what it lacks."""

    def child():
        faulthandler.disable()
        with suppress(RuntimeError, ValueError):
            sender.send(run_tflm(case.to_bytes(), case.values)[0].reshape(case.meaning.shape))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=child)
    process.start()
    process.join()
    return receiver.recv() if receiver.poll() else None


def miss(case, result):
    """In steps: of the output, or for a comparison of the inputs."""
    return (np.abs(result - case.exact_steps()) * case.gaps).max()


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("dtype", "spread", "seed"),
    [
        pytest.param(
            dtype, spread, seed, marks=[pytest.mark.exhaustive] * (seed > 0 or spread != 4)
        )
        for dtype in QUANTIZED
        for spread in (1, 4, 12)
        for seed in range(8)
    ],
)
def test_results_are_the_files_meaning_and_tflms_bits_unless_listed(dtype, spread, seed, tmp_path):
    drawn = (Case(code, dtype, [seed, spread, *code.encode()], spread) for code in DRAWS)
    cases = list(filter(compiles, drawn))
    assert len(cases) > 0.75 * len(DRAWS)
    for case, result in zip(cases, computed(cases, tmp_path), strict=True):
        assert miss(case, result) <= COARSER.get((case.code, dtype), ROUNDING), case
        theirs = from_tflm(case)
        if theirs is not None and not np.array_equal(result, theirs):
            assert tflm_faults(imported(case)), case
            assert miss(case, theirs) >= 0.5, case
