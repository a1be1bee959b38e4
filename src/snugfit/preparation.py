"""One model's way from its file to the scheduler: the passes that every build needs, in order."""

from dataclasses import dataclass, replace
from pathlib import Path

from snugfit.backends import recognize_compiled
from snugfit.bindings import bind_boundary, bind_frame, bind_state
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
from snugfit.errors import within
from snugfit.forms import Forms, make_forms
from snugfit.frontends import read_model
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows
from snugfit.ir.tensor import Tensor
from snugfit.options import Settings
from snugfit.passes.activations import fuse_activations
from snugfit.passes.boundary import give_scratch, separate_outputs, stream_input
from snugfit.passes.casts import simplify_casts
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.fusion import fuse_arithmetic
from snugfit.passes.gelu import fuse_gelu
from snugfit.passes.inputs import label_inputs, reshape_before_converting
from snugfit.passes.integers import make_integer
from snugfit.passes.manager import PassManager
from snugfit.passes.normalization import fuse_normalization
from snugfit.passes.sharing import mark_shared_weights
from snugfit.passes.signedness import make_signed
from snugfit.passes.state import feed_back
from snugfit.passes.transposes import defer_transposes
from snugfit.planned import Model, StreamedPort
from snugfit.schedule import Boundary


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedModel(Model):
    boundary: Boundary
    forms: Forms


def prepare(name: str, path: Path, settings: Settings) -> PreparedModel:
    imported = read_model(path, settings.request)
    devices, pins = settings.devices, settings.pins
    run = PassManager(name, imported.graph, settings.dump_after)

    # Channels last, and integer arithmetic where the model is quantized.
    with run.only_if(not imported.canonical, "an ONNX model"), within(path):
        run.on_each(remove_dead_code)
        run.on_each(defer_transposes)
        run.on_each(fuse_arithmetic)
        run.on_each(fuse_activations, {t for t in run.graph.tensors if t.name in pins})
        run.on_each(make_signed)
        run.on_each(make_integer, imported.budget.memory.spend)
        run.on_each(simplify_casts)
        run.on_each(fuse_gelu, {t for t in run.graph.tensors if t.name in pins})
        run.on_each(reshape_before_converting)
        run.on_main(label_inputs)
    imported = replace(imported, graph=run.graph, canonical=True)

    # The model as the firmware calls it.
    feedback = bind_state(run.graph, settings.state, path)
    with run.only_if(feedback, "--state"):
        run.on_main(feed_back, feedback)
    frame = bind_frame(run.graph, settings, path)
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
    with run.only_if(frame, "--stream-input"):
        run.on_main(stream_input)
    run.on_main(assign_devices, SolvedConstraints(run.graph, devices))  # for what those two added

    # Each value to where its readers need it.
    run.on_each(choose_scopes, devices)
    run.on_each(insert_scope_copies, devices)
    run.on_main(insert_device_copies, devices, pins)
    copies_inserted = count_scope_copies(run.graph)
    run.on_each(fold_scope_copies, devices, pins.keys())
    run.on_each(mark_shared_weights, devices.host)
    # Always, since it moves floats in their last places, and every build must give the same ones.
    run.on_each(fuse_normalization, devices.host, {t for t in run.graph.tensors if t.name in pins})
    unfolded = run.graph
    boundary = bind_boundary(unfolded, unassigned, settings)
    forms = make_forms(run, boundary, settings)

    run.finish()
    return PreparedModel(
        name=name,
        path=path,
        signature=settings.request.signature,
        imported=imported,
        inputs=inputs,
        outputs=outputs,
        feedback=feedback,
        streamed_input=_streamed(unfolded, frame, inputs.index(frame)) if frame else None,
        assignments=solution.assignments(),
        scope_copies=ScopeCopies(copies_inserted, count_scope_copies(unfolded)),
        boundary=boundary,
        forms=forms,
    )


def _streamed(graph: Graph, frame: Tensor, position: int) -> StreamedPort:
    reading = graph.operators[0]
    assert isinstance(reading.operation, ReadRows)
    return StreamedPort(position, reading.output, interleaved=reading.output is not frame)
