"""The pipeline: read, schedule, place, check, and write out."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack

from snugfit import checker, codegen, fitting, hints, verification
from snugfit.backends import with_own_devices
from snugfit.board import PoolKind
from snugfit.codegen.names import identifier, prefix
from snugfit.devices.patterns import require_matches
from snugfit.errors import DoesNotFitError, InputError, SnugfitError, unknown_name
from snugfit.estimates import Estimates
from snugfit.frontends import ModelPath, model_file
from snugfit.hop_hints import Costs, find_hop_hints
from snugfit.integrations import tflm
from snugfit.ir.layout import Layout
from snugfit.ir.operations import Custom, Opaque
from snugfit.options import Goal, Io, Options, Settings, StrPath, settle
from snugfit.planned import Hint, Model, ModelFile, PlannedModels
from snugfit.planner import ShortageError
from snugfit.planner.tflm_arena import greedy_algorithm, greedy_arena
from snugfit.preparation import PreparedModel, prepare, prepare_again, prepare_together
from snugfit.results import Library, Plan, TflmModel, TradeOff
from snugfit.schedule import Technique
from snugfit.verification.inputs import read_arrays
from snugfit.verification.result import Verification

_log = logging.getLogger(__name__)


def plan(*models: StrPath, **options: Unpack[Options]) -> Plan:
    """Plan one model, or several that run in turn in one workspace."""
    return _with_hints(models, settle(options))


def _with_hints(models: Sequence[StrPath], settings: Settings) -> Plan:
    prepared, settings = _read(models, settings)
    planned = _planned(prepared, settings)
    return Plan(planned, partial(_hints, planned, settings))


def _plan(models: Sequence[StrPath], settings: Settings) -> PlannedModels:
    return _planned(*_read(models, settings))


def _planned(prepared: Sequence[PreparedModel], settings: Settings) -> PlannedModels:
    _log.info("Scheduling and placing")
    try:
        scheduled, choice = fitting.fit(prepared, settings)
    except ShortageError as error:
        raise DoesNotFitError(f"{error}{_advice(error, prepared, settings)}") from None
    _log.info("Checking")
    layout = choice.layout
    _check(layout, settings)
    estimates = Estimates(layout, settings.costs)
    return PlannedModels(
        name=prefix(settings.name or "_".join(each.name for each in scheduled)),
        cpu=settings.cpu.kind,
        optimize=settings.goal.value,
        models=tuple(
            s.planned(choice.schedules[s.name], choice.entry(s.name), estimates) for s in scheduled
        ),
        layout=layout,
        backends=settings.backends,
        estimates=estimates,
    )


def compile(*models: StrPath, **options: Unpack[Options]) -> Library:
    """Plan, and generate the C library. Nothing is written until `Library.write`."""
    settings = settle(options)
    planned, package = _with_hints(models, settings), settings.package
    _log.info("Generating C")
    reports = {"plan.json": planned.to_json(), "report.html": planned.to_html()}
    return Library(planned, codegen.emit(planned._planned, package=package) | reports, package)


def verify(
    model: StrPath,
    *chained: StrPath,
    target: str | None = None,
    runs: int | None = None,
    seed: int = 0,
    reference: bool = True,
    inputs: verification.Given | None = None,
    sources: Sequence[StrPath] | StrPath = (),
    **options: Unpack[Options],
) -> Verification:
    """Build and run the library, and compare it with a reference and an unoptimized build."""
    settings = _settle_for_one(chained, options)
    for backend in settings.backends.values():
        settings = replace(settings, board=backend.as_present(settings.board))
    planned = _plan([model, *chained], settings)
    for backend in planned.backends.values():
        backend.require_emulator(planned.layout)
    baselines = [_baseline(planned.name, file, settings) for file in planned.models[0].files]
    _log.info("Building, running and comparing")
    files = [sources] if isinstance(sources, str | PathLike) else sources
    return verification.verify(
        planned,
        *baselines,
        target=target,
        runs=runs,
        seed=seed,
        reference=reference,
        inputs=None if inputs is None else _by_tensor(inputs, planned.models[0]),
        sources=[Path(file) for file in files],
    )


def _by_tensor(given: verification.Given, model: Model) -> verification.Given:
    """The arrays under their tensors' names."""
    aliases = model.imported.input_aliases
    arrays = given if isinstance(given, Mapping) else read_arrays(given)
    known = aliases.known(model.inputs)
    # So NumPy names the arrays that it saves without names.
    unnamed = {f"arr_{position}" for position in range(len(model.inputs))}
    if unknown := [name for name in arrays if name not in known and name not in unnamed]:
        raise InputError(unknown_name("input", unknown[0], known))
    names = aliases.resolve("an array", {name: name for name in arrays})
    return {tensor: arrays[name] for tensor, name in names.items()}


