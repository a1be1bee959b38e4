"""Branches and loops, as calls to functions made of their subgraphs.

A subgraph takes its inputs and outputs as parameters, just as a model does under `--io caller`.
So a branch writes its results straight into place, and never changes its arguments.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import If, Prime, Reshape, While
from snugfit.ir.program import Allocate, Block, Branch, Call, Condition, Function, Loop
from snugfit.ir.turns import count_turns


@dataclass(frozen=True)
class Routine:
    function: Function
    peak: int  # of its own buffers
    cycles: float


@dataclass(frozen=True)
class ControlFlow:
    """An operator with subgraphs. A loop whose turns cannot be counted is priced for one."""

    peak: int
    cycles: float
    # From the buffers of the operator's inputs and outputs, and the device that decides.
    statements: Callable[[Sequence[Buffer], Sequence[Buffer], str], Block]


def control_flow(operator: Operator, routine: Callable[[str, Graph, bool], Routine]) -> ControlFlow:
    """`routine` takes a name, a subgraph, and whether that runs too seldom to spend RAM on."""

    def named(role: str, graph: Graph) -> Routine:
        return routine(
            f"{operator.source.type.lower()}{operator.source.index}_{role}", graph, False
        )

    match operator.operation:
        case If(then, otherwise):
            return _branch(named("then", then), named("otherwise", otherwise))
        case Prime(body):
            return _priming(routine("prime", body, True))
        case While(condition, body):
            copy = named("copy", _copies(operator))
            return _loop(operator, named("condition", condition), named("body", body), copy)
    raise TypeError(f"{operator.source} has subgraphs, but is neither a branch nor a loop")


def _branch(then: Routine, otherwise: Routine) -> ControlFlow:
    def statements(inputs: Sequence[Buffer], outputs: Sequence[Buffer], device: str) -> Block:
        arguments = (*inputs[1:], *outputs)
        one, other = (Call(side.function, arguments) for side in (then, otherwise))
        return (Branch(Condition(inputs[0], device), (one,), (other,)),)

    peak = max(then.peak, otherwise.peak)
    return ControlFlow(peak, max(then.cycles, otherwise.cycles), statements)


def _priming(body: Routine) -> ControlFlow:
    def statements(inputs: Sequence[Buffer], _: Sequence[Buffer], device: str) -> Block:
        call = Call(body.function, tuple(inputs))
        return (Branch(Condition(inputs[0], device), (call,), once=True),)

    return ControlFlow(body.peak, 0, statements)


def _loop(operator: Operator, condition: Routine, body: Routine, copy: Routine) -> ControlFlow:
    """The operator's outputs hold the carried values from the start."""
    turns = count_turns(operator)

    def statements(inputs: Sequence[Buffer], carried: Sequence[Buffer], device: str) -> Block:
        initial, fixed = inputs[: len(carried)], inputs[len(carried) :]
        again = Buffer(f"{operator.source.name}:again", 1)
        following = [replace(buffer, name=f"{buffer.name}:next", tensor=None) for buffer in carried]
        test = Call(condition.function, (*carried, *fixed, again))
        iteration: Block = (
            *map(Allocate, following),
            Call(body.function, (*carried, *fixed, *following)),
            Call(copy.function, (*following, *carried)),
            test,
        )
        start = Call(copy.function, (*initial, *carried))
        return (
            Allocate(again),
            start,
            test,
            Loop(iteration, turns, condition=Condition(again, device)),
        )

    peak = max(condition.peak, body.peak + sum(tensor.size for tensor in operator.outputs))
    around = condition.cycles + copy.cycles
    cycles = around + (1 if turns is None else turns) * (body.cycles + around)
    return ControlFlow(peak, cycles, statements)


def _copies(operator: Operator) -> Graph:
    sources, targets = ([replace(t, index=None) for t in operator.outputs] for _ in range(2))
    copies = (
        Operator(Reshape(), (source,), (target,), operator.source, operator.device)
        for source, target in zip(sources, targets, strict=True)
    )
    return Graph(tuple(sources), tuple(targets), tuple(copies))
