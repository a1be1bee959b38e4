"""One model's way from its file to the scheduler: every pass, in order."""

from collections.abc import Set
from dataclasses import dataclass, replace
from pathlib import Path

from snugfit.backends import recognize_compiled
from snugfit.backends.cpu.elementwise.unary import results_on_bytes, table_of
from snugfit.backends.cpu.movement.converting import converts_while_transposing
from snugfit.bindings import bind_boundary, bind_frame, bind_state
from snugfit.cores import core_named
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
from snugfit.frontends import read_model
from snugfit.ir.graph import Graph
from snugfit.ir.operations import ReadRows
from snugfit.ir.tensor import Tensor
from snugfit.options import Settings
from snugfit.passes.activations import fuse_activations
from snugfit.passes.boundary import give_scratch, separate_outputs, stream_input
from snugfit.passes.casts import simplify_casts
from snugfit.passes.conversions import transpose_while_converting
from snugfit.passes.dead_code import remove_dead_code
from snugfit.passes.dilation import fold_dilation
from snugfit.passes.flattening import fold_flattening
from snugfit.passes.fusion import fuse_arithmetic
from snugfit.passes.gelu import fuse_gelu
from snugfit.passes.inputs import label_inputs, reshape_before_converting
from snugfit.passes.integers import make_integer
from snugfit.passes.manager import PassManager
from snugfit.passes.matrices import orient_matrices
from snugfit.passes.normalization import fuse_normalization
from snugfit.passes.padding import fold_padding
from snugfit.passes.pruning.channels import prune_channels
from snugfit.passes.pruning.cropping import crop_to_slices
from snugfit.passes.sharing import mark_shared_weights
from snugfit.passes.signedness import make_signed
from snugfit.passes.state import feed_back
from snugfit.passes.swap_axes import swap_height_and_width
from snugfit.passes.tables import fold_tables
from snugfit.passes.transposes import defer_transposes
from snugfit.planned import Model, StreamedInput
from snugfit.schedule import Boundary, Technique


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedModel(Model):
    boundary: Boundary
    # Forms with the same ports and results. One that no pass changed is the one that it came from.
    unfolded: Graph
    folded: Graph
    pruned: tuple[Graph, ...]  # cropped and not, since the slices that cropping adds may cost more
    swapped: tuple[Graph, ...]  # one for each of those
    joined: tuple[Graph, ...]  # one for each of all those, which is faster but may need more RAM

    def graphs(self, techniques: Set[Technique]) -> list[Graph]:
        """The forms to schedule with the first few of the techniques that it was prepared for."""
        if _runs_by_rows(techniques):
            return list(dict.fromkeys(self.pruned + self.swapped + self.joined))
        if Technique.PRUNING in techniques:
            return list(dict.fromkeys(self.pruned))
        return [self.folded if Technique.FOLDING in techniques else self.unfolded]


def prepare(name: str, path: Path, settings: Settings) -> PreparedModel:
    imported = read_model(path, settings.request)
    devices, pins, techniques = settings.devices, settings.pins, settings.techniques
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
    keep = {*boundary.pins, *boundary.apart}

    # Fewer tensors to store.
    with run.only_if(Technique.FOLDING in techniques, "the technique folding"):
        run.on_each(fold_dilation, devices.host, keep)
        run.on_each(fuse_activations, boundary.pins.keys())
        run.on_each(fold_padding, boundary.pins.keys())
        run.on_each(fold_flattening, boundary.pins.keys())
        run.on_each(fold_tables, devices.host, keep, results_on_bytes)
        run.on_each(orient_matrices, devices.host, keep)
    folded = run.graph

    # Less to compute.
    with run.only_if(Technique.PRUNING in techniques, "the technique pruning"):
        run.on_main(prune_channels, devices.host, keep, core_named(settings.cpu.kind), table_of)
        uncropped = run.graph
        run.on_main(crop_to_slices, devices.host, keep)
    cropped = run.graph

    # A second form, for the scheduler to choose if it is the better.
    with run.only_if(_runs_by_rows(techniques), "the techniques views, and overlap or streaming"):
        run.on_main(swap_height_and_width, devices.host, keep)
    swapped: tuple[Graph, ...] = (run.graph,)
    if uncropped is not cropped:
        swapped += (swap_height_and_width(uncropped, devices.host, keep),)

    # A third, where a transpose stands beside a conversion.
    others = [
        form for form in dict.fromkeys((cropped, uncropped, *swapped)) if form is not run.graph
    ]
    joining = devices.host, keep, converts_while_transposing
    with run.only_if(Technique.FOLDING in techniques, "the technique folding"):
        run.on_main(transpose_while_converting, *joining)
    joined: tuple[Graph, ...] = (run.graph,)
    if Technique.FOLDING in techniques:
        joined += tuple(transpose_while_converting(form, *joining) for form in others)

    run.finish()
    return PreparedModel(
        name=name,
        path=path,
        signature=settings.request.signature,
        imported=imported,
        inputs=inputs,
        outputs=outputs,
        feedback=feedback,
        streamed=_streamed(unfolded, frame, inputs.index(frame)) if frame else None,
        assignments=solution.assignments(),
        scope_copies=ScopeCopies(copies_inserted, count_scope_copies(unfolded)),
        boundary=boundary,
        unfolded=unfolded,
        folded=folded,
        pruned=(cropped, uncropped),
        swapped=swapped,
        joined=joined,
    )


def _runs_by_rows(techniques: Set[Technique]) -> bool:
    """Whether swapping axes can pay: its reshapes must be views, and rows must count."""
    by_rows = techniques & {Technique.OVERLAP, Technique.STREAMING}
    return Technique.VIEWS in techniques and bool(by_rows)


def _streamed(graph: Graph, frame: Tensor, position: int) -> StreamedInput:
    reading = graph.operators[0]
    assert isinstance(reading.operation, ReadRows)
    return StreamedInput(position, reading.output, interleaved=reading.output is not frame)
