"""Checks the invariants that every pass may assume, and must keep.

The tests run it after each pass. A failure is a fault of the compiler, and never of a model.
"""

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import If
from snugfit.ir.tensor import Tensor


class InvalidGraphError(AssertionError):
    pass


def verify_graph(graph: Graph, after: str) -> None:
    """`after` names the pass that made the graph."""
    try:
        _verify(graph, set())
    except ValueError as error:
        raise InvalidGraphError(f"after {after}, {error}") from error


def _verify(graph: Graph, defined: set[Tensor]) -> None:
    """A graph sees only its own values. `defined` has those of all graphs so far."""
    visible: set[Tensor] = set()

    def define(tensor: Tensor, definer: object) -> None:
        if tensor in defined or _is_stored(tensor):
            raise ValueError(f"{definer} defines {tensor.describe()}, which has a value already")
        defined.add(tensor)
        visible.add(tensor)

    def use(tensor: Tensor, user: object) -> None:
        if tensor not in visible and not _is_stored(tensor):
            raise ValueError(f"{user} uses {tensor.describe()}, which is not defined before it")
        data = tensor.data
        if data is not None and (data.shape, data.dtype) != (tensor.shape, tensor.dtype.numpy):
            raise ValueError(f"{tensor.describe()} holds {data.dtype} {list(data.shape)}")

    for tensor in graph.inputs:
        if not tensor.variable:  # a subgraph takes the very variables that it uses
            define(tensor, "an input")
    for operator in graph.operators:
        for tensor in operator.inputs:
            use(tensor, operator.source)
        try:
            operator.operation.check(operator.inputs, operator.outputs)
            _check_signatures(operator)
        except (ValueError, IndexError) as error:  # the second is from too few inputs
            raise ValueError(f"{operator.source} {error}") from error
        for subgraph in operator.subgraphs.values():
            _verify(subgraph, defined)
        for tensor in operator.outputs:
            define(tensor, operator.source)
    for tensor in graph.outputs:
        use(tensor, "an output")


def _is_stored(tensor: Tensor) -> bool:
    return tensor.data is not None or tensor.variable


def _check_signatures(operator: Operator) -> None:
    devices, inputs = operator.annotations, operator.inputs
    if (len(devices.inputs), len(devices.outputs)) != (len(inputs), len(operator.outputs)):
        raise ValueError("has a device signature for other tensors")
    arguments = inputs[1:] if isinstance(operator.operation, If) else inputs
    for role, graph in operator.subgraphs.items():
        if [t.size for t in graph.inputs] != [t.size for t in arguments]:
            raise ValueError(f"has arguments that its subgraph {role!r} does not take")
