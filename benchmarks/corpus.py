"""The public models, and what other tools need for them."""

import csv
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
CORES = ("cortex-m4", "cortex-m55")
CPUS = ("portable", *CORES)


@dataclass(frozen=True)
class Baseline:
    name: str
    path: Path
    tflm_head: int
    whole_tensor_bound: int
    ram_target: int
    cmsis_nn: dict[str, int]  # instructions by core, where they were measured


def corpus_folder() -> Path:
    return (ROOT / os.environ.get("SNUGFIT_CORPUS", "../shared")).resolve()


def read_baselines(folder: Path) -> dict[str, Baseline]:
    with (folder / "baselines.tsv").open(encoding="utf-8-sig", newline="") as file:
        return {
            row["model"]: Baseline(
                name=row["model"],
                path=folder / "models" / f"{row['model']}.tflite",
                tflm_head=int(row["tflm_head"]),
                whole_tensor_bound=int(row["whole_tensor_bound"]),
                ram_target=int(row["ram_target"]),
                cmsis_nn={core: int(count) for core in CORES if (count := row[f"cmsis_nn_{core}"])},
            )
            for row in csv.DictReader(file, delimiter="\t")
        }
