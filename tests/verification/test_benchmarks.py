import sys

import pytest

import snugfit
from benchmarks.__main__ import main
from benchmarks.markdown import table


def test_a_table():
    assert table(["Model", "RAM"], [["kws", 16000], ["mean", 0.456], ["none", None]]) == (
        "| Model |    RAM |\n"
        "| ----- | -----: |\n"
        "| kws   | 16,000 |\n"
        "| mean  |   0.46 |\n"
        "| none  |        |"
    )


@pytest.mark.needs_arm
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