def _baseline(name: str, file: ModelFile, settings: Settings) -> PlannedModels:
    """It keeps only the options that say what the model is, and so takes whole windows."""
    plain = settle({"optimize": "none"})
    own = replace(
        plain,
        request=file.request,
        state=file.state,
        custom_scratch=settings.custom_scratch,
    )
    return _planned([prepare(name, [file.path], own)], own)


def trade_off(model: StrPath, *chained: StrPath, **options: Unpack[Options]) -> list[TradeOff]:
    """RAM against estimated cycles, from the fastest schedule to the smallest."""
    (each,), settings = _read([model, *chained], _settle_for_one(chained, options))
    found = []
    for choice in fitting.trade_offs(each, settings):
        _check(choice.layout, settings)
        estimates, entry = Estimates(choice.layout, settings.costs), choice.entry(each.name)
        ram = choice.layout.ram - choice.layout.overflow
        found.append(TradeOff(ram, estimates.instructions(entry), estimates.cycles(entry)))
    points: list[TradeOff] = []
    for point in sorted(found, key=lambda point: (point.cycles, point.ram)):
        if not points or point.ram < points[-1].ram:
            points.append(point)
    return points


def plan_for_tflm(model: StrPath, **options: Unpack[Options]) -> TflmModel:
    """Reorder a TFLite model and give it an offline plan, safe with any of TFLM's kernels."""
    settings, default = settle(options), settle({})
    free = {"name", "techniques", "algorithm", "time_limit"}
    if replace(settings, **{field: getattr(default, field) for field in free}) != default:
        raise InputError(
            "TFLite Micro runs the model its own way; only --name, --without, --algorithm and "
            "--time-limit apply to its plan"
        )
    # Its kernels may write before they have read, so whole tensors in a good order are all.
    techniques = settings.techniques & {Technique.ORDER}
    request = replace(settings.request, verbatim=True)
    settings = replace(settings, board=tflm.BOARD, request=request, techniques=techniques)
    planned = _plan([model], settings)
    unplanned = greedy_arena(planned.models[0].graph)
    with model_file(Path(model)) as content:
        written = tflm.with_offline_plan(content, planned, unplanned)
    head, holds_plan = tflm.check_offline_plan(written), tflm.fixes_offsets(written)
    if not holds_plan:
        # Reports must show what the interpreter will do, not the plan that was turned down.
        greedy = greedy_algorithm(planned.layout.program)
        planned = _plan([model], replace(settings, techniques=frozenset(), algorithm=greedy))
    return TflmModel(Plan(planned), written, head, unplanned, holds_plan)


def check_tflm_plan(model: StrPath) -> int:
    """Prove a TFLite model's offline plan safe, and return the bytes that its tensors take."""
    with model_file(Path(model)) as content:
        return tflm.check_offline_plan(content)


def _settle_for_one(chained: Sequence[StrPath], options: Options) -> Settings:
    settings = settle(options)
    if chained and not settings.chain:
        raise InputError("name one model, or join several into one with --chain")
    return settings


def _check(layout: Layout, settings: Settings) -> None:
    checker.check(layout)
    for backend in settings.backends.values():
        backend.check(layout)


def _hints(planned: PlannedModels, settings: Settings) -> list[Hint]:
    def outcome(other: Settings) -> Costs | None:
        """As `_plan`, without reading, checking, or working out the summary."""
        try:
            found = fitting.fit([prepare_again(each, other) for each in planned.models], other)
        except SnugfitError:
            return None
        return Costs(found.choice.layout.ram, found.cycles(other))

    def ram_with(other: Settings) -> int | None:
        return found.ram if (found := outcome(other)) else None

    _log.info("Trying other options")
    ram, quiet = planned.layout.ram, replace(settings, dump_after=None, time_limit=None)
    found = hints.find_hints(ram, planned.models, quiet, ram_with)
    if len(planned.models) == 1:
        found += find_hop_hints(planned.models[0], ram, quiet, outcome)
    return found


