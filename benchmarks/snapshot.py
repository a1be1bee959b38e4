"""Updates snapshot.txt: the RAM, constants and estimated cycles that the tests expect."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import snugfit
from benchmarks.cases import MODELS, SETTINGS, Model
from benchmarks.corpus import find_corpus
from snugfit.errors import SnugfitError

SNAPSHOT = Path(__file__).with_name("snapshot.txt")
# The widths are fixed, so that a diff shows only the rows whose figures changed.
_ROW = "{:<24} {:<20} {:>12} {:>12} {:>16}\n"
_HEADER = "# Written by `make snapshot`. Sizes are bytes; modelled cycles are Snugfit's estimate.\n"
_HEADER += _ROW.format("# model", "setting", "ram", "constants", "cycles")


class Figures(NamedTuple):
    ram: int
    constants: int
    cycles: int


Snapshot = dict[str, dict[str, Figures]]  # by model, then by setting


def measure(model: Model, corpus: Path | None) -> dict[str, Figures]:
    with TemporaryDirectory() as scratch:
        path = model.path(corpus, Path(scratch))
        return {name: _figures(snugfit.plan(path, **SETTINGS[name])) for name in model.settings}


def _figures(plan: "snugfit.Plan") -> Figures:
    return Figures(plan.ram, plan.constants, plan.cycles)


def read(path: Path = SNAPSHOT) -> Snapshot:
    snapshot: Snapshot = {}
    for line in path.read_text().splitlines():
        if line and not line.startswith("#"):
            model, setting, *numbers = line.replace(",", "").split()
            snapshot.setdefault(model, {})[setting] = Figures(*map(int, numbers))
    return snapshot


def to_text(snapshot: Snapshot) -> str:
    return _HEADER + "".join(
        _ROW.format(model, setting, *(f"{number:,}" for number in figures))
        for model, rows in snapshot.items()
        for setting, figures in rows.items()
    )


def update(path: Path, models: list[Model], corpus: Path | None) -> None:
    """Without a corpus, the public models keep their rows."""
    old = read(path) if path.exists() else {}
    new = {
        model.name: measure(model, corpus)
        if corpus or not model.is_public
        else old.get(model.name, {})
        for model in models
    }
    path.write_text(to_text(new))


def main() -> int:
    corpus = find_corpus()
    try:
        update(SNAPSHOT, MODELS, corpus)
    except SnugfitError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    if not corpus:
        print("The public models' rows were kept, not measured: `make corpus` fetches the models.")
    print("Review the changes with: git diff benchmarks/snapshot.txt")
    return 0


if __name__ == "__main__":
    sys.exit(main())
