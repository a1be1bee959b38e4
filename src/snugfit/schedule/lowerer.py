"""Asks the backends for each operator's candidates, and prices them."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.backends import Backend
from snugfit.costs import CostModel, Price
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate
from snugfit.ir.tensor import GLOBAL_SCOPE, Tensor
from snugfit.schedule.memories import LikelyMemories

WORD = 4  # word loads from an address so aligned take one bus cycle


class Lowerer(dict[Tensor, Buffer]):
    """Each tensor's buffer and each operator's candidates, made once for all forms of a graph."""

    def __init__(
        self,
        backends: Mapping[str, Backend],
        costs: CostModel,
        memories: LikelyMemories | None = None,
    ) -> None:
        """Backends go by device name. Operators without a device run on the host."""
        super().__init__()
        self.costs = costs
        self._backends = backends
        self._memories = memories or LikelyMemories(costs, (), {})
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
            backend = self._backends[operator.device or self.costs.host.name]
            for tensor in operator.inputs + operator.outputs:
                if tensor.scope != GLOBAL_SCOPE and tensor not in self:
                    self[tensor] = replace(self[tensor], size=backend.stored_size(tensor))
            offered = list(backend.lower(operator, self))
            if (slow := self._memories.of_constants(operator)).read:
                pools = self._memories.faster_than(slow)
                usual = [each for each in offered if not each.spares_ram]
                offered += (
                    x for c in usual for x in backend.sparing_variants(c, slow.cache, pools)
                )
            self._candidates[operator] = {each: self._price(each, operator) for each in offered}
        return self._candidates[operator]

    def least_cycles(self, operator: Operator) -> float:
        """With its fastest candidate, on whole tensors."""
        return min(price.whole for price in self.candidates(operator).values())

    def _price(self, candidate: Candidate, operator: Operator) -> Price:
        price = partial(self.costs.price, memory=self._memories.of(operator))
        once = sum(price(launch).whole for launch in candidate.setup + candidate.finish)
        return sum(map(price, candidate.launches), Price(candidate.height, once))


def _initial_pattern(variable: Tensor) -> bytes:
    """Bytes to repeat. A file needs none to declare a huge variable, so that must cost none."""
    values = variable.zero if variable.initial is None else variable.initial
    data = np.asarray(values).astype(variable.dtype.numpy, copy=False).tobytes()
    for unit in (data[:1], data[: variable.dtype.size]):
        if data.count(unit) * len(unit) == len(data):
            return unit
    return data
