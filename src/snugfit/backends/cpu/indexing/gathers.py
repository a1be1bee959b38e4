"""Gathers, scatters, and slices whose corner is a tensor."""

import math
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.moves import count_move, count_nest
from snugfit.backends.cpu.common.nests import axes_of
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, pitched, rows_of
from snugfit.backends.cpu.movement.copies import blocks_of, byte_strides
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Candidate, Kernel, Parameter, Work
from snugfit.ir.operations import (
    Gather,
    GatherElements,
    GatherNd,
    ScatterNd,
    TakeSlice,
    UpdateSlice,
)
from snugfit.ir.tensor import DType, Shape, Tensor

_INDEX_TYPES = (DType.INT16, DType.INT32, DType.INT64)
_COORDINATE = 16 * MIXED  # to load and check one


def lower_gather(lowering: Lowering, gather: Gather) -> list[Candidate]:
    return _gather(lowering, range(gather.axis, gather.axis + 1), gather.batch_axes)


def lower_gather_nd(lowering: Lowering, _: GatherNd) -> list[Candidate]:
    return _gather(lowering, range(lowering.operator.inputs[1].shape[-1]), batch_axes=0)


def lower_gather_elements(lowering: Lowering, gather: GatherElements) -> list[Candidate]:
    (values, indices), axis = lowering.operator.inputs, gather.axis
    step, size, lengths = (
        math.prod(values.shape[axis + 1 :]),
        values.dtype.size,
        values.shape[axis:],
    )
    if step == 1:
        return lower_gather(lowering, Gather(axis, batch_axes=axis))
    parameters = {
        "size": size,
        "groups": math.prod(values.shape[:axis]),
        "step": step,
        "points": indices.shape[axis],
        "line": _coordinates(indices, lengths[:1]),
    }
    work = Work(30 * MIXED + indices.count * (_COORDINATE + count_move(lowering.core, size)))
    picking = kernel("gather_elements", parameters, work, fallible=_may_stray(indices, lengths[:1]))
    return lowering.run(picking, *lowering.whole_operands())


def lower_scatter_nd(lowering: Lowering, _: ScatterNd) -> list[Candidate]:
    values, indices, updates = lowering.operator.inputs
    depth = indices.shape[-1]
    lengths, points = values.shape[:depth], indices.count // depth
    block = updates.size // points
    parameters = {"block": block, "points": points, "grid": _coordinates(indices, lengths)}
    work = Work(points * (10 * MIXED + depth * _COORDINATE + count_move(lowering.core, block)))
    return _overwrite(
        lowering,
        kernel("scatter", parameters, work, fallible=_may_stray(indices, lengths)),
        lowering.operand("indices", indices, Access.READ),
        lowering.operand("updates", updates, Access.READ),
    )


def lower_take_slice(lowering: Lowering, _: TakeSlice) -> list[Candidate]:
    values, corner = lowering.operator.inputs
    return lowering.run(
        replace(_box_kernel(lowering, "take_slice", values, lowering.output), fallible=True),
        lowering.operand("input", values, Access.READ),
        lowering.operand("corner", corner, Access.READ),
        lowering.operand("output", lowering.output, Access.WRITE),
    )


def lower_update_slice(lowering: Lowering, _: UpdateSlice) -> list[Candidate]:
    values, update, corner = lowering.operator.inputs
    return _overwrite(
        lowering,
        _box_kernel(lowering, "update_slice", update, values),
        lowering.operand("update", update, Access.READ),
        lowering.operand("corner", corner, Access.READ),
    )


def _box_kernel(lowering: Lowering, name: str, source: Tensor, target: Tensor) -> Kernel:
    """Copies between all of the smaller tensor and a box of the larger."""
    part, whole = sorted((source, target), key=lambda tensor: tensor.count)
    places = tuple(outer - inner + 1 for outer, inner in zip(whole.shape, part.shape, strict=True))
    axes = axes_of(part.shape, byte_strides(source), byte_strides(target))
    block, nest = blocks_of(axes, part.dtype.size)
    box = {
        "block": block,
        "corners": _coordinates(lowering.operator.inputs[-1], places),
        "pitches": byte_strides(whole) or (0,),
        "nest": nest.table(),
    }
    work = Work(len(places) * _COORDINATE + count_nest(lowering.core, nest, block))
    return kernel(name, {"box": box}, work)


def _gather(lowering: Lowering, indexed: range, batch_axes: int) -> list[Candidate]:
    """The `indexed` axes span a grid of blocks, and there is a grid for each index before them."""
    (values, indices), output = lowering.operator.inputs, lowering.output
    lengths = values.shape[indexed.start : indexed.stop]
    grids, cells = math.prod(values.shape[: indexed.start]), math.prod(lengths)
    block = values.size // (grids * cells)
    height = 1 if rows_of(output).size % block else output.height
    abreast = height == values.height and grids % height == 0
    parameters: dict[str, Parameter] = {
        "block": block,
        "cells": cells,
        "points": output.size // (grids * block),
        "row_points": output.size // (height * block),
        "row_grids": grids // height if abreast else grids,
        "sharing": math.prod(values.shape[batch_axes : indexed.start]),
        "grid": _coordinates(indices, lengths),
    }
    if not abreast:
        parameters["input"] = pitched(1, 0)
    if height != output.height:
        parameters["output"] = pitched(1, output.size)
    locating = 12 * MIXED if len(lengths) == 1 else 10 * MIXED + len(lengths) * _COORDINATE
    row = output.size // (height * block) * (locating + count_move(lowering.core, block))
    row += grids / height * (2 * DIVIDE + 45 * MIXED)
    finding = 2 * DIVIDE + 22 * MIXED  # a row of each operand
    work = Work(25 * MIXED, finding + row) if abreast else Work(25 * MIXED + finding, row)
    function = kernel("gather", parameters, work, fallible=_may_stray(indices, lengths))
    output_rows = rows_of(output) if height == output.height else None
    source = lowering.operand("input", values, Access.READ, rows_of(values) if abreast else None)
    return lowering.run(
        function,
        replace(source, passes=output.size / values.size),
        lowering.operand("indices", indices, Access.READ),
        lowering.operand("output", output, Access.WRITE, output_rows),
        height=height,
    )


def _overwrite(lowering: Lowering, update: Kernel, *arguments: Operand) -> list[Candidate]:
    """Runs a kernel that copies the first input, unless it is in place, and changes a part."""
    values = lowering.input
    copy = Work(count_move(lowering.core, values.size))
    return lowering.run(
        replace(
            update,
            parameters={"size": values.size, **update.parameters},
            work=copy + update.work,
            in_place=("input",),
        ),
        lowering.operand("input", values, Access.READ),
        *arguments,
        lowering.operand("output", lowering.output, Access.WRITE),
    )


def _coordinates(indices: Tensor, lengths: Shape) -> Parameter:
    if indices.dtype not in _INDEX_TYPES:
        raise UnsupportedError(f"{indices.dtype.value} indices")
    return {"size": indices.dtype.size, "depth": len(lengths), "lengths": lengths or (0,)}


def _may_stray(indices: Tensor, lengths: Shape) -> bool:
    if indices.data is None:
        return True
    points, limits = indices.data.reshape(-1, len(lengths)), np.array(lengths)
    return bool(np.any((points < -limits) | (points >= limits)))
