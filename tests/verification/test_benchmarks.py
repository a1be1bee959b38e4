import sys

import pytest

import snugfit
from benchmarks import layers
from benchmarks.__main__ import main
from benchmarks.markdown import table
from tests.support.manual import first_table_with, table_with


def test_a_table():
    assert table(["Model", "RAM"], [["kws", 16000], ["mean", 0.456], ["none", None]]) == (
        "| Model |    RAM |\n"
        "| ----- | -----: |\n"
        "| kws   | 16,000 |\n"
        "| mean  |   0.46 |\n"
        "| none  |        |"
    )


@pytest.mark.needs_arm
@pytest.mark.slow
def test_measured_figures_stand_beside_the_baselines(corpus, monkeypatch, capsys):
    tables = ["--table=ram", "--table=instructions", "--table=footprint", "--table=cycles"]
    monkeypatch.setattr(sys, "argv", ["benchmarks", "ad01", "--cpu=cortex-m4", *tables])
    assert main() == 0
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| ad01")]
    ram, instructions, _, on_chip, cycles = ([c.strip() for c in row.split("|")] for row in rows)
    planned = snugfit.plan(corpus / "models" / "ad01.tflite", cpu="cortex-m4")
    assert ram[6] == f"{planned.ram:,}"
    peer, ours = (int(cell.replace(",", "")) for cell in instructions[3:5])
    assert instructions[6] == f"{ours / peer:.2f}"
    modelled, waits, _, best = (int(cell.replace(",", "")) for cell in on_chip[3:7])
    assert 0 < waits < modelled
    assert (best, on_chip[8]) == (486_000, f"{modelled / best:.2f}")
    assert cycles[7] == f"{planned.cycles:,}"


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("core", layers.PEAKS)
def test_each_kind_of_layer_is_as_fast_as_the_manual_says_and_above_its_limit(core):
    stated = table_with("For each", "docs/benchmarks.md")
    measured = first_table_with("For each", layers.rates([core]))
    for then, now in zip(stated, measured, strict=True):
        assert (now["Layer"], now["Type"]) == (then["Layer"], then["Type"])
        assert float(now["Limit"]) < float(now[core]) <= 1.05 * float(then[core]), now
