"""The graphs that the scheduler chooses among: the passes that techniques add, in order."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from snugfit.backends.cpu.elementwise.unary import results_on_bytes, table_of
from snugfit.backends.cpu.movement.converting import converts_while_transposing
from snugfit.cores import core_named
from snugfit.ir.graph import Graph
from snugfit.ir.tensor import Tensor
from snugfit.options import Settings
from snugfit.passes.activations import fuse_activations
from snugfit.passes.concatenations import flatten_concatenations
from snugfit.passes.conversions import transpose_while_converting
from snugfit.passes.dilation import fold_dilation
from snugfit.passes.flattening import fold_flattening
from snugfit.passes.framing import fold_framing
from snugfit.passes.hoisting import hoist_distant_readers, hoist_reductions
from snugfit.passes.manager import PassManager
from snugfit.passes.matrices import orient_matrices
from snugfit.passes.padding import fold_padding, recognize_padding
from snugfit.passes.pruning.channels import prune_channels
from snugfit.passes.pruning.cropping import crop_to_slices
from snugfit.passes.recompute import choose_drops, recompute
from snugfit.passes.swap_axes import swap_height_and_width, sweep_along_width
from snugfit.passes.tables import fold_tables
from snugfit.schedule import Boundary, Lowerer, Technique


@dataclass(frozen=True, eq=False)
class Forms:
    """All have the same ports and results. One that no pass changed is the one it came from."""

    unfolded: Graph
    folded: Graph
    pruned: tuple[Graph, ...]  # cropped and not, since the slices that cropping adds may cost more
    by_rows: tuple[Graph, ...]  # that may overlap or stream better
    recomputing: Mapping[Graph, Graph]  # each with the form whose operators it repeats

    @property
    def idle(self) -> set[Technique]:
        """The techniques that work only by adding forms, and have added none."""
        added = {
            Technique.PRUNING: set(self.pruned) - {self.folded},
            Technique.RECOMPUTE: set(self.recomputing),
        }
        return {technique for technique, forms in added.items() if not forms}

    def without_repeats(self, form: Graph) -> Graph:
        return self.recomputing.get(form, form)

    def graphs(self, techniques: Set[Technique]) -> list[Graph]:
        """The forms to schedule with the first few of the techniques that it was prepared for."""
        forms = [self.folded if Technique.FOLDING in techniques else self.unfolded]
        if Technique.PRUNING in techniques:
            forms = list(self.pruned)
        if _runs_by_rows(techniques):
            forms += self.by_rows
        if _recomputes(techniques):
            forms += self.recomputing
        return list(dict.fromkeys(forms))


def make_forms(run: PassManager, boundary: Boundary, settings: Settings) -> Forms:
    host, techniques = settings.devices.host, settings.techniques
    core = core_named(settings.cpu.kind)
    keep = {*boundary.pins, *boundary.apart}
    unfolded = run.graph

    # Fewer tensors to store.
    fold(run, boundary.pins.keys(), keep, settings)
    folded = run.graph

    # Less to compute.
    prune(run, keep, settings)
    uncropped = run.graph
    with run.only_if(Technique.PRUNING in techniques, "the technique pruning"):
        run.on_main(crop_to_slices, host, keep)
    cropped = run.graph
    pruned = _distinct(cropped, uncropped)

    # From here on, a pass adds forms beside those that it starts from. Each form takes the
    # scheduler time, so a pass changes nothing unless its own estimate says that it may pay.
    resident = {*boundary.borrowed, *boundary.preserved}
    with run.only_if(_runs_by_rows(techniques), "the techniques views, and overlap or streaming"):
        swapped = [run.on_form(x, swap_height_and_width, host, keep) for x in pruned]
        flat = run.on_form(swapped[0], flatten_concatenations, host, keep)
        with run.only_if(Technique.ORDER in techniques, "the technique order"):
            hoisted = run.on_form(flat, hoist_distant_readers, host, keep, resident)
        vectors = bool(core.vector_bytes)
        turned = run.on_form(hoisted, sweep_along_width, host, keep, resident, has_vectors=vectors)

    # Faster where a transpose stands beside a conversion, but they may need more RAM.
    with run.only_if(Technique.FOLDING in techniques, "the technique folding"):
        joining = host, keep, converts_while_transposing
        plain = _distinct(*pruned, *swapped)
        joined = [run.on_form(x, transpose_while_converting, *joining) for x in plain]

    # Slower, with less to hold while rows wait.
    recomputes = _recomputes(techniques)
    with run.only_if(recomputes, "the techniques streaming and recompute"):
        cycles_of = Lowerer(settings.backends, settings.costs).least_cycles
        ordered = run.on_form(turned, hoist_reductions, host, keep)
        ways = choose_drops(ordered, host, keep, resident, cycles_of) if recomputes else []
        repeating = [run.on_form(ordered, recompute, way) for way in ways or [{}]]

    by_rows = _distinct(*swapped, *joined, hoisted, turned)
    recomputing = {form: turned for form in repeating if form is not ordered}
    return Forms(unfolded, folded, pruned, by_rows, recomputing)


def fold(run: PassManager, pinned: Set[Tensor], keep: Set[Tensor], settings: Settings) -> None:
    host = settings.devices.host
    with run.only_if(Technique.FOLDING in settings.techniques, "the technique folding"):
        run.on_each(fold_dilation, host, keep)
        run.on_each(fold_framing, host, keep)
        run.on_each(fuse_activations, pinned)
        run.on_each(recognize_padding, host)
        run.on_each(fold_padding, pinned)
        run.on_each(fold_flattening, pinned)
        run.on_each(fold_tables, host, keep, results_on_bytes)
        run.on_each(orient_matrices, host, keep)


def prune(run: PassManager, keep: Set[Tensor], settings: Settings) -> None:
    core = core_named(settings.cpu.kind)
    with run.only_if(Technique.PRUNING in settings.techniques, "the technique pruning"):
        run.on_main(prune_channels, settings.devices.host, keep, core, table_of)


def _distinct(*forms: Graph) -> tuple[Graph, ...]:
    return tuple(dict.fromkeys(forms))


def _runs_by_rows(techniques: Set[Technique]) -> bool:
    """Whether swapping axes can pay: its reshapes must be views, and rows must count."""
    by_rows = techniques & {Technique.OVERLAP, Technique.STREAMING}
    return Technique.VIEWS in techniques and bool(by_rows)


def _recomputes(techniques: Set[Technique]) -> bool:
    """Only a stream spares a repeated tensor from being whole."""
    return techniques >= {Technique.STREAMING, Technique.RECOMPUTE}
