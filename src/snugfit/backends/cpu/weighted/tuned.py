"""Convolutions, and fully connected layers as convolutions with a filter of one tap."""

from dataclasses import replace

from snugfit.backends.cpu.families import Family
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import dsp, helium, packing, portable
from snugfit.backends.cpu.weighted.layer import (
    Layer,
    Rescale,
    convolution_layer,
    fully_connected_layer,
)
from snugfit.backends.cpu.weighted.method import Method
from snugfit.ir.buffer import Access, Reach, Rows
from snugfit.ir.launch import Task
from snugfit.ir.operations import Convolution, FullyConnected

__all__ = ["lower_convolution", "lower_fully_connected"]

_VECTOR_FAMILIES = {Family.DSP: dsp.choose, Family.HELIUM: helium.choose}


def lower_convolution(lowering: Lowering, operation: Convolution) -> Task:
    return _lower(lowering, convolution_layer(lowering.operator, operation))


def lower_fully_connected(lowering: Lowering, operation: FullyConnected) -> Task:
    return _lower(lowering, fully_connected_layer(lowering.operator, operation))


def _cheapest(family: Family, layer: Layer) -> Method:
    """A depthwise layer too narrow for a block of channels may do better as a full convolution."""
    forms = [layer]
    # The limit on taps bounds the scratch. In floats, a weight of zero would make infinity NaN.
    narrow = packing.is_depthwise(layer, 2) and not packing.is_depthwise(layer, portable.BLOCK)
    if narrow and isinstance(layer.finish, Rescale):
        forms.append(layer.as_one_group())
    methods = (_choose(family, form) for form in forms)
    return min(methods, key=lambda method: method.kernel.cost(layer.vertical.outputs))


def _choose(family: Family, layer: Layer) -> Method:
    """The family's own kernel for the layer, if it has one."""
    method = None
    if family in _VECTOR_FAMILIES and isinstance(layer.finish, Rescale):
        method = _VECTOR_FAMILIES[family](layer, layer.finish)
    return method or portable.choose(layer, family)


def _lower(lowering: Lowering, layer: Layer) -> Task:
    operator, vertical = lowering.operator, layer.vertical
    method = _cheapest(lowering.family, layer)

    # Roughly, kernels read their tables once a pixel, and its window once for four channels.
    pixels = vertical.outputs * layer.horizontal.outputs
    rereads = -(-layer.filters // 4)
    input_passes = pixels * layer.taps / (vertical.inputs * layer.horizontal.inputs)
    working = [
        replace(lowering.constant(name, table), passes=pixels)
        for name, table in method.tables.items()
    ]
    if method.scratch:
        patches = lowering.scratch("patches", method.scratch)
        working.append(replace(patches, passes=pixels * (1 + rereads) / 2))
    else:
        input_passes *= rereads

    source, result = operator.inputs[0], operator.output
    source_size, result_size = source.size // layer.images, result.size // layer.images
    reach = Reach(vertical.stride, -vertical.pad, vertical.extent)
    source_rows = Rows(vertical.inputs, source_size // vertical.inputs, reach)
    result_rows = Rows(vertical.outputs, result_size // vertical.outputs)
    reads = lowering.operand("input", source, Access.READ, source_rows)
    writes = lowering.operand("output", result, Access.WRITE, result_rows)
    launches = tuple(
        lowering.launch(
            method.kernel,
            replace(reads, offset=image * source_size, passes=input_passes),
            *working,
            replace(writes, offset=image * result_size),
            height=vertical.outputs,
        )
        for image in range(layer.images)
    )
    return Task(operator, launches)
