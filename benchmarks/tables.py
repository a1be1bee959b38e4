"""One function for each table. Each measures as it goes, and returns Markdown."""

import subprocess
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from benchmarks.corpus import CORES, Baseline
from benchmarks.markdown import Cell, table
from snugfit import api
from snugfit.api import Plan
from snugfit.errors import SnugfitError
from snugfit.verification import Verification
from snugfit.verification.expectation import Expectation, expect
from snugfit.verification.judgement import judge
from snugfit.verification.references import TFLM

MODES = ("speed", "ram")
TIMINGS = 3


def ram(models: Sequence[Baseline], cpus: Sequence[str]) -> str:
    header = ["Model", "CPU", "TFLM", "Whole-tensor bound", "`speed`", "`ram`"]
    header += ["`ram` / TFLM", "`ram`, input streamed"]
    rows = []
    for model in models:
        for cpu in cpus:
            speed, least = (_plan(model.path, cpu, mode).ram for mode in MODES)
            streamed = api.plan(model.path, cpu=cpu, optimize="ram", stream_input=True).ram
            sizes = [model.tflm_head, model.whole_tensor_bound, speed, least]
            rows.append([model.name, cpu, *sizes, least / model.tflm_head, streamed])
    return f"## RAM in bytes\n\n{table(header, rows)}"


def instructions(models: Sequence[Baseline], cpus: Sequence[str]) -> str:
    header = ["Model", "Core", "CMSIS-NN", "`speed`", "`ram`"]
    header += ["`speed` / CMSIS-NN", "`ram` / CMSIS-NN", "`ram` / `speed`"]
    rows: list[list[Cell]] = []
    for core in (cpu for cpu in cpus if cpu in CORES):
        ratios = []
        for model in (model for model in models if core in model.cmsis_nn):
            peer = model.cmsis_nn[core]
            speed, least = (_verified(model.path, core, mode).instructions for mode in MODES)
            ratios.append([speed / peer, least / peer, least / speed])
            rows.append([model.name, core, peer, speed, least, *ratios[-1]])
        if len(ratios) > 1:
            means = map(geometric_mean, zip(*ratios, strict=True))
            rows.append(["geometric mean", core, None, None, None, *means])
    return f"## Instructions for one inference (emulated; not cycles)\n\n{table(header, rows)}"


def footprint(models: Sequence[Baseline], cpus: Sequence[str]) -> str:
    header = ["Model", "Core", "Stack, `speed`", "Stack, `ram`", "Model file"]
    header += ["Flash, `speed`", "Flash, `ram`", "Larger flash - file"]
    rows = []
    for core in cpus:
        for model in (model for model in models if core in model.cmsis_nn):
            results = [_verified(model.path, core, mode) for mode in MODES]
            stacks, flashes = [each.stack for each in results], [each.flash for each in results]
            file = model.path.stat().st_size
            rows.append([model.name, core, *stacks, file, *flashes, max(flashes) - file])
    return f"## Stack and flash in bytes\n\n{table(header, rows)}"


def compile_time(models: Sequence[Baseline], cpus: Sequence[str]) -> str:
    rows = [
        [model.name, *(_seconds_to_compile(model.path, cpus[-1], mode) for mode in MODES)]
        for model in models
    ]
    title = f"Seconds for `snugfit compile --cpu {cpus[-1]}`, best of {TIMINGS}"
    return f"## {title}\n\n{table(['Model', '`speed`', '`ram`'], rows)}"


@cache
def _plan(path: Path, cpu: str, mode: str) -> Plan:
    return api.plan(path, cpu=cpu, optimize=mode)


@cache
def _expectations(path: Path) -> tuple[Expectation, ...]:
    return expect(_plan(path, "portable", "none")._planned, runs=2, reference=TFLM.installed)


@cache
def _verified(path: Path, core: str, mode: str) -> Verification:
    """A figure counts only for a library that computes the right results."""
    verification = judge(_plan(path, core, mode)._planned, _expectations(path))
    if not verification.ok:
        raise SnugfitError(f"{path.stem} with --optimize {mode}: {verification.summary()}")
    return verification


def _seconds_to_compile(path: Path, cpu: str, mode: str) -> float:
    command = [Path(sys.executable).with_name("snugfit"), "compile", path]
    timings = []
    for _ in range(TIMINGS):
        with TemporaryDirectory() as folder:
            options = ["-o", folder, "--cpu", cpu, "--optimize", mode]
            start = time.perf_counter()
            subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
            timings.append(time.perf_counter() - start)
    return min(timings)
