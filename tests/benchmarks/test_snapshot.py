"""benchmarks/snapshot.txt holds Snugfit's figures exactly, and the docs agree with it."""

import pytest

from benchmarks import snapshot
from benchmarks.cases import MODELS, Model
from benchmarks.snapshot import Figures
from tests.support.manual import table_with

RECORDED = snapshot.read()
REMEDY = "If the change is meant, run `make snapshot` and commit benchmarks/snapshot.txt."


@pytest.mark.parametrize(
    "model", [pytest.param(m, id=m.name, marks=[pytest.mark.slow] * m.is_public) for m in MODELS]
)
def test_a_models_figures_are_as_recorded(model, request):
    corpus = request.getfixturevalue("corpus") if model.is_public else None
    assert snapshot.measure(model, corpus) == RECORDED.get(model.name), REMEDY


def test_every_case_has_one_row():
    cases = [(model.name, setting) for model in MODELS for setting in model.settings]
    assert [(name, setting) for name in RECORDED for setting in RECORDED[name]] == cases, REMEDY
    assert snapshot.SNAPSHOT.read_text() == snapshot.to_text(RECORDED), REMEDY


def test_an_update_without_the_corpus_keeps_the_public_rows(tmp_path):
    path, stale = tmp_path / "snapshot.txt", {"portable/ram": Figures(1, 2, 3000)}
    path.write_text(snapshot.to_text({"dense_int8": stale, "kws": stale, "removed": stale}))
    models = [Model(file, ("portable/ram",)) for file in ("dense_int8.tflite", "models/kws.tflite")]
    snapshot.update(path, models, corpus=None)
    fresh = {"portable/ram": RECORDED["dense_int8"]["portable/ram"]}
    assert snapshot.read(path) == {"dense_int8": fresh, "kws": stale}


def test_the_readme_gives_the_recorded_ram():
    rows = table_with("Snugfit's RAM", "README.md")
    assert rows
    for row in rows:
        recorded = RECORDED[row["Model"]]
        assert int(row["Snugfit's RAM"]) == recorded["cortex-m4/ram"].ram
        assert int(row["With --stream-input"]) == recorded["cortex-m4/streamed"].ram


def test_the_benchmarks_page_gives_the_recorded_ram():
    columns = {"speed": "speed", "ram": "ram", "streamed": "ram input streamed"}
    rows = table_with("Whole-tensor bound", "docs/benchmarks.md")
    assert rows
    for row in rows:
        for goal, column in columns.items():
            assert int(row[column]) == RECORDED[row["Model"]][f"{row['CPU']}/{goal}"].ram


def test_the_benchmarks_page_gives_the_recorded_ram_with_an_npu():
    rows = table_with("Vela", "docs/benchmarks.md")
    assert rows
    for row in rows:
        assert int(row["Snugfit"]) == RECORDED[row["Model"]]["corstone-300/ram"].ram
