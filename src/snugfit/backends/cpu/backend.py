"""Runs operators on a CPU."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from snugfit.backends.backend import Backend
from snugfit.backends.cpu import staging
from snugfit.backends.cpu.elementwise import arithmetic, conversions, unary
from snugfit.backends.cpu.fences import fenced_calls
from snugfit.backends.cpu.firmware import calls
from snugfit.backends.cpu.fourier import framing, parts, transforms
from snugfit.backends.cpu.history import rings, sliding, totals
from snugfit.backends.cpu.indexing import gathers
from snugfit.backends.cpu.kernels import source_of
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.movement import converting, copies, phases
from snugfit.backends.cpu.normalization import norms, softmax
from snugfit.backends.cpu.ranking import detection, ranks
from snugfit.backends.cpu.recurrent import cells, svdf
from snugfit.backends.cpu.reduction import pools, reduce, scans
from snugfit.backends.cpu.resampling import resizes
from snugfit.backends.cpu.signal import fixed_fourier, frames, spectra
from snugfit.backends.cpu.weighted import providers
from snugfit.cores import core_named
from snugfit.ir import operations
from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate, Kernel
from snugfit.ir.tensor import Tensor

_RULES: dict[type, Callable[[Lowering, Any], list[Candidate]]] = {
    operations.Convolution: providers.lower_weighted,
    operations.FullyConnected: providers.lower_weighted,
    operations.TransposedConvolution: providers.lower_weighted,
    operations.MatrixProduct: providers.lower_weighted,
    operations.Recurrent: cells.lower_recurrent,
    operations.Svdf: svdf.lower_svdf,
    operations.Frames: framing.lower_frames,
    operations.Fourier: transforms.lower_fourier,
    operations.ComplexPart: parts.lower_complex_part,
    operations.Pooling: pools.lower_pool,
    operations.Reduce: reduce.lower_reduce,
    operations.ArgExtreme: scans.lower_arg_extreme,
    operations.Rank: ranks.lower_rank,
    operations.DetectBoxes: detection.lower_detect_boxes,
    operations.CumulativeSum: scans.lower_cumulative_sum,
    operations.Softmax: softmax.lower_softmax,
    operations.Normalize: norms.lower_normalize,
    operations.Standardize: norms.lower_standardize,
    operations.Elementwise: arithmetic.lower_elementwise,
    operations.Convert: conversions.lower_convert,
    operations.LookUp: conversions.lower_look_up,
    operations.Cast: conversions.lower_cast,
    operations.Select: arithmetic.lower_select,
    operations.Unary: unary.lower_unary,
    operations.Reshape: copies.lower_reshape,
    operations.Transpose: copies.lower_transpose,
    operations.TransposingConvert: converting.lower_transposing_convert,
    operations.Pad: copies.lower_pad,
    operations.Slice: copies.lower_slice,
    operations.Concatenate: copies.lower_concatenate,
    operations.PutTile: copies.lower_put_tile,
    operations.Broadcast: copies.lower_broadcast,
    operations.MirrorPad: resizes.lower_mirror_pad,
    operations.ResizeNearest: resizes.lower_resize_nearest,
    operations.ResizeLinear: resizes.lower_resize_linear,
    operations.Gather: gathers.lower_gather,
    operations.GatherElements: gathers.lower_gather_elements,
    operations.GatherNd: gathers.lower_gather_nd,
    operations.ScatterNd: gathers.lower_scatter_nd,
    operations.SpaceToBatch: phases.lower_space_to_batch,
    operations.BatchToSpace: phases.lower_batch_to_space,
    operations.TakeSlice: gathers.lower_take_slice,
    operations.UpdateSlice: gathers.lower_update_slice,
    operations.Framing: frames.lower_framing,
    operations.OverlapAdd: frames.lower_overlap_add,
    operations.Windowing: frames.lower_windowing,
    operations.AutoScale: frames.lower_auto_scale,
    operations.FixedFourier: fixed_fourier.lower_fixed_fourier,
    operations.Energy: spectra.lower_energy,
    operations.FilterBank: spectra.lower_filter_bank,
    operations.RoundedRoot: spectra.lower_rounded_root,
    operations.SpectralSubtraction: spectra.lower_spectral_subtraction,
    operations.GainControl: spectra.lower_gain_control,
    operations.FixedLogarithm: spectra.lower_fixed_logarithm,
    operations.Remember: rings.lower_remember,
    operations.Flood: rings.lower_remember,
    operations.Recall: rings.lower_recall,
    operations.Advance: rings.lower_advance,
    operations.SlideOverHistory: lambda each, slide: sliding.lower_slide(each, slide, lower),
    operations.Total: totals.lower_total,
    operations.Conclude: totals.lower_conclude,
    operations.ReadRows: calls.lower_read_rows,
    operations.WriteRows: calls.lower_write_rows,
    operations.Halt: calls.lower_halt,
    operations.Custom: calls.lower_custom,
    operations.DeviceCopy: calls.lower_device_copy,
    operations.Assign: copies.lower_assign,
}


class CpuBackend(Backend):
    """Takes every operator: one that has no kernel is still planned here."""

    type = "cpu"

    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> list[Candidate]:
        return lower(Lowering(operator, core_named(self.device.kind), self.device.name, buffers))

    def sparing_variants(
        self, candidate: Candidate, cache: int, pools: tuple[str, ...]
    ) -> Iterable[Candidate]:
        return staging.sparing_variants(candidate, cache, pools)

    def definitions(self, kernels: Iterable[Kernel]) -> str:
        kernels = list(kernels)
        return source_of(kernels) + fenced_calls(kernels)


def lower(lowering: Lowering) -> list[Candidate]:
    """An operator that has no kernel gets a stand-in, whose name says why."""
    operation, name = lowering.operator.operation, lowering.operator.source.type
    reason = operation.reason if isinstance(operation, operations.Opaque) else ""
    empty = not all(tensor.count for tensor in lowering.operator.outputs)
    if empty and not isinstance(operation, operations.External):
        reason = "empty tensors"
    elif rule := _RULES.get(type(operation)):
        try:
            return rule(lowering, operation)
        except UnsupportedError as error:
            reason = str(error)
    stand_in = Kernel(f"{name} with {reason}" if reason else name)
    return lowering.run(stand_in, *lowering.whole_operands())
