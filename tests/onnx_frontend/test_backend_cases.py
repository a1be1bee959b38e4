"""The ONNX package's own node tests: each passes or is refused by name."""

import re
import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

import snugfit
from snugfit.errors import InputError
from snugfit.frontends.onnx import RULES
from tests.backends.any_schedule import lower_one
from tests.onnx_frontend.running import agree, run_compiled, saved
from tests.support.reading import read_graph

MANUAL = Path(__file__).parents[2] / "docs" / "onnx.md"
FIGURES = MANUAL.with_name("benchmarks.md")


def compiles(path):
    """Far quicker than compiling it."""
    try:
        graph = read_graph(path)
    except InputError:
        return False
    operators = (operator for operator in graph.walk() if not operator.subgraphs)
    return all(lower_one(operator).has_kernels for operator in operators)


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def prepare(case, folder):
    """The model's path and inputs. If it is refused, its inputs after the first are made constant,
    and the first too if that is a shape."""
    inputs = [as_array(value) for value in case.data_sets[0][0]]
    path = saved(case.model, folder, case.name)
    if compiles(path):
        return path, inputs
    kind = case.model.graph.node[0].op_type
    sized = kind in ("ConstantOfShape", "MelWeightMatrix", "Range") or kind.endswith("Window")
    kept = 0 if sized else 1
    if not all(isinstance(value, np.ndarray | np.generic) for value in inputs):
        return path, None
    model = onnx.ModelProto.FromString(path.read_bytes())
    for value, array in list(zip(model.graph.input, inputs, strict=True))[kept:]:
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(array), value.name))
    return saved(model, folder, case.name), inputs[:kept] if compiles(path) else None


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        every = collect_testcases()
    return [
        case
        for case in every
        if "_expanded" not in case.name and all(n.op_type in RULES for n in case.model.graph.node)
    ]


@pytest.mark.slow
def test_each_case_passes_or_is_refused_by_name(cases, tmp_path):
    accepted, expected, unnamed = {}, {}, []
    for case in cases:
        path, inputs = prepare(case, tmp_path)
        if inputs is not None:
            accepted[path], expected[path] = inputs, map(as_array, case.data_sets[0][1])
            continue
        with pytest.raises(InputError) as refusal:
            snugfit.compile(path, optimize="none")
        graph = case.model.graph
        names = [repr(value.name) for value in (*graph.input, *graph.output)]
        if not any(name in str(refusal.value) for name in [graph.node[0].op_type, *names]):
            unnamed.append(str(refusal.value))
    assert not unnamed

    wrong = [
        path.stem
        for path, outputs in run_compiled(accepted, tmp_path, optimize="speed", name="all").items()
        if outputs is None
        or not all(
            agree(actual, reference, 1e-3 if actual.dtype == np.float16 else 1e-4)
            for actual, reference in zip(outputs, expected[path], strict=True)
        )
    ]
    assert not wrong

    claim = re.search(r"onnx (\S+) has ([\d,]+) [^.]*\. ([\d,]+) pass", FIGURES.read_text())
    if claim[1] == onnx.__version__:
        counted = f"{len(cases):,}", f"{len(accepted):,}"
        assert claim.groups()[1:] == counted, "update ONNX conformance in docs/benchmarks.md"


def test_the_manual_lists_the_operators():
    section = MANUAL.read_text().partition("\n## Operators")[2].partition("\n## ")[0]
    rows = (line.split("|")[1] for line in section.splitlines() if line.startswith("| `"))
    listed = {name for row in rows for name in re.findall(r"`([\w.]+)`", row)}
    assert listed == {name.rpartition(".")[2] for name in RULES}
