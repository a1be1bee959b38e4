"""Finds operators that together compute a function of each element of one tensor."""

from collections.abc import Callable, Iterator, Set
from dataclasses import replace
from typing import NamedTuple

from snugfit.ir import operations as op
from snugfit.ir.folding import fold
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Array, Tensor
from snugfit.ir.virtual_device import Signature

# An operator's results for some values of its inputs, or None if it cannot tell.
Evaluate = Callable[[Operator, list[Array]], Array | None]

_POINTWISE = op.Unary | op.Elementwise | op.Select | op.Convert | op.Cast | op.LookUp
_LONGEST = 32


class Chain(NamedTuple):
    """The operators read only the source, single constants and each other's results. Nothing else
    reads any result but the last, so the chain may fork and join, as x * logistic(x) does."""

    source: Tensor
    operators: tuple[Operator, ...]

    @property
    def output(self) -> Tensor:
        return self.operators[-1].output

    def results(self, samples: Array, evaluate: Evaluate) -> Array | None:
        """For a vector of the source's values."""
        values = {self.source: samples}
        for operator in self.operators:
            inputs = [values[x] if x.data is None else x.data.reshape(1) for x in operator.inputs]
            if (result := evaluate(operator, inputs)) is None:
                return None
            values[operator.output] = result
        return values[self.output]

    def as_one(self, operation: op.Operation) -> Operator:
        first, last = self.operators[0], self.operators[-1]
        wanted = first.annotations.inputs[first.inputs.index(self.source)]
        signature = last.signature and Signature((wanted,), last.signature.outputs)
        return Operator(
            operation, (self.source,), last.outputs, last.source, last.device, signature
        )


def fold_samples(operator: Operator, inputs: list[Array]) -> Array | None:
    """An `Evaluate` for all that can be folded."""
    pairs = zip(operator.inputs, inputs, strict=True)
    constants = [replace(tensor, shape=values.shape, data=values) for tensor, values in pairs]
    shape = max(values.shape for values in inputs)
    return fold(operator.operation, constants, replace(operator.output, shape=shape))


def collapse_chains(
    collapse: Callable[[Chain], Operator | None], graph: Graph, keep: Set[Tensor]
) -> tuple[Operator, ...]:
    """The graph's operators, with one from `collapse` for each longest chain that it takes."""
    needed, operators = {*keep, *graph.outputs}, list(graph.operators)
    positions = {operator: position for position, operator in enumerate(operators)}
    gone: set[Operator] = set()

    def chains(last: Operator) -> Iterator[Chain]:
        """That end there, from the shortest."""
        members, sources = [last], _variables(last)
        while len(members) <= _LONGEST:
            if len(sources) == 1:
                yield Chain(next(iter(sources)), tuple(reversed(members)))
            # Every reader of the latest source comes after all the other sources.
            producers = (graph.producers[x] for x in sources if x in graph.producers)
            latest = max(producers, key=positions.__getitem__, default=None)
            if latest is None or not _is_pointwise(latest) or latest.device != last.device:
                return
            if latest.output in needed or not set(graph.consumers[latest.output]) <= set(members):
                return
            members.append(latest)
            sources = sources - {latest.output} | _variables(latest)

    for last in reversed(graph.operators):
        if last not in gone and _is_pointwise(last):
            for chain in reversed(list(chains(last))):
                if replacement := collapse(chain):
                    gone.update(chain.operators)
                    operators[positions[last]] = replacement
                    break
    return tuple(each for each in operators if each not in gone)


def _variables(operator: Operator) -> set[Tensor]:
    return {tensor for tensor in operator.inputs if tensor.data is None}


def _is_pointwise(operator: Operator) -> bool:
    if not isinstance(operator.operation, _POINTWISE) or operator.has_effects:
        return False
    output = operator.output
    tensors = (*operator.inputs, output)
    if any(x.variable or (x.quantization and x.quantization.per_channel) for x in tensors):
        return False
    alike = (x.shape == output.shape if x.data is None else x.count == 1 for x in operator.inputs)
    return all(alike) and bool(_variables(operator))
