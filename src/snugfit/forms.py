"""The graphs that the scheduler chooses among: the passes that techniques add, in order."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from snugfit.backends.cpu.elementwise.unary import results_on_bytes, table_of
from snugfit.backends.cpu.movement.converting import converts_while_transposing
from snugfit.cores import core_named
from snugfit.ir.graph import Graph
from snugfit.options import Settings
from snugfit.passes.activations import fuse_activations
from snugfit.passes.conversions import transpose_while_converting
from snugfit.passes.dilation import fold_dilation
from snugfit.passes.flattening import fold_flattening
from snugfit.passes.manager import PassManager
from snugfit.passes.matrices import orient_matrices
from snugfit.passes.padding import fold_padding
from snugfit.passes.pruning.channels import prune_channels
from snugfit.passes.pruning.cropping import crop_to_slices
from snugfit.passes.swap_axes import swap_height_and_width
from snugfit.passes.tables import fold_tables
from snugfit.schedule import Boundary, Technique


@dataclass(frozen=True, eq=False)
class Forms:
    """All have the same ports and results. One that no pass changed is the one it came from."""

    unfolded: Graph
    folded: Graph
    pruned: tuple[Graph, ...]  # cropped and not, since the slices that cropping adds may cost more
    swapped: tuple[Graph, ...]  # one for each of those
    joined: tuple[Graph, ...]  # one for each of all those, which is faster but may need more RAM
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
        if _runs_by_rows(techniques):
            return list(dict.fromkeys(self.pruned + self.swapped + self.joined))
        if Technique.PRUNING in techniques:
            return list(dict.fromkeys(self.pruned))
        return [self.folded if Technique.FOLDING in techniques else self.unfolded]


def make_forms(run: PassManager, boundary: Boundary, settings: Settings) -> Forms:
    devices, techniques = settings.devices, settings.techniques
    keep = {*boundary.pins, *boundary.apart}
    unfolded = run.graph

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

    return Forms(unfolded, folded, (cropped, uncropped), swapped, joined, {})


def _runs_by_rows(techniques: Set[Technique]) -> bool:
    """Whether swapping axes can pay: its reshapes must be views, and rows must count."""
    by_rows = techniques & {Technique.OVERLAP, Technique.STREAMING}
    return Technique.VIEWS in techniques and bool(by_rows)