def _advice(error: ShortageError, models: Sequence[PreparedModel], settings: Settings) -> str:
    """The options that would need less RAM than those given."""
    helps = {
        "--optimize ram": settings.goal is Goal.NONE,
        "dropping --without": settings.goal is not Goal.NONE
        and settings.techniques != {*Technique},
        "dropping --keep-input": bool(settings.keep_inputs),
        "--algorithm search": settings.algorithm != "search",
        "--io caller": settings.io is Io.POOL,
        "--stream-input": not settings.stream_input,
    }
    bounds = hints.PortBounds(models, settings)
    for option, most in bounds.most_saved.items():
        helps.setdefault(option, most >= error.missing)
    advice = [option for option, applies in helps.items() if applies]
    if error.kind is PoolKind.CONSTANT or not advice:
        return ""
    return f"\nThese may also need less: {', '.join(advice)}."


def _read(models: Sequence[StrPath], settings: Settings) -> tuple[list[PreparedModel], Settings]:
    """Where no devices are named, the settings gain those that the files were compiled for."""
    _log.info("Reading")
    paths = [Path(model) for model in models]
    if not paths:
        raise InputError("name at least one model file")
    if settings.chain and len(paths) == 1:
        raise InputError("--chain joins several models; name them in the order in which they run")
    stems = [ModelPath.of(path).stem for path in paths]
    if len(paths) == 1 or settings.chain:
        names, groups = [prefix(settings.name or "_".join(stems))], [paths]
    else:
        names = [prefix("_".join(filter(None, (settings.name, stem)))) for stem in stems]
        groups = [[path] for path in paths]
    name, count = Counter(map(str.lower, names)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} models would be called {name!r} in C; rename the files")
    prepared = prepare_together(dict(zip(names, groups, strict=True)), settings)
    graphs = [each.imported.graph for each in prepared]
    board = with_own_devices(settings.board, settings.cpu, graphs)
    if board is not settings.board:
        settings = replace(settings, board=board)
        prepared = [prepare_again(each, settings) for each in prepared]
    _check_names(prepared, settings)
    return prepared, settings


def _check_names(models: Sequence[PreparedModel], settings: Settings) -> None:
    """Whatever the options name must be in one of the models."""
    graphs = [model.graph for model in models]
    # Shapes and state are settled file by file, before a chain is joined.
    files = [file for model in models for file in model.files]
    operators = [operator for graph in graphs for operator in graph.walk()]
    customs = sorted({op.operation.name for op in operators if isinstance(op.operation, Custom)})
    if len(set(map(identifier, customs))) < len(customs):
        raise InputError(f"some of the custom operators {customs} have the same name in C")
    for place in settings.places:
        settings.devices.name(place.device)
    require_matches(settings.places, [operator.source for operator in operators])
    inputs = [name for x in models for name in x.files[0].input_aliases.known(x.graph.inputs)]
    unknown = [op for op in operators if isinstance(op.operation, Custom | Opaque)]
    results = [tensor for op in unknown for tensor in op.outputs]
    shaped = [name for file in files for name in file.inputs]
    shaped += [name for file in files for name in file.output_aliases.known(results)]
    outputs = [name for file in files for name in file.outputs]
    outputs += [f"{file.label}/{name}" for file in files if file.label for name in file.outputs]
    tensors = [name for file in files for aliases in file.pinnable for name in aliases.meanings]
    tensors += [tensor.name for graph in graphs for tensor in graph.tensors]
    shapeable = "input or custom operator's output" if unknown else "input"
    for what, wanted, known in (
        ("input", settings.keep_inputs, inputs),
        (shapeable, settings.request.shapes, shaped),
        ("output", settings.state, outputs),
        ("custom operator", settings.custom_scratch, customs),
        ("tensor", settings.pins, tensors),
    ):
        if missing := [name for name in wanted if name not in known]:
            raise InputError(unknown_name(what, missing[0], dict.fromkeys(known)))
