"""Running a plan's library on a target, and holding it to what is expected."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import cycle, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snugfit.codegen.interface import required_functions
from snugfit.cores import core_named
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Source
from snugfit.ir.operations import NOT_READY, DetectBoxes, Prime
from snugfit.ir.products import multiply_accumulates
from snugfit.ir.program import Condition
from snugfit.ir.tensor import DType
from snugfit.planned import PlannedModel, PlannedModels
from snugfit.report.hops import window_notes
from snugfit.report.ports import change_notes
from snugfit.verification.chains import expect_of_chain
from snugfit.verification.comparison import AS_SHIPPED, Mismatch, Reference, first_mismatch
from snugfit.verification.expectation import Expectation, expect
from snugfit.verification.layers import HALTED, is_stateful, key_of, layers_of, runs_per_result
from snugfit.verification.library import Build, BuiltLibrary
from snugfit.verification.probing import UNATTRIBUTED, ProbedTrial
from snugfit.verification.result import Verification
from snugfit.verification.steering import SteeredTrial
from snugfit.verification.streams import feeds_of, runs_to_fill
from snugfit.verification.targets import CoreTarget, Host, Target, target_named
from snugfit.verification.tools import BuildError
from snugfit.verification.tracing import ModelledCycles
from snugfit.verification.trial import FallibleTrial, FreeRunningTrial, PlainTrial

BUILDS = (Build.SHIPPED, Build.PROBED)
_TIPPED = (
    "The last bits of this core's floats tip a rounding or a choice in {}, so later results differ "
    "from the host's. Each layer was therefore compared on the host's floats."
)


def verify(
    plan: PlannedModels,
    *baselines: PlannedModels,
    target: str | None = None,
    sources: Sequence[Path] = (),
    **options: Any,
) -> Verification:
    """Build `plan`, run it, and compare every layer with the references.

    A baseline is a portable plan of the same models that reuses no memory, and a chain has one for
    each file. `options` are those of `expect`. `target` defaults to the plan's CPU, or the host.
    """
    machine = _target(plan, target)
    changes = [x for m in plan.models for x in map(m.changed_ports.get, m.inputs) if x]
    feeds = {name: feed for model in plan.models for name, feed in feeds_of(model).items()}
    options |= {"sources": sources, "changes": changes, "feeds": feeds}
    options["filling"] = max(runs_to_fill(x) * runs_per_result(x) for x in plan.models)
    if options.get("runs") == 1 and any(model.histories for model in plan.models):
        raise InputError("with a hop, the first run is unlike the rest; ask for at least 2 --runs")
    if len(baselines) > 1:
        expecting = partial(expect_of_chain, plan.models[0], baselines)
    else:
        expecting = partial(expect, *baselines)
    with ThreadPoolExecutor() as threads:
        expected = threads.submit(expecting, **options)
        return _judge(plan, expected.result, machine, sources)


def judge(
    plan: PlannedModels,
    expectations: Sequence[Expectation],
    *,
    target: str | Target | None = None,
    sources: Sequence[Path] = (),
) -> Verification:
    """As `verify`, with one expectation for each model: from `expect`, or recorded elsewhere."""
    machine = target if isinstance(target, Target) else _target(plan, target)
    return _judge(plan, lambda: expectations, machine, sources)


def _target(plan: PlannedModels, name: str | None) -> Target:
    # Only the host has the drivers of other devices.
    default = plan.cpu if core_named(plan.cpu).emulator and not plan.harnesses else "host"
    return target_named(default if name is None else name)


def _judge(
    plan: PlannedModels,
    await_expectations: Callable[[], Sequence[Expectation]],
    target: Target,
    sources: Sequence[Path],
) -> Verification:
    with TemporaryDirectory(prefix="snugfit-") as folder:
        try:
            library = BuiltLibrary(plan, target, Path(folder), sources, BUILDS)
        except BuildError as error:
            return replace(_blank(plan, await_expectations(), target), failure=str(error))
        ram, flash = library.ram(), library.flash()
        expectations = await_expectations()
        found = _blank(plan, expectations, target)
        found = replace(found, declared_ram=library.declared_ram(), ram=ram, flash=flash)
        found = _with_models(found, library, expectations)
        if isinstance(target, CoreTarget):
            found = replace(found, notes=(*found.notes, *target.notes))
            if found.ok and (own := target.also_natively):
                found = _with_native(found, _with_models(found, library.on(own), expectations))
    if found.failure is not None or isinstance(target, Host):
        found = replace(found, stack=None, instructions=None, instructions_by_layer={})
        return _without_cycles(found, None)
    return (
        found if found.instructions else replace(found, instructions=None, instructions_by_layer={})
    )


def _with_models(
    found: Verification, library: BuiltLibrary, expectations: Sequence[Expectation]
) -> Verification:
    for model, expected in zip(library.plan.models, expectations, strict=True):
        found = _with_model(found, library, model, expected)
    return found


def _with_native(emulated: Verification, native: Verification) -> Verification:
    """Kernels may choose other instructions on a real processor, which cannot count them."""
    return replace(
        emulated,
        target=emulated.target if native.ok else f"{emulated.target}, natively",
        stack=native.stack,
        failure=native.failure,
        mismatch=native.mismatch,
    )


def _blank(
    plan: PlannedModels, expectations: Sequence[Expectation], target: Target
) -> Verification:
    pipeline = target.pipeline if isinstance(target, CoreTarget) else None
    names = (reference.name for each in expectations for reference in each.references)
    return Verification(
        target=target.name,
        references=tuple(dict.fromkeys(names)),
        runs=len(expectations[0].inputs),
        declared_ram=plan.layout.ram,
        required_functions=tuple(required_functions(plan)),
        clock_hz=plan.estimates.clock_hz,
        chip_trial=pipeline.chip_trial if pipeline else None,
        stateful=any(map(is_stateful, plan.models)),
        notes=tuple(note for model in plan.models for note in change_notes(model))
        + tuple(note for model in plan.models for note in window_notes(model))
        + tuple(note for each in expectations for note in each.notes)
        + tuple(
            f"{step.statement.device!r} was {harness.device_name()}, whose floats may be off by "
            f"{harness.tolerance:g} of their scale."
            for harness, step in plan.harnesses.items()
        ),
    )


def _with_model(
    found: Verification, library: BuiltLibrary, model: PlannedModel, expected: Expectation
) -> Verification:
    """Runs one more of the library's models. The first failure and the first mismatch stand."""
    for inputs in expected.erring:
        trial = FallibleTrial(library.areas, model, inputs)
        answers, failure = library.run(trial, Build.SHIPPED)
        status = trial.statuses(answers)[-1]
        if failure or not status or (status == NOT_READY and model.graph.may_halt):
            outcome = failure or f"returned {status}"
            failure = f"where the references return an error, the program {outcome}"
            return replace(found, failure=found.failure or failure)

    subject = (library.areas, model, expected.inputs)
    decides = any(isinstance(step.statement, Condition) for step in library.plan.layout.steps)
    decisions = library.decisions(FreeRunningTrial(*subject)) if decides else b""
    plain, probed = PlainTrial(*subject), ProbedTrial(*subject, decisions)
    with ThreadPoolExecutor() as threads:
        shipped_run = threads.submit(library.run_for_cycles, plain, probed.launches)
        answers, failure = library.run(probed, Build.PROBED)
        plain_answers, plain_failure, cycles = shipped_run.result()

    # The probed build knows where things went wrong, so it speaks first.
    fault = probed.fault(answers)
    if fault is not None and fault.complaint == UNATTRIBUTED:
        watching = ProbedTrial(*subject, decisions, watched=fault.byte)
        fault = watching.fault(library.run(watching, Build.PROBED)[0]) or fault
    call = probed.unfinished_call(answers)
    failures = (
        fault,
        failure and (f"in {call}, the program {failure}" if call else f"the program {failure}"),
        plain_failure and f"{AS_SHIPPED}, the program {plain_failure}",
        plain.fault(plain_answers),
        _untimely(plain.statuses(plain_answers), expected),
        expected.failure,
    )

    layers, outputs = probed.values(answers), plain.values(plain_answers)
    statuses = plain.statuses(plain_answers)
    outputs = [{} if x == NOT_READY else run for x, run in zip(statuses, outputs, strict=True)]
    # Only then are its floats calculated as the unoptimized build's are.
    fuses = core_named(library.plan.cpu).instruction_set.fuses
    on_host = isinstance(library.target, Host) and not fuses
    references = expected.references
    for harness in library.plan.harnesses:
        references = tuple(reference.for_device(harness.tolerance) for reference in references)
    compare = partial(first_mismatch, model.name, model.graph, on_host=on_host)
    mismatch = compare(layers, references)
    if mismatch and not (on_host or any(failures)) and _follows_floats(model, mismatch):
        steered = SteeredTrial(*subject, decisions, baseline=references[-1])
        steered_answers, steered_failure = library.run(steered, Build.PROBED)
        if not steered_failure:
            tipped, mismatch = mismatch, compare(steered.values(steered_answers), references)
            # The shipped build cannot be steered, so it must do what the probed one did unsteered.
            own = ({key_of(t): value for t, value in run.items()} for run in layers)
            references = (Reference("the probed build", tuple(own)),)
            if mismatch is None:
                found = replace(found, notes=(*found.notes, _TIPPED.format(tipped.operator)))
    if mismatch is None and (shipped := compare(outputs, references)):
        mismatch = replace(shipped, only_as_shipped=True)
    # The baseline comes last, and counts only if it is alone.
    counted = expected.references[:-1] or expected.references
    known = layers_of(model.graph).keys() & {k for x in counted for run in x.runs for k in run}
    seen = {tensor for run in (*layers, *outputs) for tensor in run}
    steady = (x for x in model.computed.operators if not isinstance(x.operation, Prime))
    once = multiply_accumulates(Graph((), (), tuple(steady)).walk())
    products = {layer: once[layer] * n for layer, n in probed.turns.items() if layer in once}
    return replace(
        _with_cycles(found, cycles),
        failure=found.failure or next((str(each) for each in failures if each), None),
        mismatch=found.mismatch or mismatch,
        layers=found.layers + len(known & set(map(key_of, seen))),
        stack=max(found.stack or 0, plain.stack(plain_answers) or 0),
        instructions=(found.instructions or 0) + (plain.instructions(plain_answers) or 0),
        instructions_by_layer={**found.instructions_by_layer, **probed.instructions(answers)},
        multiply_accumulates={**found.multiply_accumulates, **products},
    )


