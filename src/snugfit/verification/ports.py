"""The firmware's share of a model whose inputs and outputs differ from the file's.

References always run the file as it is. So the library's inputs are made from the file's, and its
outputs are restated as the file's, as firmware would do it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from snugfit.ir.conversions import conversion
from snugfit.ir.operations import Convert
from snugfit.ir.tensor import Array, Tensor
from snugfit.passes.channels_last import channels_to_end, channels_to_front
from snugfit.passes.quantized_ports import quantizers_of
from snugfit.planned import ChangedPort, Model
from snugfit.verification.layers import Key, key_of


def library_inputs(model: Model, arrays: Sequence[Array]) -> list[Array]:
    """What to give the library for these inputs of the file."""
    given = []
    for port, values in zip(model.inputs, arrays, strict=True):
        change = model.changed_ports.get(port)
        if change and change.quantized:
            convert = quantizers_of(model.graph, change.original)[0].operation
            assert isinstance(convert, Convert)
            values = _converted(values, convert, change.original, port)
        if change and change.channels_last:
            values = values.transpose(channels_to_end(values.ndim))
        if hopping := model.hopping_ports.get(port):
            values = _newest(values, hopping.axis, port)
        given.append(values)
    if (streamed := model.streamed_input) and streamed.interleaved:
        given[streamed.position] = given[streamed.position].swapaxes(1, 2)
    return given


def _newest(window: Array, axis: int, port: Tensor) -> Array:
    """A hop may be longer than the window, which then skips its first steps. Any value will do."""
    return window.take(np.arange(-port.shape[axis], 0), axis, mode="wrap")


def in_file_form(change: ChangedPort, values: Array) -> Array:
    """Of a port's values, in its own shape."""
    if change.channels_last:
        values = values.transpose(channels_to_front(values.ndim))
    if change.quantized:
        values = _converted(values, Convert(), change.port, change.original)
    return values


class Outputs:
    """Restates those of the library that differ from the file's."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._ports = {key_of(port): port for port in model.outputs if port in model.changed_ports}
        self._interleaved: Key | None = None
        if (streamed := model.streamed_output) and streamed.interleaved:
            self._interleaved = key_of(streamed.frame)
            self._ports[self._interleaved] = model.outputs[streamed.position]

    def __contains__(self, tensor: Tensor) -> bool:
        return key_of(tensor) in self._ports

    def restated(self, run: Mapping[Tensor, Array]) -> dict[Tensor, Array]:
        """The run's flat, masked values, with the file's outputs in place of the library's."""
        return dict(self._restated(*each) if each[0] in self else each for each in run.items())

    def _restated(self, tensor: Tensor, flat: Array) -> tuple[Tensor, Array]:
        port = self._ports[key_of(tensor)]
        shape = tensor.excerpt.whole if tensor.excerpt else tensor.shape
        values, unseen = np.asarray(flat).reshape(shape), np.ma.getmaskarray(flat).reshape(shape)
        if key_of(tensor) == self._interleaved:
            values, unseen = values.swapaxes(1, 2), unseen.swapaxes(1, 2)
        if change := self._model.changed_ports.get(port):
            port, values = change.original, in_file_form(change, values)
            if change.channels_last:
                unseen = unseen.transpose(channels_to_front(unseen.ndim))
        # A tensor of its own, since a plan may hold an output more than once.
        return replace(port), np.ma.masked_array(values.ravel(), unseen.ravel())


def _converted(values: Array, convert: Convert, source: Tensor, result: Tensor) -> Array:
    pointwise = conversion(convert, replace(source, data=values), result)
    assert pointwise, "the unoptimized build has a kernel for it"
    function, arguments = pointwise
    with np.errstate(all="ignore"):
        return np.asarray(function(*arguments)).reshape(values.shape)
