"""Which operators the NPU takes. Vela decides, for all that can be put to it."""

from collections.abc import Iterator, Sequence

from snugfit.backends.ethosu import CUSTOM_NAME, is_compiled
from snugfit.backends.ethosu.parts import Segment, merged, source_operators
from snugfit.backends.ethosu.vela import Vela, VelaError
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor


def refusals(graph: Graph, vela: Vela) -> dict[Operator, str]:
    filed = [operator for operator in graph.operators if operator.source.index is not None]
    if filed and not any(operator.origin for operator in filed):
        raise InputError(
            "only TFLite models can run on an Ethos-U, as Vela compiles from a .tflite file; "
            "convert the model, or name a board without the NPU, or use --cpu cortex-m55 alone"
        )
    runs = [run for run in source_operators(graph) if not is_compiled(run.operators[0])]
    if any(map(is_compiled, graph.operators)):
        reasons = dict.fromkeys(runs, "Vela left it to the CPU when it compiled this file")
    else:
        reasons = {run: reason for run in runs if (reason := _obstacle(run))}
        reasons |= _ask(vela, [run for run in runs if run not in reasons])
        taken = [run for run in runs if run not in reasons]
        reasons |= dict.fromkeys(_idle(taken), "it only changes a shape, which a CPU does for free")
    return {operator: reason for run, reason in reasons.items() for operator in run.operators}


def _obstacle(run: Segment) -> str | None:
    """Why the operator cannot be written out for Vela."""
    if not run.origins:
        return "it is not an operator of the model's file"
    (origin,) = run.origins
    if origin.node.custom_name is not None:
        return "it is a custom operator"
    if any(operator.has_effects or operator.subgraphs for operator in run.operators):
        return "state and control flow stay on the CPU"
    if origin.node.foreign:
        return f"it has {min(origin.node.foreign)}"
    read = {tensor for tensor in origin.inputs if tensor and tensor.data is None}
    if read != set(run.inputs) or any(t in read or t.data is not None for t in origin.outputs):
        return "it has been simplified, and is no longer the operator in the model's file"
    return None if read else "all its inputs are constant"


def _ask(vela: Vela, runs: Sequence[Segment]) -> Iterator[tuple[Segment, str]]:
    """All at once, since Vela takes some operators only as part of a pattern."""
    if not runs:
        return
    whole = merged(runs)
    try:
        result = vela.compile(whole.origins, whole.inputs, whole.outputs)
    except VelaError as error:
        if len(runs) == 1:
            yield runs[0], f"Vela fails on it: {error}"
        else:
            yield from _ask(vela, runs[: len(runs) // 2])
            yield from _ask(vela, runs[len(runs) // 2 :])
        return
    left = {
        result.tensors.get(tensor.name): result.reasons.get(node.outputs[0].name)
        for node in result.nodes
        if node.custom_name != CUSTOM_NAME
        for tensor in node.outputs
    }
    for run in runs:
        for tensor in left.keys() & run.origins[0].outputs:
            yield run, f"Vela says: {left[tensor]}" if left[tensor] else "Vela leaves it to the CPU"


def _idle(taken: Sequence[Segment]) -> set[Segment]:
    """Reshapes, other than those between two computations of the NPU."""
    views = {run for run in taken if run.only_reshapes}
    fed: set[Tensor] = set()
    feeding: set[Tensor] = set()
    for run in taken:
        if run not in views or not fed.isdisjoint(run.inputs):
            fed.update(run.outputs)
    for run in reversed(taken):
        if run not in views or not feeding.isdisjoint(run.outputs):
            feeding.update(run.inputs)
    return {run for run in views if fed.isdisjoint(run.outputs) or feeding.isdisjoint(run.inputs)}
