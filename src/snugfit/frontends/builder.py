"""Collects a frontend's operators in running order, folding constants as they come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from snugfit.errors import InputError
from snugfit.frontends import limits
from snugfit.frontends.budget import Budget
from snugfit.frontends.limits import check_limit
from snugfit.ir import operations as op
from snugfit.ir.folding import fold, folding_cost
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import Tensor


class NotUnderstoodError(Exception):
    """An operator is valid, but outside what its rule covers. Completes "CONV_2D with ..."."""


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Around a rule: tensors that do not fit an operation are this operator's fault."""
    try:
        yield
    except op.VaryingShapeError as error:
        raise NotUnderstoodError(str(error)) from None
    except op.InferenceError as error:
        raise InputError(f"{source} {error}") from None


class GraphBuilder:
    def __init__(self, within: "Budget | GraphBuilder") -> None:
        """A subgraph is built within its parent, whose budget it spends once for each use."""
        self.operators: list[Operator] = []
        self.budget: Budget = within if isinstance(within, Budget) else within.budget
        self._depth: int = 0 if isinstance(within, Budget) else within._depth + 1
        check_limit("the nesting of subgraphs", self._depth, limits.MAX_NESTING)

    def add(
        self, operation: op.Operation, inputs: Sequence[Tensor], output: Tensor, source: Source
    ) -> Tensor:
        """Returns what readers are to use: `output`, or a constant in its place."""
        limits.check_tensor(f"the output of {source}", output.shape, output.dtype)
        if all(tensor.data is not None for tensor in inputs):
            size, work = folding_cost(operation, inputs, output)
            self.budget.memory.spend(size, source)
            self.budget.work.spend(work, source)
            if (value := fold(operation, inputs, output)) is not None:
                self.budget.nodes.spend(1, source)
                return replace(output, data=value)
        if not all(tensor.count for tensor in (*inputs, output)):
            raise NotUnderstoodError("empty tensors")
        self.append(Operator(operation, tuple(inputs), (output,), source))
        return output

    def append(self, operator: Operator) -> None:
        """Adds an operator as it is, with any number of outputs."""
        operator.operation.check(operator.inputs, operator.outputs)
        self.budget.operators.spend(_calls(operator), operator.source)
        constants = (tensor for tensor in operator.inputs if tensor.data is not None)
        size = sum(tensor.size for tensor in constants) + _table_size(operator.operation)
        self.budget.weights.spend(size, operator.source)
        self.operators.append(operator)

    def add_if(
        self,
        condition: Tensor,
        arguments: Sequence[Tensor],
        graphs: tuple[Graph, Graph],
        outputs: Sequence[Tensor],
        source: Source,
    ) -> None:
        """Both graphs have inputs of their own for the arguments, and use no other outer value."""
        (then, otherwise), variables = _with_variables(graphs)
        inputs = (condition, *self._in_ram(arguments, source), *variables)
        self.append(Operator(op.If(then, otherwise), inputs, tuple(outputs), source))

    def add_while(
        self,
        arguments: Sequence[Tensor],
        graphs: tuple[Graph, Graph],
        outputs: Sequence[Tensor],
        source: Source,
    ) -> None:
        """As `add_if`, with the condition's graph and the body's. Carried arguments come first."""
        (condition, body), variables = _with_variables(graphs)
        carried, fixed = arguments[: len(outputs)], arguments[len(outputs) :]
        inputs = (*carried, *self._in_ram(fixed, source), *variables)
        self.append(Operator(op.While(condition, body), inputs, tuple(outputs), source))

    def graph(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Graph:
        return Graph(tuple(inputs), tuple(outputs), tuple(self.operators))

    def first_understood(self, *ways: Callable[[], list[Tensor]]) -> list[Tensor]:
        """Adds the first of several translations that needs no opaque operator.

        Failing that, it adds the first that can be planned, or raises the first one's error.
        """
        mark = len(self.operators)
        plannable: list[tuple[list[Operator], list[Tensor]]] = []
        errors: list[Exception] = []
        for way in ways:
            try:
                results = way()
            except limits.LimitError:
                raise
            except (NotUnderstoodError, InputError, op.InferenceError) as error:
                errors.append(error)  # a guess at an opaque result's shape can cause any
            else:
                if _understood(Graph((), tuple(results), tuple(self.operators[mark:]))):
                    return results
                plannable.append((self.operators[mark:], results))
            del self.operators[mark:]
        if not plannable:
            raise errors[0]
        self.operators[mark:], results = plannable[0]
        return results

    def _in_ram(self, arguments: Sequence[Tensor], source: Source) -> Iterator[Tensor]:
        """A subgraph may make views of its arguments, which constants and variables cannot have."""
        for tensor in arguments:
            if tensor.data is None and not tensor.variable:
                yield tensor
            else:
                copy = Tensor(
                    f"{tensor.name}:copy", tensor.shape, tensor.dtype, tensor.quantization
                )
                self.append(Operator(op.Reshape(), (tensor,), (copy,), source))
                yield copy


def _calls(operator: Operator) -> int:
    """A kernel that slides a window is scheduled, checked and written once for each image."""
    sliding = op.Convolution | op.TransposedConvolution | op.Pooling | op.Frames
    return operator.inputs[0].shape[0] if isinstance(operator.operation, sliding) else 1


def _table_size(operation: op.Operation) -> int:
    """A bound on the twiddles and indices that a Fourier transform's kernel gets."""
    return 32 * operation.length if isinstance(operation, op.Fourier) else 0


def _understood(graph: Graph) -> bool:
    return not any(isinstance(each.operation, op.Opaque) for each in graph.walk(only_live=True))


def _with_variables(graphs: Sequence[Graph]) -> tuple[list[Graph], tuple[Tensor, ...]]:
    """The variables that subgraphs use become their inputs, so that the operator shows them."""
    used = tuple(dict.fromkeys(t for graph in graphs for t in graph.tensors if t.variable))
    return [replace(graph, inputs=graph.inputs + used) for graph in graphs], used
