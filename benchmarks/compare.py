"""Compiles the snapshot's models with two commits, and lists the libraries whose C differs.

Exits with 1 if a library fails, needs more RAM, or is over 1% slower.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.cases import MODELS, SETTINGS
from benchmarks.commits import CommitError, export, run_worker
from benchmarks.corpus import CORES, ROOT, find_corpus
from benchmarks.markdown import table
from snugfit.board import find_board

OUTPUT = ROOT / "build" / "compare"
SIDES = ("base", "new")
ALLOWED_SLOWDOWN = 0.01
COLUMNS = {
    "ram": "RAM",
    "constants": "Constants",
    "estimate": "Estimated cycles",
    "cycles": "Modelled cycles",
    "instructions": "Emulated instructions",
}
MEASURES_OF_SPEED = ("cycles", "instructions", "estimate")  # the first that both sides have decides


@dataclass
class Comparison:
    """One library, with what the worker found for it on each side."""

    name: str  # model/cpu/goal, which is also its folder
    model: Path
    options: dict[str, Any]
    results: dict[str, dict[str, Any]] = field(default_factory=lambda: {s: {} for s in SIDES})

    def pair(self, key: str) -> tuple[Any, Any]:
        base, new = (self.results[side].get(key) for side in SIDES)
        return base, new

    @property
    def core(self) -> str | None:
        """Where to emulate it. A board's accelerator cannot be."""
        if "board" in self.options:
            host, *accelerators = find_board(self.options["board"]).devices
            return None if accelerators else host.kind
        cpu = self.options.get("cpu")
        return CORES[0] if cpu == "portable" else cpu

    @property
    def is_worse(self) -> bool:
        if any(errors := self.pair("error")):
            return errors[1] is not None
        base_ram, new_ram = self.pair("ram")
        base, new = next(filter(all, map(self.pair, MEASURES_OF_SPEED)), (0, 0))
        return new_ram > base_ram or new > base * (1 + ALLOWED_SLOWDOWN)


def select(patterns: Sequence[str], scratch: Path) -> list[Comparison]:
    corpus, chosen = find_corpus(), []
    if corpus is None:
        print("There is no corpus, so only generated models are compared; see `make corpus`.")
    for model in (model for model in MODELS if corpus or not model.is_public):
        names = {setting: f"{model.name}/{setting}" for setting in model.settings}
        wanted = [s for s in names if any(fnmatch(names[s], pattern) for pattern in patterns)]
        if wanted:
            path = model.path(corpus, scratch)
            chosen += (Comparison(names[s], path, SETTINGS[s]) for s in wanted)
    return chosen


def run_both(
    trees: dict[str, Path],
    action: str,
    libraries: Sequence[Comparison],
    more: Callable[[Comparison, str], dict[str, Any]],
) -> None:
    """`more` gives the worker's further arguments for a library and a side."""

    def run(side: str) -> None:
        requests = [{"model": c.model, "options": c.options, **more(c, side)} for c in libraries]
        for each, result in zip(libraries, run_worker(trees[side], action, requests), strict=True):
            each.results[side] |= result

    with ThreadPoolExecutor() as executor:
        list(executor.map(run, SIDES))


def compile_both(trees: dict[str, Path], libraries: Sequence[Comparison]) -> list[Comparison]:
    """Returns the libraries that differ or fail, and leaves only those under `OUTPUT`."""
    shutil.rmtree(OUTPUT, ignore_errors=True)
    run_both(trees, "compile", libraries, lambda each, side: {"folder": OUTPUT / side / each.name})
    differing = []
    for library in libraries:
        folders = [OUTPUT / side / library.name for side in SIDES]
        base, new = ({f.name: f.read_bytes() for f in folder.glob("*")} for folder in folders)
        if base != new or any(library.pair("error")):
            differing.append(library)
        else:
            for folder in folders:
                shutil.rmtree(folder)
    return differing


def measure_both(trees: dict[str, Path], libraries: Sequence[Comparison], largest: int) -> None:
    runnable = [each for each in libraries if each.core and not any(each.pair("error"))]
    small = [each for each in runnable if all((n or 0) <= largest for n in each.pair("estimate"))]
    print(f"Emulating {len(small)} of the {len(libraries)} libraries that differ.", flush=True)
    run_both(trees, "measure", small, lambda each, _side: {"target": each.core})


def report(differing: Sequence[Comparison], total: int) -> str:
    if not differing:
        return f"The C of all {total} libraries is identical."
    keys = [key for key in COLUMNS if any(any(each.pair(key)) for each in differing)]
    rows = [
        [each.name, *(_change(*each.pair(key)) for key in keys), "worse" * each.is_worse]
        for each in differing
    ]
    errors = [
        f"{each.name} fails on the {side} side: {each.results[side]['error']}"
        for each in differing
        for side in SIDES
        if "error" in each.results[side]
    ]
    worse = sum(each.is_worse for each in differing)
    verdict = (
        f"{len(differing)} of {total} libraries differ or fail. Of those, {worse} fail, need more "
        f"RAM, or are over {ALLOWED_SLOWDOWN:.0%} slower.\n"
        f"To see the C: diff -ru {' '.join(str(OUTPUT / side) for side in SIDES)}"
    )
    header = ["Library", *(COLUMNS[key] for key in keys), "Verdict"]
    return "\n".join([table(header, rows), "", *errors, verdict])


def _change(base: int | None, new: int | None) -> str:
    if base is None or new is None:
        return "" if new is None else f"{new:,}"
    if base == new:
        return "same"
    return f"{base:,} -> {new:,}" + (f" ({new / base - 1:+.2%})" if base else "")


def main(argv: Sequence[str] | None = None, repository: Path = ROOT) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("base", help="a commit")
    parser.add_argument("new", nargs="?", help="a commit; default: the working tree")
    parser.add_argument(
        "--only",
        action="append",
        metavar="GLOB",
        help="of MODEL/CPU/GOAL, as in 'kws/*' or '*/cortex-m4/ram'; repeatable",
    )
    parser.add_argument(
        "--measure", action="store_true", help="model cycles in QEMU where the C differs"
    )
    parser.add_argument(
        "--largest",
        type=int,
        default=100_000_000,
        metavar="N",
        help="measure no library that is estimated at more cycles; default: %(default)s",
    )
    arguments = parser.parse_args(argv)

    with TemporaryDirectory() as scratch:
        libraries = select(arguments.only or ["*"], Path(scratch))
        if not libraries:
            parser.error("--only matches no library; benchmarks/snapshot.txt lists them")
        try:
            trees = {
                side: export(repository, getattr(arguments, side), Path(scratch, side))
                for side in SIDES
            }
            differing = compile_both(trees, libraries)
            if arguments.measure:
                measure_both(trees, differing, arguments.largest)
        except CommitError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    print(report(differing, len(libraries)))
    return int(any(each.is_worse for each in differing))


if __name__ == "__main__":
    sys.exit(main())
