"""A stream of steps as the references see it: one whole window for each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from snugfit.ir.tensor import Array, Tensor, with_length
from snugfit.passes.channels_last import channels_to_end
from snugfit.passes.hops.window import time_axis
from snugfit.planned import ChangedPort, Model


@dataclass(frozen=True)
class Feed:
    """Each run gives one of a file's inputs its next `hop` steps along `axis`."""

    axis: int
    hop: int
    channels_last: bool = False  # so the library, and any stream of the user's, has another axis

    def shortened(self, window: Tensor) -> Tensor:
        return replace(window, shape=with_length(window.shape, self.axis, self.hop))

    def change(self, change: ChangedPort) -> ChangedPort:
        """The same for the new steps alone."""
        port = replace(
            change.port,
            shape=with_length(change.port.shape, self._library_axis(change.port), self.hop),
        )
        return replace(change, original=self.shortened(change.original), port=port)

    def cut(self, array: Array, port: Tensor) -> Array:
        """A long stream as whole hops along a new first axis. Any other array stays as it is."""
        axis, shape = self._library_axis(port), port.shape
        stream = array[None] if array.ndim == len(shape) - 1 and axis and shape[0] == 1 else array
        is_stream = stream.ndim == len(shape) and stream.shape == with_length(
            port.shape, axis, stream.shape[axis]
        )
        if not is_stream or not (hops := stream.shape[axis] // self.hop):
            return array
        return np.stack(np.split(stream.take(range(hops * self.hop), axis), hops, axis))

    def windows(self, window: Tensor, hops: Sequence[Array]) -> list[Array]:
        """Before the first, it holds real zeros."""
        zeros = np.full(window.shape, window.zero, window.dtype.numpy)
        length = window.shape[self.axis]
        stream = np.concatenate([zeros, *hops], self.axis)
        starts = range(self.hop, (len(hops) + 1) * self.hop, self.hop)
        return [stream.take(range(start, start + length), self.axis) for start in starts]

    def _library_axis(self, port: Tensor) -> int:
        return (
            channels_to_end(len(port.shape)).index(self.axis) if self.channels_last else self.axis
        )


def feeds_of(model: Model) -> dict[str, Feed]:
    """By the input's name."""
    feeds = {}
    # A chain's first model may frame the samples itself. Each run then takes a whole new window.
    for port in model.inputs if model.histories and not model.hopping_ports else ():
        if port not in model.changed_ports and (axis := time_axis(port)) is not None:
            feeds[port.name] = Feed(axis, port.shape[axis])
    for port, hopping in model.hopping_ports.items():
        turned = (change := model.changed_ports.get(port)) is not None and change.channels_last
        axis = channels_to_end(len(port.shape))[hopping.axis] if turned else hopping.axis
        feeds[port.name] = Feed(axis, port.shape[hopping.axis], turned)
    return feeds


def runs_to_fill(model: Model) -> int:
    """For a step to pass through all of its windows, one after another."""
    ports = (x.window.count // port.count for port, x in model.hopping_ports.items())
    joints = ([x.input.count // x.output.count for x in file.joints] for file in model.files)
    return max(ports, default=0) + sum(max(each, default=0) for each in joints)
