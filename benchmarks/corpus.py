"""The public files, which the repository does not hold, and what other tools need for them."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
MANIFEST = ROOT / "benchmarks" / "corpus.tsv"
BASELINES = ROOT / "benchmarks" / "baselines.tsv"
# Cycles on an STM32L4R5: the latency in an entry's closed/*/results, times the chip's clock.
PUBLISHED = ROOT / "benchmarks" / "published.tsv"
CORES = ("cortex-m4", "cortex-m55")
CPUS = ("portable", *CORES)


@dataclass(frozen=True)
class PublicFile:
    """A row of the manifest."""

    file: str  # its path in the corpus
    repository: str  # on GitHub
    commit: str
    path: str  # in the repository
    conversion: str  # see `fetch.CONVERSIONS`
    sha256: str  # of the file in the corpus, after the conversion
    licence: str


@dataclass(frozen=True)
class Baseline:
    """The peers' figures for a model. docs/benchmarks.md says how each was measured."""

    name: str
    path: Path
    tflm_head: int
    tflm_total: int
    whole_tensor_bound: int
    vela_size: int
    cmsis_nn: dict[str, int]  # instructions by core, where they were measured
    published: dict[str, int]  # cycles of the "best" entry and of "cmsis_nn", if there are any


def corpus_folder() -> Path:
    """`SNUGFIT_CORPUS`, by default `../shared`; either is relative to the repository's root."""
    return (ROOT / Path(os.environ.get("SNUGFIT_CORPUS") or "../shared").expanduser()).resolve()


def find_corpus() -> Path | None:
    return corpus_folder() if corpus_folder().is_dir() else None


def read_manifest() -> list[PublicFile]:
    return [PublicFile(**row) for row in _rows(MANIFEST)]


def public_files(subfolder: str) -> list[str]:
    """What the subfolder must hold. A glob would pass over a missing file."""
    return [each.file for each in read_manifest() if each.file.startswith(f"{subfolder}/")]


def read_baselines(folder: Path) -> dict[str, Baseline]:
    return {
        row["model"]: Baseline(
            name=row["model"],
            path=folder / "models" / f"{row['model']}.tflite",
            tflm_head=int(row["tflm_head"]),
            tflm_total=int(row["tflm_total"]),
            whole_tensor_bound=int(row["whole_tensor_bound"]),
            vela_size=int(row["vela_size"]),
            cmsis_nn={core: int(count) for core in CORES if (count := row[f"cmsis_nn_{core}"])},
            published={
                entry["role"]: int(entry["cycles"])
                for entry in _rows(PUBLISHED)
                if entry["model"] == row["model"]
            },
        )
        for row in _rows(BASELINES)
    }


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
