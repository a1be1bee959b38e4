"""Joins models into one graph, in which each one's outputs are the next one's inputs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Reshape
from snugfit.ir.tensor import Shape, Tensor, with_length
from snugfit.passes.hops.window import feeding


@dataclass(frozen=True, eq=False)
class ChainMember:
    """One of a chain's models."""

    label: str
    graph: Graph
    inputs: tuple[Tensor, ...]  # without those that become state, like the next
    outputs: tuple[Tensor, ...]


@dataclass(frozen=True)
class Joint:
    """An output and the input that it feeds, both as their own files have them."""

    output: Tensor
    input: Tensor
    axis: int | None  # of the input, along which the output is a hop; None if it is all of it

    @property
    def shape(self) -> Shape:
        """In which the input's model takes the output."""
        if self.axis is None:
            return self.input.shape
        steps = self.output.count * self.input.shape[self.axis] // self.input.count
        return with_length(self.input.shape, self.axis, steps)


def find_joints(members: Sequence[ChainMember], time_axis: int | None) -> list[tuple[Joint, ...]]:
    """Those that lead into each member."""
    joints: list[tuple[Joint, ...]] = [()]
    for number, (before, after) in enumerate(pairwise(members), 1):
        if halting := next((x for x in members[:number] if x.graph.may_halt), None):
            _require_computed_state(after, halting)
        if len(before.outputs) != len(after.inputs):
            raise InputError(
                f"{before.label} has {len(before.outputs)} outputs, but {after.label} has "
                f"{len(after.inputs)} inputs; --chain needs one for each, in order, "
                "beside those that --state feeds back"
            )
        pairs = zip(before.outputs, after.inputs, strict=True)
        joints.append(tuple(_joint(before, after, *pair, time_axis) for pair in pairs))
    return joints


def tell_apart(members: Sequence[ChainMember]) -> list[dict[Tensor, Tensor]]:
    """For each member, its tensors as the chain has them: numbered on from those before, and with
    the label before any name that two members use. The chain's own ports keep their names."""
    names = Counter(name for each in members for name in {t.name for t in each.graph.tensors})
    ports = {*members[0].inputs, *members[-1].outputs}
    renamed, first = [], 0
    for member in members:
        tensors = {}
        for tensor in member.graph.tensors:
            is_shared = names[tensor.name] > 1 and tensor not in ports
            name = f"{member.label}/{tensor.name}" if is_shared else tensor.name
            index = None if tensor.index is None else first + tensor.index
            tensors[tensor] = replace(tensor, name=name, index=index)
        renamed.append(tensors)
        first = max([first, *(t.index + 1 for t in tensors.values() if t.index is not None)])
    return renamed


def join_models(
    _: Graph,
    members: Sequence[ChainMember],
    joints: Sequence[Sequence[Joint]],
    renamed: Sequence[Mapping[Tensor, Tensor]],
) -> Graph:
    """It makes a new graph of the members', and so starts from none."""
    inputs: list[Tensor] = []
    outputs: list[Tensor] = []
    operators: list[Operator] = []
    for number, (member, own) in enumerate(zip(members, renamed, strict=True)):
        for joint in joints[number]:
            operators += _feeding(renamed[number - 1][joint.output], own[joint.input], joint)
        fed = () if member is members[0] else member.inputs
        passed_on = () if member is members[-1] else member.outputs
        inputs += (own[tensor] for tensor in member.graph.inputs if tensor not in fed)
        outputs += (own[tensor] for tensor in member.graph.outputs if tensor not in passed_on)
        operators += _substituted(member.graph, own).operators
    return Graph(tuple(inputs), tuple(outputs), tuple(operators))


def _require_computed_state(member: ChainMember, halting: ChainMember) -> None:
    """State moves on once its new value is there, which must be only in a run that gets so far."""
    graph = member.graph
    for output in graph.outputs:
        if output not in graph.producers and output not in (*member.inputs, *member.outputs):
            raise InputError(
                f"{halting.label} may return early, so --state cannot feed back output "
                f"{output.describe()} of {member.label}, which no operator computes; "
                "compile the models apart"
            )


def _substituted(graph: Graph, tensors: Mapping[Tensor, Tensor]) -> Graph:
    """In its subgraphs too, which share its variables and constants."""
    inner = (x.with_subgraphs(lambda each: _substituted(each, tensors)) for x in graph.operators)
    return replace(graph, operators=tuple(inner)).substituted(tensors)


def _feeding(output: Tensor, fed: Tensor, joint: Joint) -> list[Operator]:
    source = Source("CHAIN", fed.name, None)
    if joint.axis is None:
        return [Operator(Reshape(), (output,), (fed,), source)]
    steps = replace(fed, name=f"{fed.name}:hop", shape=joint.shape, index=None)
    return [Operator(Reshape(), (output,), (steps,), source), feeding(steps, fed, joint.axis)]


def _joint(
    before: ChainMember, after: ChainMember, output: Tensor, fed: Tensor, chosen: int | None
) -> Joint:
    def refusal(why: str) -> InputError:
        return InputError(
            f"output {output.describe()} of {before.label} cannot feed input {fed.describe()} of "
            f"{after.label}: {why}"
        )

    if output.dtype is not fed.dtype:
        raise refusal("--chain passes values on as they are stored, so the types must be the same")
    if not 0 < output.count <= fed.count:
        raise refusal("it is longer, or empty; are the models in the order in which they run?")
    joint = Joint(output, fed, None)
    if output.count < fed.count:
        rank = len(fed.shape)
        axes = (
            range(rank) if chosen is None else [a for a in range(rank) if chosen in (a, a - rank)]
        )
        fitting = [
            Joint(output, fed, a) for a in axes if output.count % (fed.count // fed.shape[a]) == 0
        ]
        if not fitting:
            along = "any axis" if chosen is None else f"axis {chosen}"
            raise refusal(f"it is not a whole number of the input's steps along {along}")
        if fed.quantization and fed.quantization.per_channel:
            raise refusal("a window needs one scale")
        # The output's own shape tells time from the rest, where it can.
        joint = max(
            fitting, key=lambda x: (x.shape == output.shape, _long(x.shape) == _long(output.shape))
        )
    given, taken = _long(output.shape), _long(joint.shape)
    if given != taken and sorted(given) == sorted(taken):
        raise refusal("its axes are in another order; add the transpose to one of the models")
    return joint


def _long(shape: Shape) -> list[int]:
    return [length for length in shape if length > 1]
