"""Turns an output that the firmware would feed back as an input into state."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.operations import Assign, Convert, Reshape
from snugfit.ir.tensor import Tensor


def feed_back(graph: Graph, sources: Mapping[Tensor, Tensor]) -> Graph:
    """Each input in `sources` becomes a variable that takes the value of its output.

    A run that halts early changes just those whose new values it has computed.
    """
    variables = {old: replace(old, variable=True, index=None) for old in sources}
    # An input that is passed straight on, or read late, is copied before its variable changes.
    late = _read_past_a_halt(graph, sources)
    copies = {old: replace(old, index=None) for old in sources if old in (*graph.outputs, *late)}
    places = variables | {old: copies[old] for old in late}
    operators = [
        *(_step(Reshape(), variables[old], copy) for old, copy in copies.items()),
        *(operator.substituted(places) for operator in graph.operators),
    ]
    read = {t: n for n, operator in enumerate(operators) for t in operator.inputs}
    made = {t: n for n, operator in enumerate(operators) for t in operator.outputs}

    # Assigning as early as is safe frees the new value's bytes.
    following: defaultdict[int, list[Operator]] = defaultdict(list)
    for old, output in sources.items():
        variable, value = variables[old], copies.get(output, output)
        steps = following[max(read.get(variable, -1), made.get(value, -1))]
        if not is_fed_back_as_stored(value, old):
            converted = Tensor(f"{old.name}:next", value.shape, old.dtype, old.quantization)
            steps.append(_step(Convert(), value, converted))
            value = converted
        steps.append(Operator(Assign(), (value, variable), (), Source("STATE", old.name, None)))
    merged = [
        *following[-1],
        *(op for n, own in enumerate(operators) for op in (own, *following[n])),
    ]
    return Graph(
        tuple(tensor for tensor in graph.inputs if tensor not in sources),
        tuple(copies.get(t, t) for t in graph.outputs if t not in sources.values()),
        tuple(merged),
    )


def is_fed_back_as_stored(output: Tensor, old: Tensor) -> bool:
    """Integers with a scale on only one side need no conversion either."""
    return output.dtype is old.dtype and len({output.quantization, old.quantization} - {None}) <= 1


def _read_past_a_halt(graph: Graph, sources: Mapping[Tensor, Tensor]) -> list[Tensor]:
    """The inputs that are still needed when a run that has computed their next values may end."""
    halts = accumulate(operator.may_halt for operator in graph.operators)
    passed = dict(zip(graph.operators, halts, strict=True))
    made = {tensor: passed[operator] for tensor, operator in graph.producers.items()}
    return [
        old
        for old, output in sources.items()
        if any(passed[reader] > made.get(output, 0) for reader in graph.consumers[old])
    ]


def _step(operation: Convert | Reshape, value: Tensor, result: Tensor) -> Operator:
    return Operator(operation, (value,), (result,), Source("STATE", result.name, None))
