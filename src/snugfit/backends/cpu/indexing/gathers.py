"""Operators that are told at run time which elements to move."""

import math
from dataclasses import replace

import numpy as np

from snugfit.backends.cpu.common.nests import axes_of, pitched
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.backends.cpu.movement.copies import blocks_of, byte_strides, move_cost
from snugfit.ir.buffer import Access, Operand
from snugfit.ir.launch import Kernel, Parameter, Task
from snugfit.ir.operations import Gather, GatherNd, ScatterNd, TakeSlice, UpdateSlice
from snugfit.ir.tensor import DType, Shape, Tensor

_INDEX_TYPES = (DType.INT16, DType.INT32, DType.INT64)
_COORDINATE_COST = 20  # estimated instructions to load and check one


def lower_gather(lowering: Lowering, gather: Gather) -> Task:
    return _gather(lowering, range(gather.axis, gather.axis + 1), gather.batch_axes)


def lower_gather_nd(lowering: Lowering, _: GatherNd) -> Task:
    return _gather(lowering, range(lowering.operator.inputs[1].shape[-1]), batch_axes=0)


def lower_scatter_nd(lowering: Lowering, _: ScatterNd) -> Task:
    values, indices, updates = lowering.operator.inputs
    depth = indices.shape[-1]
    lengths, points = values.shape[:depth], indices.count // depth
    block = updates.size // points
    parameters = {"block": block, "points": points, "grid": _coordinates(indices, lengths)}
    cost = points * (10 + depth * _COORDINATE_COST + move_cost(lowering.family, block))
    fallible = _may_stray(indices, lengths)
    return _overwrite(
        lowering,
        Kernel("snugfit_scatter", "scatter.c", parameters, lambda _: cost, fallible=fallible),
        lowering.operand("indices", indices, Access.READ),
        lowering.operand("updates", updates, Access.READ),
    )


def lower_take_slice(lowering: Lowering, _: TakeSlice) -> Task:
    operator = lowering.operator
    values, corner = operator.inputs
    launch = lowering.launch(
        replace(_box_kernel(lowering, "take_slice", values, operator.output), fallible=True),
        lowering.operand("input", values, Access.READ),
        lowering.operand("corner", corner, Access.READ),
        lowering.operand("output", operator.output, Access.WRITE),
    )
    return Task(operator, (launch,))


def lower_update_slice(lowering: Lowering, _: UpdateSlice) -> Task:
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
    cost = len(places) * _COORDINATE_COST + nest.overhead
    moves = nest.count * move_cost(lowering.family, block)
    return Kernel(f"snugfit_{name}", f"{name}.c", {"box": box}, lambda _: cost + moves)


def _gather(lowering: Lowering, indexed: range, batch_axes: int) -> Task:
    """The `indexed` axes span a grid of blocks, and there is a grid for each index before them."""
    operator = lowering.operator
    (values, indices), output = operator.inputs, operator.output
    lengths = values.shape[indexed.start : indexed.stop]
    grids, cells = math.prod(values.shape[: indexed.start]), math.prod(lengths)
    block = values.size // (grids * cells)
    height = 1 if rows_of(output).size % block else output.height
    abreast = height == values.height and grids % height == 0
    parameters: dict[str, Parameter] = {
        "block": block,
        "cells": cells,
        "points": output.size // (grids * block),
        "row_grids": grids // height if abreast else grids,
        "sharing": math.prod(values.shape[batch_axes : indexed.start]),
        "grid": _coordinates(indices, lengths),
    }
    if not abreast:
        parameters["input"] = pitched(1, 0)
    if height != output.height:
        parameters["output"] = pitched(1, output.size)
    block_cost = 20 + len(lengths) * _COORDINATE_COST + move_cost(lowering.family, block)
    row_cost = 20 + output.size // (height * block) * block_cost
    kernel = Kernel(
        "snugfit_gather",
        "gather.c",
        parameters,
        cost=lambda rows: 20 + rows * row_cost,
        fallible=_may_stray(indices, lengths),
    )
    output_rows = rows_of(output) if height == output.height else None
    launch = lowering.launch(
        kernel,
        lowering.operand("input", values, Access.READ, rows_of(values) if abreast else None),
        lowering.operand("indices", indices, Access.READ),
        lowering.operand("output", output, Access.WRITE, output_rows),
        height=height,
    )
    return Task(operator, (launch,))


def _overwrite(lowering: Lowering, kernel: Kernel, *arguments: Operand) -> Task:
    """Runs a kernel that copies the first input, unless it is in place, and changes a part."""
    operator = lowering.operator
    values = operator.inputs[0]
    copy_cost = move_cost(lowering.family, values.size)
    launch = lowering.launch(
        replace(
            kernel,
            parameters={"size": values.size, **kernel.parameters},
            cost=lambda rows: copy_cost + kernel.cost(rows),
            in_place=("input",),
        ),
        lowering.operand("input", values, Access.READ),
        *arguments,
        lowering.operand("output", operator.output, Access.WRITE),
    )
    return Task(operator, (launch,))


def _coordinates(indices: Tensor, lengths: Shape) -> Parameter:
    if indices.dtype not in _INDEX_TYPES:
        raise UnsupportedError(f"{indices.dtype.value} indices")
    return {"size": indices.dtype.size, "depth": len(lengths), "lengths": lengths or (0,)}


def _may_stray(indices: Tensor, lengths: Shape) -> bool:
    if indices.data is None:
        return True
    points, limits = indices.data.reshape(-1, len(lengths)), np.array(lengths)
    return bool(np.any((points < -limits) | (points >= limits)))
