"""Runs operators on a CPU, with the C kernels in `kernels/`."""

from collections.abc import Callable, Mapping
from typing import Any

from snugfit.backends.backend import Backend
from snugfit.backends.cpu import (
    copies,
    elementwise,
    firmware,
    indexing,
    phases,
    products,
    resampling,
    statistics,
)
from snugfit.backends.cpu.families import CPUS, cpu_named
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.board import Device
from snugfit.ir import operations
from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Kernel, Task
from snugfit.ir.tensor import Tensor

_RULES: dict[type, Callable[[Lowering, Any], Task]] = {
    operations.Convolution: products.lower_convolution,
    operations.FullyConnected: products.lower_fully_connected,
    operations.TransposedConvolution: products.lower_transposed_convolution,
    operations.MatrixProduct: products.lower_matrix_product,
    operations.Recurrent: products.lower_recurrent,
    operations.Svdf: products.lower_svdf,
    operations.Pool: statistics.lower_pool,
    operations.Reduce: statistics.lower_reduce,
    operations.ArgExtreme: statistics.lower_arg_extreme,
    operations.CumulativeSum: statistics.lower_cumulative_sum,
    operations.Softmax: statistics.lower_softmax,
    operations.Normalize: statistics.lower_normalize,
    operations.Elementwise: elementwise.lower_elementwise,
    operations.Convert: elementwise.lower_convert,
    operations.LookUp: elementwise.lower_look_up,
    operations.Cast: elementwise.lower_cast,
    operations.Select: elementwise.lower_select,
    operations.Unary: elementwise.lower_unary,
    operations.Reshape: copies.lower_reshape,
    operations.Transpose: copies.lower_transpose,
    operations.Pad: copies.lower_pad,
    operations.Slice: copies.lower_slice,
    operations.Concatenate: copies.lower_concatenate,
    operations.Broadcast: copies.lower_broadcast,
    operations.MirrorPad: resampling.lower_mirror_pad,
    operations.ResizeNearest: resampling.lower_resize_nearest,
    operations.ResizeLinear: resampling.lower_resize_linear,
    operations.Gather: indexing.lower_gather,
    operations.GatherNd: indexing.lower_gather_nd,
    operations.ScatterNd: indexing.lower_scatter_nd,
    operations.SpaceToBatch: phases.lower_space_to_batch,
    operations.BatchToSpace: phases.lower_batch_to_space,
    operations.TakeSlice: indexing.lower_take_slice,
    operations.UpdateSlice: indexing.lower_update_slice,
    operations.ReadRows: firmware.lower_read_rows,
    operations.Custom: firmware.lower_custom,
    operations.DeviceCopy: firmware.lower_device_copy,
    operations.Assign: copies.lower_assign,
}


class CpuBackend(Backend):
    """Takes every operator: one that has no kernel is still planned here."""

    type = "cpu"

    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> Task:
        return lower(operator, self.device, buffers)


def lower(operator: Operator, device: Device, buffers: Mapping[Tensor, Buffer]) -> Task:
    """Choose kernels for an operator. One that has none gets a stand-in that can be planned."""
    lowering = Lowering(operator, CPUS[cpu_named(device.kind)], device.name, buffers)
    operation = operator.operation
    if isinstance(operation, operations.Opaque):
        return _stand_in(lowering, operation.reason)
    if type(operation) not in _RULES:
        return _stand_in(lowering, "")
    try:
        return _RULES[type(operation)](lowering, operation)
    except UnsupportedError as error:
        return _stand_in(lowering, str(error))


def _stand_in(lowering: Lowering, reason: str) -> Task:
    operator = lowering.operator
    name = f"{operator.source.type} with {reason}" if reason else operator.source.type
    return Task(operator, (lowering.launch(Kernel(name), *lowering.whole_operands()),))
