"""Inputs for a model, and what the references make of them."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from snugfit.errors import InputError
from snugfit.ir.plan import PlannedModels
from snugfit.ir.tensor import Array, DType, Tensor
from snugfit.verification.comparison import Reference
from snugfit.verification.library import Library
from snugfit.verification.targets import host
from snugfit.verification.tflm import require_tflm, run_tflm
from snugfit.verification.tools import BuildError
from snugfit.verification.trial import PlainTrial

BASELINE = "the unoptimized build"
RUNS = 2
MOST_RUNS = 1000
MOST_BYTES_COMPARED = 1 << 30  # Every layer of every run is held in memory, once for each source.

Inputs = tuple[tuple[Array, ...], ...]  # for each run, an array for each input


@dataclass(frozen=True)
class Expectation:
    """Holds for every plan of one model, on every target."""

    inputs: Inputs
    references: tuple[Reference, ...] = ()
    failure: str | None = None  # why the baseline is not among them


def expect(
    baseline: PlannedModels, *, runs: int = RUNS, seed: int = 0, reference: bool = True
) -> tuple[Expectation, ...]:
    """One for each model: TFLite Micro's results if `reference`, and the baseline's on the host."""
    size = sum(t.size for model in baseline.models for t in model.graph.tensors if t.data is None)
    if size > MOST_BYTES_COMPARED:
        raise InputError(
            f"the layers take {size:,} bytes, and at most {MOST_BYTES_COMPARED:,} can be "
            "compared; verify the model with a smaller input"
        )
    most = min(MOST_RUNS, MOST_BYTES_COMPARED // max(size, 1))
    if not 1 <= runs <= most:
        raise InputError(f"{runs} runs were asked for; choose from 1 to {most} for this model")
    if seed < 0:
        raise InputError(f"the seed is {seed}; choose one that is not negative")
    host().require_tools()
    if reference:
        require_tflm()
    random = np.random.default_rng(seed)
    inputs = [
        tuple(tuple(_random(tensor, random) for tensor in model.graph.inputs) for _ in range(runs))
        for model in baseline.models
    ]
    with ThreadPoolExecutor() as threads:
        outside = [
            [threads.submit(run_tflm, model.path, model.graph, arrays)] if reference else []
            for model, arrays in zip(baseline.models, inputs, strict=True)
        ]
        return tuple(
            replace(own, references=(*(job.result() for job in jobs), *own.references))
            for own, jobs in zip(_run_baseline(baseline, inputs), outside, strict=True)
        )


def _random(tensor: Tensor, random: np.random.Generator) -> Array:
    dtype = tensor.dtype.numpy
    if tensor.dtype is DType.BOOL:
        return random.integers(0, 2, tensor.shape).astype(dtype)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return np.asarray(random.integers(limits.min, limits.max, tensor.shape, dtype, True))
    return random.uniform(-1, 1, tensor.shape).astype(dtype)


def _run_baseline(baseline: PlannedModels, inputs: list[Inputs]) -> list[Expectation]:
    """It reuses no memory, so every layer is still there when a run ends."""
    with TemporaryDirectory(prefix="snugfit-") as folder:
        try:
            library = Library(baseline, replace(host(), checks=()), Path(folder), probed=False)
        except BuildError as error:
            return [Expectation(arrays, failure=f"{BASELINE}: {error}") for arrays in inputs]
        expectations = []
        for number, (model, arrays) in enumerate(zip(baseline.models, inputs, strict=True)):
            trial = PlainTrial(library.areas, model, number, arrays, every_layer=True)
            answers, failure = library.run(trial)
            if failure is None:
                runs = tuple(
                    {key.index: value for key, value in run.items() if key.index is not None}
                    for run in trial.values(answers)
                )
                reference = Reference(BASELINE, runs, exact_on_host=True)
                expectations.append(Expectation(arrays, (reference,)))
            else:
                expectations.append(Expectation(arrays, failure=f"{BASELINE} {failure}"))
        return expectations