def _untimely(statuses: Sequence[int | None], expected: Expectation) -> str | None:
    """A complaint if other runs halt than those of the last reference."""
    runs = expected.references[-1].runs if expected.references else ()
    for number, (status, run) in enumerate(zip(statuses, cycle(runs), strict=False)):
        if status is not None and (status == NOT_READY) != (HALTED in run):
            return f"{AS_SHIPPED}, run {number + 1} returned status {status}"
    return None


def _follows_floats(model: PlannedModel, mismatch: Mismatch) -> bool:
    """Whether it is in integers or in a choice of boxes, and comes after a layer of floats."""
    earlier = takewhile(lambda t: t is not mismatch.tensor, layers_of(model.graph).values())
    is_real = mismatch.tensor.dtype is DType.FLOAT32
    producer = model.graph.producers.get(mismatch.tensor)
    jumps = not is_real or (producer is not None and isinstance(producer.operation, DetectBoxes))
    return jumps and any(tensor.dtype is DType.FLOAT32 for tensor in earlier)


def _with_cycles(found: Verification, more: ModelledCycles | str) -> Verification:
    """Adds one more model's. A total that lacks a model would mislead, so then there is none."""
    if found.why_no_cycles:
        return found
    if isinstance(more, str):
        return _without_cycles(found, more)

    def added(old: Mapping[Source, int], new: Mapping[Source | None, int]) -> dict[Source, int]:
        return {**old, **{layer: old.get(layer, 0) + n for layer, n in new.items() if layer}}

    return replace(
        found,
        cycles=(found.cycles or 0) + sum(more.cycles.values()),
        wait_cycles=(found.wait_cycles or 0) + sum(more.waits.values()),
        cycles_by_layer=added(found.cycles_by_layer, more.cycles),
        wait_cycles_by_layer=added(found.wait_cycles_by_layer, more.waits),
    )


def _without_cycles(found: Verification, why: str | None) -> Verification:
    found = replace(found, cycles=None, wait_cycles=None, why_no_cycles=why)
    return replace(found, cycles_by_layer={}, wait_cycles_by_layer={})
