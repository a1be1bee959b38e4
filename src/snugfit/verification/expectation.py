"""Inputs for a model, and what the references make of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from snugfit.errors import InputError
from snugfit.ir.operations import NOT_READY
from snugfit.ir.tensor import Array, Tensor
from snugfit.passes.state import is_fed_back_as_stored
from snugfit.planned import ChangedPort, PlannedModel, PlannedModels
from snugfit.verification.arbitration import Runs, UntimelyError, consult, fails_too
from snugfit.verification.comparison import Reference
from snugfit.verification.inputs import Given, Inputs, given_frames, make_inputs
from snugfit.verification.layers import (
    HALTED,
    HALTED_RUN,
    as_far_as_computed,
    custom_operators,
    is_stateful,
    key_of,
    runs_per_result,
)
from snugfit.verification.library import Build, BuiltLibrary
from snugfit.verification.references import runtimes_for
from snugfit.verification.streams import Feed
from snugfit.verification.targets import host
from snugfit.verification.tools import BuildError
from snugfit.verification.trial import BaselineTrial

BASELINE = "the unoptimized build"
RUNS = 3
STATEFUL_RUNS = 100
MOST_RUNS = 1000
MOST_DRAWS = 16  # of random inputs, while they leave no run without an error
MOST_BYTES_COMPARED = 1 << 30  # Every layer of every run is held in memory, once for each source.


@dataclass(frozen=True)
class Expectation:
    """Holds for every plan of one model, on every target."""

    inputs: Inputs
    references: tuple[Reference, ...] = ()
    failure: str | None = None  # of the baseline, which leaves no references
    notes: tuple[str, ...] = ()  # on the choice of references, and on what none vouches for
    # Series of runs whose last must return an error, as it does in a reference.
    erring: tuple[Inputs, ...] = ()


def expect(
    baseline: PlannedModels,
    *,
    runs: int | None = None,
    seed: int = 0,
    reference: bool = True,
    inputs: Given | None = None,
    sources: Sequence[Path] = (),
    changes: Sequence[ChangedPort] = (),
    feeds: Mapping[str, Feed] = {},
    has_state: bool = False,
    filling: int = 0,
) -> tuple[Expectation, ...]:
    """One for each model: an outside runtime's results if `reference`, and the baseline's.

    `inputs` may be as a library with those `changes` takes them. The inputs in `feeds` get the
    windows of a stream. With those, or if the library `has_state`, each run builds on the last.
    Its windows are full after `filling` runs.
    """
    models = baseline.models
    ports = [tensor for model in models for tensor in model.inputs]
    labels = {t.name: x.imported.input_aliases.label(t) for x in models for t in x.inputs}
    given = given_frames({} if inputs is None else inputs, ports, changes, feeds, labels)
    has_state |= bool(feeds)
    is_series = has_state or any(map(is_stateful, models))
    filling = max(filling, *map(runs_per_result, models))
    usual = max(STATEFUL_RUNS, 2 * filling) if is_series else RUNS
    runs = _runs(models, runs, max(map(len, given.values()), default=1), usual)
    if seed < 0:
        raise InputError(f"the seed is {seed}; choose one that is not negative")
    host().require_tools()
    for model in models if reference else ():
        runtimes_for(model)
    random = np.random.default_rng(seed)

    def draws(model: PlannedModel) -> Iterator[Inputs]:
        for _ in range(1 if given else MOST_DRAWS):
            yield make_inputs(model, runs, given, random, feeds)

    # Sources may also serve devices, which the baseline does without.
    sources = sources if any(map(custom_operators, models)) else ()
    with TemporaryDirectory(prefix="snugfit-") as folder:
        try:
            library = BuiltLibrary(baseline, host(), Path(folder), sources, [Build.LITERAL])
        except BuildError as error:
            failure = f"{BASELINE}: {error}"
            return tuple(Expectation(next(draws(model)), failure=failure) for model in models)
        of = partial(_expect, library, reference=reference, random=not given)
        return tuple(of(x, draws(x), stateful=has_state or is_stateful(x)) for x in models)


def too_few_runs(model: PlannedModel) -> InputError:
    return InputError(
        f"{model.name!r} gives a result only every {runs_per_result(model)} runs; "
        "ask for at least so many --runs"
    )


def _runs(models: Sequence[PlannedModel], asked: int | None, frames_given: int, usual: int) -> int:
    size = sum(t.size for model in models for t in model.graph.tensors if t.data is None)
    if size > MOST_BYTES_COMPARED:
        raise InputError(
            f"the layers take {size:,} bytes, and at most {MOST_BYTES_COMPARED:,} can be "
            "compared; verify the model with a smaller input"
        )
    most = min(MOST_RUNS, MOST_BYTES_COMPARED // max(size, 1))
    if asked is None and frames_given == 1:
        return min(most, usual)
    runs = frames_given if asked is None else asked
    if not 1 <= runs <= most:
        raise InputError(
            f"{runs} runs were asked for; with --runs, choose from 1 to {most} for this model"
        )
    return runs


def _expect(
    library: BuiltLibrary,
    model: PlannedModel,
    draws: Iterator[Inputs],
    *,
    reference: bool,
    random: bool,
    stateful: bool,
) -> Expectation:
    """For the first of `draws` that leaves a run to compare."""
    for inputs in draws:
        trial = BaselineTrial(library.areas, model, inputs)
        answers, failure = library.run(trial, Build.LITERAL)
        if failure is not None:
            return Expectation(inputs, failure=f"{BASELINE} {failure}")
        halted = [x == NOT_READY and model.graph.may_halt for x in trial.statuses(answers)]
        statuses = [
            0 if halts else x for halts, x in zip(halted, trial.statuses(answers), strict=True)
        ]
        errors = [run for run, status in enumerate(statuses) if status]
        if errors and stateful:
            # An error leaves state half updated, so no later run means anything.
            errors, statuses = errors[:1], statuses[: errors[0] + 1]
        kept = [run for run, status in enumerate(statuses) if not status]
        has_result = not all(halted[run] for run in kept)
        if has_result or not errors:
            break
    ours = [
        {key_of(t): np.asarray(value).reshape(t.shape) for t, value in run.items()}
        | dict(HALTED_RUN if halts else {})
        for run, halts in zip(trial.values(answers), halted, strict=True)
    ]
    if all(halted):
        raise too_few_runs(model)
    computed = [as_far_as_computed(model.graph, run) for run in ours]
    whole = _with_feedback(model, inputs, computed) if reference else []

    erring = {run: slice(0 if stateful else run, run + 1) for run in errors}
    witnesses = set()
    for run, series in erring.items():
        if reference and (runtime := fails_too(model, whole[series])):
            witnesses.add(runtime.name)
        elif random and not reference and not custom_operators(model):
            # No choice of domains keeps every computed divisor from zero.
            witnesses.add(BASELINE)
        else:
            failure = f"{BASELINE} returned status {statuses[run]} on run {run + 1}"
            return Expectation(inputs, failure=failure + ", and no reference fails" * reference)
    as_in = f"as in {' and '.join(sorted(witnesses))}"
    if not has_result:
        raise InputError(
            f"{model.name!r} returns an error on these inputs, {as_in}, which leaves nothing to "
            "compare; with --input, give inputs that make no divisor zero and no index out of range"
        )

    try:
        compared = [whole[run] for run in kept if reference], [ours[run] for run in kept]
        references, notes = consult(model, *compared) if reference else ((), ())
    except UntimelyError as error:
        return Expectation(inputs, failure=f"{BASELINE} {error}")
    if errors:
        which = f"Run {errors[0] + 1}" + f" and {len(errors) - 1} more" * (len(errors) > 1)
        notes += (
            f"{which} returned an error, {as_in}, so {len(inputs) - len(kept)} of {len(inputs)} "
            "gave nothing to compare; choose other inputs with --input.",
        )
    return Expectation(
        tuple(inputs[run] for run in kept),
        (
            *references,
            Reference(BASELINE, tuple(computed[run] for run in kept), exact_on_host=True),
        ),
        notes=notes,
        erring=tuple(inputs[series] for series in erring.values()),
    )


def _with_feedback(model: PlannedModel, inputs: Inputs, ours: Runs) -> list[list[Array]]:
    """All of the file's inputs. What is fed back is a layer that the run before has vouched for."""
    state = {fed: np.full(fed.shape, fed.zero, fed.dtype.numpy) for fed in model.feedback}
    runs = []
    for arrays, layers in zip(inputs, ours, strict=True):
        values: dict[Tensor, Array] = dict(zip(model.inputs, arrays, strict=True)) | state
        runs.append([values[tensor] for tensor in model.graph.inputs])
        for fed, output in model.feedback.items():
            value = values.get(output, layers.get(key_of(output), output.data))
            if value is None:
                assert HALTED in layers, "an output is an input, a layer or a constant"
                continue
            stored = layers[key_of(replace(fed, index=None))]
            state[fed] = _converted(value.reshape(fed.shape), output, fed, stored)
    return runs


def _converted(value: Array, source: Tensor, target: Tensor, stored: Array) -> Array:
    """No runtime defines this rounding, so the library's, `stored`, holds if it is one at all."""
    if is_fed_back_as_stored(source, target):
        return value
    old, new = (t.quantization.scales[0] if t.quantization else 1 for t in (source, target))
    exact = (value.astype(float) - source.zero) * old / new + target.zero
    if np.issubdtype(stored.dtype, np.integer):
        exact = exact.clip(np.iinfo(stored.dtype).min, np.iinfo(stored.dtype).max)
        exact = np.where(np.abs(stored - exact) < 1, stored, exact.round())
    return np.asarray(exact, stored.dtype)
