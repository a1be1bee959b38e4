"""One model's way from its file to the scheduler: the passes that every build needs, in order."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from snugfit.backends import recognize_compiled
from snugfit.bindings import (
    bind_boundary,
    bind_hop,
    bind_state,
    check_streams,
    resolve_aliases,
    share_names,
)
from snugfit.chains import chain_files
from snugfit.devices.assignment import assign_devices
from snugfit.devices.board_devices import prepare_for_devices
from snugfit.devices.constraints import SolvedConstraints
from snugfit.devices.copies import insert_device_copies
from snugfit.devices.scopes import (
    ScopeCopies,
    choose_scopes,
    count_scope_copies,
    fold_scope_copies,
    insert_scope_copies,
)
from snugfit.errors import InputError, within
from snugfit.forms import Forms, make_forms
from snugfit.frontends import Request, read_model
from snugfit.hopping import keep_histories
from snugfit.ir.graph import Graph
from snugfit.ir.tensor import Tensor
from snugfit.options import Goal, Settings
from snugfit.passes.activations import fuse_activations
from snugfit.passes.boundary import (
    give_scratch,
    largest,
    separate_outputs,
    stream_input,
    stream_output,
)
from snugfit.passes.casts import simplify_casts
from snugfit.passes.channels_last import make_channels_last
from snugfit.passes.copies import remove_copies
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.feeding import feed_by_rows
from snugfit.passes.fusion import fuse_arithmetic
from snugfit.passes.gathers import gather_blocks
from snugfit.passes.gelu import fuse_gelu
from snugfit.passes.hops.window import take_hops
from snugfit.passes.inputs import label_inputs, reshape_before_converting
from snugfit.passes.integers import make_integer
from snugfit.passes.manager import PassManager
from snugfit.passes.normalization import fuse_normalization
from snugfit.passes.quantized_ports import quantize_ports, unsigned_ports
from snugfit.passes.sharing import mark_shared_weights
from snugfit.passes.signedness import make_signed
from snugfit.passes.state import feed_back
from snugfit.passes.transposes import defer_transposes
from snugfit.planned import ChangedPort, HoppingPort, Model, ModelFile, StreamedPort
from snugfit.schedule import Boundary


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedModel(Model):
    boundary: Boundary
    forms: Forms


def prepare(name: str, paths: Sequence[Path], settings: Settings) -> PreparedModel:
    """Several files are a chain."""
    return prepare_together({name: paths}, settings)[0]


def prepare_together(
    models: Mapping[str, Sequence[Path]], settings: Settings
) -> list[PreparedModel]:
    """Models, by name, whose tensors one set of options speaks of."""
    read = _read([path for paths in models.values() for path in paths], settings.request)
    files = iter(share_names(read, settings.pins))
    return [
        _prepare(name, [next(files) for _ in paths], settings) for name, paths in models.items()
    ]


def prepare_again(model: Model, settings: Settings) -> PreparedModel:
    """Under other settings, without reading its files again."""
    return _prepare(model.name, model.files, settings)


def _read(paths: Sequence[Path], request: Request) -> list[ModelFile]:
    """An alias gives a shape only if no file has an input of that name, so we look first."""
    if len(paths) > 1 and request.shapes:
        files, literal = [], replace(request, literal=request.shapes.keys())
        for path in paths:
            with suppress(InputError):
                files.append(ModelFile(path, literal, read_model(path, literal)))
        taken = {tensor.name for file in files for tensor in file.imported.graph.inputs}
        if len(files) == len(paths) and taken >= request.shapes.keys():
            return files
        request = replace(request, literal=taken)
    return [ModelFile(path, request, read_model(path, request)) for path in paths]


def _make_canonical(run: PassManager, file: ModelFile, pins: Container[str]) -> ModelFile:
    """Channels last, and integer arithmetic where the model is quantized."""
    imported = file.imported
    run.read(imported.graph)
    with run.only_if(not imported.canonical, "an ONNX model"), within(file.path):
        run.on_each(remove_dead_code)
        run.on_each(gather_blocks)
        run.on_each(defer_transposes)
        run.on_each(fuse_arithmetic)
        run.on_each(fuse_activations, {t for t in run.graph.tensors if t.name in pins})
        run.on_each(make_signed)
        run.on_each(make_integer, imported.budget.memory.spend)
        run.on_each(simplify_casts)
        run.on_each(fuse_gelu, {t for t in run.graph.tensors if t.name in pins})
        run.on_each(reshape_before_converting)
        run.on_main(label_inputs)
    if not imported.canonical:
        unsigned = unsigned_ports(imported.graph)
        imported = replace(imported, graph=run.graph, canonical=True, unsigned_ports=unsigned)
    return replace(file, imported=imported)


def _prepare(name: str, read: Sequence[ModelFile], settings: Settings) -> PreparedModel:
    run = PassManager(name, settings.dump_after)
    canonical = [_make_canonical(run, file, settings.pins) for file in read]
    imported, files = chain_files(run, canonical, settings)
    settings = resolve_aliases(files, settings)
    devices, pins = settings.devices, settings.pins

    # The model as the firmware calls it.
    feedback = {
        file.renamed.get(fed, fed): file.renamed.get(output, output)
        for file in files
        for fed, output in bind_state(file).items()
    }
    pinned = {t for t in run.graph.tensors if t.name in pins}
    with run.only_if(settings.quantized_io, "--quantized-io"):
        run.on_main(quantize_ports, feedback, imported.unsigned_ports)
    quantized = run.graph
    retyped = dict(zip(_ports(imported.graph), _ports(quantized), strict=True))
    state = {retyped[fed]: retyped[output] for fed, output in feedback.items()}
    with run.only_if(settings.channels_last, "--channels-last"):
        run.on_main(make_channels_last, {*state, *state.values()}, pinned)
    changed = _changed_ports(imported.graph, quantized, run.graph)
    with run.only_if(changed, "a port that --quantized-io or --channels-last changes"):
        run.on_main(remove_copies, pinned)
    with run.only_if(state, "--state"):
        run.on_main(feed_back, state)
    hop = settings.hop or 0
    windows, whole_ports = bind_hop(run.graph, settings, files[0]), run.graph.inputs
    with run.only_if(windows, "--hop"):
        run.on_main(take_hops, windows, hop)
    hopped = {
        new: old for old, new in zip(whole_ports, run.graph.inputs, strict=True) if old in windows
    }
    changed |= {new: changed[old] for new, old in hopped.items() if old in changed}
    check_streams(run.graph, settings, files[0])
    inputs, outputs = run.graph.inputs, run.graph.outputs
    run.on_each(give_scratch, settings.custom_scratch)
    run.on_each(remove_dead_code)
    run.on_each(separate_outputs)
    unassigned = run.graph

    # A device for each operator.
    run.on_each(recognize_compiled)
    solution = SolvedConstraints(run.graph, devices, settings.places)
    run.on_main(assign_devices, solution)
    run.on_each(prepare_for_devices, devices)
    whole = run.graph
    with run.only_if(settings.stream_input, "--stream-input"):
        run.on_main(stream_input)
        unfed = run.graph
        run.on_main(feed_by_rows, devices.host, {t for t in run.graph.tensors if t.name in pins})
    # A dense layer is much slower by rows, so for speed it takes them so only to keep a limit.
    stores_streamed = run.graph is not unfed and settings.goal is not Goal.RAM
    with run.only_if(settings.stream_output, "--stream-output"):
        run.on_main(stream_output)
    streaming = run.graph
    run.on_main(assign_devices, SolvedConstraints(run.graph, devices))  # for what those added

    # Each value to where its readers need it.
    run.on_each(choose_scopes, devices)
    run.on_each(insert_scope_copies, devices)
    run.on_main(insert_device_copies, devices, pins)
    copies_inserted = count_scope_copies(run.graph)
    run.on_each(fold_scope_copies, devices, pins.keys())
    run.on_each(mark_shared_weights, devices.host)
    # Always, since it moves floats in their last places, and every build must give the same ones.
    run.on_each(fuse_normalization, devices.host, {t for t in run.graph.tensors if t.name in pins})
    copies_left = count_scope_copies(run.graph)
    histories = keep_histories(run, settings)
    unfolded = run.graph
    boundary = replace(
        bind_boundary(unfolded, unassigned, settings, imported), stores_streamed=stores_streamed
    )
    forms = make_forms(run, boundary, settings)

    run.finish()
    return PreparedModel(
        name=name,
        files=files,
        signature=settings.request.signature,
        imported=imported,
        inputs=inputs,
        outputs=outputs,
        feedback=feedback,
        changed_ports=changed,
        hopping_ports={new: HoppingPort(old, windows[old], hop) for new, old in hopped.items()},
        histories=histories,
        quantized_io=settings.quantized_io,
        channels_last=settings.channels_last,
        streamed_input=_streamed_input(whole, streaming) if settings.stream_input else None,
        streamed_output=_streamed_output(whole, streaming) if settings.stream_output else None,
        assignments=solution.assignments(),
        scope_copies=ScopeCopies(copies_inserted, copies_left),
        boundary=boundary,
        forms=forms,
    )


def _ports(graph: Graph) -> tuple[Tensor, ...]:
    """No pass before `feed_back` changes their order."""
    return graph.inputs + graph.outputs


def _changed_ports(original: Graph, quantized: Graph, turned: Graph) -> dict[Tensor, ChangedPort]:
    return {
        port: ChangedPort(old, port, channels_last=port is not between)
        for old, between, port in zip(*map(_ports, (original, quantized, turned)), strict=True)
        if port is not old
    }


def _streamed_input(before: Graph, after: Graph) -> StreamedPort:
    position, frame = largest(before.inputs), after.operators[0].output
    interleaved = frame is not before.inputs[position] and len(frame.shape) == 4
    return StreamedPort(position, frame, interleaved)


def _streamed_output(before: Graph, after: Graph) -> StreamedPort:
    position = largest(before.outputs)
    (frame,) = after.producers[after.outputs[position]].inputs
    return StreamedPort(position, frame, interleaved=frame is not before.outputs[position])
