"""The shapes of results that no rule works out: of custom operators, and of those without kernels.

A file records a shape for every tensor, but where the exporter did not know it, that is only a
placeholder: no axes for an unknown rank, and usually 1 for an open axis.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from snugfit.errors import InputError, quoted
from snugfit.frontends import limits
from snugfit.frontends.advice import advice_on
from snugfit.frontends.request import Request
from snugfit.frontends.tflite.detection_options import DETECTION, detection_slots
from snugfit.frontends.tflite.reader import Node, Subgraph
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Opaque
from snugfit.ir.tensor import Shape, Tensor

# The first axis of their results is a count of values, even where their inputs have a batch.
_COUNTING = (
    *("WHERE", "UNIQUE", "NON_MAX_SUPPRESSION", "SEGMENT_SUM", "UNSORTED_SEGMENT"),
    *("CUSTOM", "BUILTIN_", "STABLEHLO_"),
)
_MOST_LISTED = 8


def least_shapes(node: Node) -> dict[Tensor, Shape]:
    """For each output, what the node's own options say that it writes. Empty if they do not say.

    The converter gives a detector's outputs the shapes of the stub that it replaces.
    """
    if node.custom_name != DETECTION or len(node.outputs) != 4:
        return {}
    slots = detection_slots(node.source, node.table.payload().tobytes())
    return dict(zip(node.outputs, [(1, slots, 4), (1, slots), (1, slots), (1,)], strict=True))


def require_room(subgraph: Subgraph, node: Node) -> None:
    """TFLite Micro gives a custom operator's outputs the room that the file records."""
    short = any(t.count < math.prod(shape) for t, shape in least_shapes(node).items())
    if short or (node.outputs and all(t in subgraph.unranked for t in node.outputs)):
        raise InputError(
            f"the file does not give the shapes of the outputs of {node.source}, so TFLite Micro "
            "would leave too little room for them; export the model with their shapes"
        )


class UnknownShapes:
    def __init__(self, request: Request, inputs: Iterable[Tensor]) -> None:
        names = request.shapes.keys() - {tensor.name for tensor in inputs}
        self._request = replace(request, shapes={name: request.shapes[name] for name in names})
        self._wanted: dict[Tensor, str] = {}  # each placeholder, with the option that replaces it
        self.guessed: set[Tensor] = set()  # those, and what takes its shape from them
        self.settled: set[Tensor] = set()  # the file's tensors that got their shapes elsewhere

    def outputs(self, subgraph: Subgraph, node: Node) -> list[Tensor]:
        """Each with the shape that the user or the node's options give it, or else the file."""
        least = least_shapes(node)
        return [self._output(subgraph, output, least.get(output)) for output in node.outputs]

    def _output(self, subgraph: Subgraph, output: Tensor, least: Shape | None) -> Tensor:
        shape = self._request.shapes.get(output.name)
        if least:
            shape = least if not output.shape or output.count < math.prod(least) else None
        elif shape and output.shape:
            self._request.bind([(output.name, subgraph.open_shape(output))])
        if shape is None:
            return output
        limits.check_tensor(f"output {quoted(output.name)}", shape, output.dtype)
        self.settled.add(output)
        return replace(output, shape=shape)

    def take_from_file(self, subgraph: Subgraph, filed: Node, node: Node) -> None:
        """Notes the placeholders among the outputs of `node`, which is a use of `filed`."""
        known = least_shapes(filed)
        for recorded, output in zip(filed.outputs, node.outputs, strict=True):
            if recorded in self.settled or recorded in known:
                continue
            if recorded in subgraph.unranked:
                form = "NxN"
            elif not subgraph.is_open(recorded) or self._batched(subgraph, filed, node, recorded):
                continue
            else:
                form = "x".join("N" if n == "-1" else str(n) for n in subgraph.open_shape(recorded))
            self._wanted[output] = f"--shape {f'{output.name}={form}'!r}"
            self.guessed.add(output)

    def follow(
        self, subgraph: Subgraph, filed: Node, results: Sequence[Tensor], made: Sequence[Operator]
    ) -> None:
        """Notes the results that a rule shaped after a placeholder."""
        if any(not self.guessed.isdisjoint(operator.inputs) for operator in made):
            pairs = zip(filed.outputs, results, strict=True)
            self.guessed.update(result for recorded, result in pairs if subgraph.is_open(recorded))

    def options_for(self, outputs: Iterable[Tensor]) -> str:
        """What the user must say for these to have shapes. Empty if they have them."""
        options = dict.fromkeys(self._wanted[each] for each in outputs if each in self._wanted)
        return " ".join([*options][:_MOST_LISTED])

    def require_none(self, graph: Graph) -> None:
        """A placeholder is harmless only in an operator that nothing needs."""
        needed = [*graph.walk(only_live=True)] if self._wanted else []
        if options := self.options_for(t for operator in needed for t in operator.outputs):
            missing = {
                " with ".join(filter(None, (operator.source.type, operator.operation.reason)))
                for operator in needed
                if isinstance(operator.operation, Opaque)
            }
            raise InputError(
                f"there are no kernels for {'; '.join(sorted(missing))}. To plan the model without "
                f"compiling it, give the largest shapes of their outputs with {options}\n"
                + advice_on(missing)
            )

    def _batched(self, subgraph: Subgraph, filed: Node, node: Node, output: Tensor) -> bool:
        """Whether its only open axis is a built-in operator's batch, still as the file has it."""
        pairs = [(x, y) for x, y in zip(filed.inputs, node.inputs, strict=True) if x and y]
        return (
            subgraph.open_axes[output] == (0,)
            and not node.source.type.startswith(_COUNTING)
            and all(x.count == y.count and y not in self.guessed for x, y in pairs)
            and any(0 in subgraph.open_axes[x] and x.shape[0] == output.shape[0] for x, _ in pairs)
        )
