"""Compiles or measures libraries for `compare.py`, with the Snugfit of any commit.

It may use only Snugfit's public API, and nothing else of this repository. Its standard input is a
JSON list of libraries, and it writes a JSON list of their results. A figure that the commit
does not have is null.
"""

import json
import sys
from pathlib import Path
from typing import Any

import snugfit

REPORTS = ("plan.json", "report.html")


def compile_library(model: str, options: dict[str, Any], folder: str) -> dict[str, int | None]:
    library = snugfit.compile(model, **options)
    Path(folder).mkdir(parents=True)
    for name, text in library.files.items():
        if name not in REPORTS:
            Path(folder, name).write_text(text, encoding="utf-8")
    (planned,) = json.loads(library.plan.to_json())["models"]
    estimate = planned.get("estimated_cycles")
    return {"ram": library.plan.ram, "constants": library.plan.constants, "estimate": estimate}


def measure_library(model: str, options: dict[str, Any], target: str) -> dict[str, int | None]:
    result = snugfit.verify(model, target=target, runs=1, reference=False, **options)
    if not result.ok:
        raise RuntimeError(result.summary())
    return {"cycles": getattr(result, "cycles", None), "instructions": result.instructions}


def main(tree: str, action: str, output: str) -> None:
    if not Path(snugfit.__file__).is_relative_to(tree):
        sys.exit(f"snugfit was imported from {snugfit.__file__}, not from {tree}")
    run = {"compile": compile_library, "measure": measure_library}[action]
    results: list[dict[str, Any]] = []
    for arguments in json.load(sys.stdin):
        try:
            results.append(run(**arguments))
        except Exception as error:  # A commit's crash is a finding like any other.
            results.append({"error": f"{type(error).__name__}: {error}"})
    Path(output).write_text(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
