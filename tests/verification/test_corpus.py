"""The public models: right on every target, and within their budgets.

The cases marked `exhaustive` run only when asked for: `pytest -m exhaustive tests/verification`.
"""

from functools import cache

import numpy as np
import pytest

import snugfit
from benchmarks.corpus import CORES, CPUS, read_baselines
from snugfit.verification.comparison import Reference
from snugfit.verification.expectation import Expectation, expect
from snugfit.verification.judgement import judge
from tests.support.corpus import corpus_file
from tests.support.internals import plan_models
from tests.support.manual import table_with
from tests.support.reference import cut, operator_count

pytestmark = pytest.mark.slow

COUNTED = ("kws", "resnet", "vww", "ad01", "str_ww")  # These have CMSIS-NN's instruction counts.
INTEGER = (*COUNTED, "person_detect", "micro_speech", "resnet_large", "mobilenet_v2")
FLOAT = ("resnet_float", "vww_float")
LARGE = ("mobilenet_v2", "vww_float", "resnet_large", "person_detect")
MODES = ("ram", "speed")
SHARE_OF_CMSIS_NN = {"ram": 1.0, "speed": 0.85}


def case(name, cpu, *more, exhaustive=False):
    marks = [pytest.mark.needs_arm] * (cpu in CORES) + [pytest.mark.exhaustive] * exhaustive
    return pytest.param(name, cpu, *more, marks=marks)


def is_exhaustive(name, cpu, mode):
    if name in COUNTED and cpu in CORES:
        return False
    return mode == "speed" or (name in LARGE and cpu in CORES)


@cache
def expectations(path):
    return expect(plan_models(path, optimize="none"), runs=2)


@pytest.fixture(scope="module")
def baselines(corpus):
    return read_baselines(corpus)


@pytest.mark.parametrize(
    ("name", "cpu", "mode"),
    [
        case(name, cpu, mode, exhaustive=is_exhaustive(name, cpu, mode))
        for name in INTEGER + FLOAT
        for cpu in CPUS
        for mode in MODES
    ],
)
def test_every_layer_is_right_and_within_budget(corpus, baselines, name, cpu, mode):
    path = corpus / "models" / f"{name}.tflite"
    plan = plan_models(path, cpu=cpu, optimize=mode)
    result = judge(plan, expectations(path))
    assert result.ok, result.summary()
    assert result.layers > operator_count(path) / 2
    if name in COUNTED and cpu in CORES:
        assert result.instructions <= SHARE_OF_CMSIS_NN[mode] * baselines[name].cmsis_nn[cpu]
        assert plan.models[0].instructions == pytest.approx(result.instructions, rel=0.2)
        assert plan.models[0].cycles == pytest.approx(result.cycles, rel=0.1)
        assert result.stack <= 1024
        assert result.flash <= path.stat().st_size + 16 * 1024


@pytest.mark.needs_arm
@pytest.mark.parametrize("name", COUNTED)
def test_cycles_on_the_reference_chip(baselines, name):
    path, ram = baselines[name].path, baselines[name].tflm_total
    plan = plan_models(path, board="stm32l4r5", optimize="speed", ram=ram)
    result = judge(plan, expectations(path))
    assert result.ok, result.summary()
    rows = table_with("Of which waits", "docs/benchmarks.md")
    (stated,) = (int(row["Snugfit modelled"]) for row in rows if row["Model"] == name)
    assert result.cycles <= 1.03 * stated
    assert plan.models[0].cycles == pytest.approx(result.cycles, rel=0.1)
    assert result.stack <= 1024
    assert result.flash <= path.stat().st_size + 32 * 1024


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("name", "core"), [case(name, CORES[0], exhaustive=True) for name in COUNTED]
)
def test_the_estimate_for_portable_kernels(baselines, name, core, mode):
    plan = plan_models(baselines[name].path, optimize=mode)
    result = judge(plan, expectations(baselines[name].path), target=core)
    assert plan.models[0].instructions == pytest.approx(result.instructions, rel=0.2)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("name", "cpu"),
    [
        case(name, cpu, exhaustive=(name, cpu) != ("resnet", "portable"))
        for name in INTEGER
        for cpu in CPUS
    ],
)
def test_cut_off_at_an_inner_layer(corpus, tmp_path, name, cpu):
    whole, half = corpus / "models" / f"{name}.tflite", tmp_path / "half.tflite"
    half.write_bytes(cut(whole, operator_count(whole) // 2))
    result = snugfit.verify(half, cpu=cpu, runs=2)
    assert result.ok, result.summary()


@pytest.mark.parametrize(
    ("name", "cpu"), [case(name, "portable", exhaustive=name == "mobilenet_v2") for name in INTEGER]
)
def test_recorded_outputs(corpus, name, cpu):
    plan = plan_models(corpus / "models" / f"{name}.tflite", cpu=cpu)
    graph = plan.models[0].graph
    with np.load(corpus_file(f"golden/{name}.npz")) as golden:
        inputs = zip(*(golden[f"in{at}"] for at in range(len(graph.inputs))), strict=True)
        outputs = zip(*(golden[f"out{at}"] for at in range(len(graph.outputs))), strict=True)
    indices = [tensor.index for tensor in graph.outputs]
    recorded = Reference("the record", tuple(dict(zip(indices, o, strict=True)) for o in outputs))
    result = judge(plan, [Expectation(tuple(inputs), (recorded,))])
    assert (result.problems, result.layers) == ((), len(indices))


@pytest.mark.parametrize("name", INTEGER)
def test_whole_tensors_come_close_to_their_bound(baselines, name):
    model = baselines[name]
    ram = plan_models(model.path, optimize="speed").layout.ram
    assert ram <= 1.1 * model.whole_tensor_bound + 256
