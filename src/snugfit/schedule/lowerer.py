"""Asks the backends for each operator's candidates, and prices them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends import Backend
from snugfit.cores import Core
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate, Launch
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor

WORD = 4  # word loads from an address so aligned take one bus cycle


@dataclass(frozen=True)
class Price:
    """A candidate's `Work` in instructions."""

    once: float  # its setup and finish
    call: float
    row: float
    odd: float
    height: int

    def in_bands(self, band: int) -> float:
        """For all of its rows, in calls of `band` rows and one for any that are left."""
        full, rest = divmod(self.height, band)
        calls, odd_calls = full + (rest > 0), full * (band % 2) + rest % 2
        return self.once + calls * self.call + self.height * self.row + odd_calls * self.odd

    @property
    def whole(self) -> float:
        return self.in_bands(self.height)


def price(candidate: Candidate, core: Core) -> Price:
    def of(launches: tuple[Launch, ...], once: float = 0) -> Price:
        works = [launch.kernel.work for launch in launches]
        return Price(
            once=once,
            call=sum(core.cycles(work.call) for work in works),
            row=sum(core.cycles(work.row) for work in works),
            odd=sum(core.cycles(work.odd) for work in works),
            height=launches[0].height,
        )

    once = sum(of((launch,)).whole for launch in candidate.setup + candidate.finish)
    return of(candidate.launches, once)


class Lowerer(dict[Tensor, Buffer]):
    """Each tensor's buffer and each operator's candidates, made once for all forms of a graph."""

    def __init__(self, backends: Mapping[str, Backend], host: str, core: Core) -> None:
        """Backends go by device name. Operators without a device run on the host, a `core`."""
        super().__init__()
        self._backends = backends
        self._host = host
        self._core = core
        self._candidates: dict[Operator, dict[Candidate, Price]] = {}

    def __missing__(self, tensor: Tensor) -> Buffer:
        data = None if tensor.data is None else tensor.data.tobytes()
        kind = BufferKind.TENSOR if data is None else BufferKind.CONSTANT
        self[tensor] = Buffer(
            tensor.name,
            tensor.size,
            alignment=max(WORD, tensor.dtype.size),
            kind=BufferKind.STATE if tensor.variable else kind,
            data=data,
            initial=_initial_pattern(tensor) if tensor.variable else None,
            scope=tensor.scope,
            tensor=tensor,
        )
        return self[tensor]

    def candidates(self, operator: Operator) -> Mapping[Candidate, Price]:
        if operator not in self._candidates:
            backend = self._backends[operator.device or self._host]
            for tensor in operator.inputs + operator.outputs:
                if tensor.scope != GLOBAL_SCOPE and tensor not in self:
                    self[tensor] = replace(self[tensor], size=backend.stored_size(tensor))
            offered = backend.lower(operator, self)
            self._candidates[operator] = {each: price(each, self._core) for each in offered}
        return self._candidates[operator]


def _initial_pattern(variable: Tensor) -> bytes:
    """Bytes to repeat. A file needs none to declare a huge variable, so that must cost none."""
    values = variable.zero if variable.initial is None else variable.initial
    data = np.asarray(values).astype(variable.dtype.numpy, copy=False).tobytes()
    for unit in (data[:1], data[: variable.dtype.size]):
        if data.count(unit) * len(unit) == len(data):
            return unit
    return data
