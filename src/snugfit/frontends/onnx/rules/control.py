"""Branches and loops, and operators that ONNX defines as functions of others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import onnx

from snugfit.frontends import limits
from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError
from snugfit.frontends.node_builder import NodeBuilder
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.inference import resolved
from snugfit.frontends.onnx.scope import outer_names
from snugfit.frontends.onnx.tensors import type_of
from snugfit.ir import operations as op
from snugfit.ir.graph import Graph
from snugfit.ir.tensor import DType, Tensor


def _apply(
    args: OnnxArguments,
    graph: onnx.GraphProto,
    builder: GraphBuilder,
    inputs: Sequence[Tensor] = (),
    captured: Mapping[str, Tensor] | None = None,
) -> list[Tensor]:
    """Adds a subgraph to `builder`. It sees the node's scope, with `captured` put in."""
    args.require(
        len(inputs) == len(graph.input), f"gives {len(inputs)} of {len(graph.input)} inputs"
    )
    names = (value.name for value in graph.input)
    values = args.scope.values.new_child(
        {**(captured or {}), **dict(zip(names, inputs, strict=True))}
    )
    scope = replace(
        args.scope, builder=builder, values=values, owner=args.source, depth=args.scope.depth + 1
    )
    return args.importer.translate(graph, scope)


def _captured(args: OnnxArguments, *graphs: onnx.GraphProto) -> dict[str, Tensor]:
    """The outer values that subgraphs need as arguments, which constants are not."""
    names = (name for graph in graphs for name in outer_names(graph))
    used = {
        name: args.scope.value(name, args.source) for name in names if name not in args.scope.absent
    }
    return {name: tensor for name, tensor in used.items() if tensor.data is None}


def _blank(args: OnnxArguments, like: Tensor) -> Tensor:
    return Tensor(f"{args.source.name}:value", like.shape, like.dtype, like.quantization)


def _finished(inner: NodeBuilder, inputs: Sequence[Tensor], results: Sequence[Tensor]) -> Graph:
    plain = [inner.relabel(result, None) for result in results]
    return inner.builder.graph(inputs, plain)


def _if(args: OnnxArguments) -> list[Tensor]:
    condition = args.tensor(0)
    branches = (args.attributes.graph("then_branch"), args.attributes.graph("else_branch"))
    if condition.data is not None:
        return _apply(args, branches[0 if args.number(0) else 1], args.builder)
    outer = _captured(args, *branches)

    def instantiate(branch: onnx.GraphProto) -> Graph:
        inner = NodeBuilder(GraphBuilder(args.builder), args.source)
        own = {name: _blank(args, tensor) for name, tensor in outer.items()}
        return _finished(inner, list(own.values()), _apply(args, branch, inner.builder, (), own))

    then, otherwise = map(instantiate, branches)
    if [x.shape for x in then.outputs] != [x.shape for x in otherwise.outputs]:
        raise NotUnderstoodError("branches that give different shapes")
    outputs = [_blank(args, result) for result in then.outputs]
    args.builder.add_if(condition, list(outer.values()), (then, otherwise), outputs, args.source)
    return outputs


def _loop(args: OnnxArguments) -> list[Tensor]:
    body = args.attributes.graph("body")
    args.require(len(body.output) >= len(args.inputs) - 1 > 0, "has a body with too few outputs")
    trips = int(args.number(0)) if args.has(0) and args.given(0).data is not None else None
    ways = (partial(way, args, body, trips) for way in (_while, _unrolled))
    return args.builder.first_understood(*ways)


def _proceeds(args: OnnxArguments) -> Tensor:
    return args.reshape(args.tensor(1), ()) if args.has(1) else args.values(True, DType.BOOL)


def _is_true(tensor: Tensor) -> bool:
    return tensor.data is not None and bool(tensor.data.all())


def _while(args: OnnxArguments, body: onnx.GraphProto, trips: int | None) -> list[Tensor]:
    """Carries the counter, the condition, the loop's own values, and a stack for each scan."""
    outer, first = _captured(args, body), [args.values(0, DType.INT64), _proceeds(args)]
    first += args.tensors(2)
    limit = [args.reshape(args.tensor(0), ())] if args.has(0) else []

    inner = NodeBuilder(GraphBuilder(args.builder), args.source)
    counter, _, *values = carried = [_blank(args, tensor) for tensor in first]
    own = {name: _blank(args, tensor) for name, tensor in outer.items()}
    # The body runs only while the condition holds.
    inputs = [counter, args.values(True, DType.BOOL), *values]
    proceeds, *results = _apply(args, body, inner.builder, inputs, own)
    if not args.has(1):  # then the body's condition is ignored
        proceeds = first[1]
    following, scans = results[: len(values)], results[len(values) :]
    if [x.shape for x in following] != [x.shape for x in values]:
        raise NotUnderstoodError("values that change shape between iterations")
    following = [inner.add(counter, 1), inner.reshape(proceeds, ()), *following]
    for scan in (inner.relabel(scan, None) for scan in scans):
        if not (trips and trips > 0 and _is_true(first[1]) and _is_true(proceeds)):
            raise NotUnderstoodError("scan outputs whose length is not known")
        first.append(args.broadcast(args.values(0, scan.dtype), (trips, *scan.shape)))
        carried.append(_blank(args, first[-1]))
        index = inner.reshape(counter, (1,))
        following.append(inner.emit(op.ScatterNd(), carried[-1], index, scan))

    arguments = [*first, *outer.values(), *limit]
    inputs = [*carried, *own.values(), *(_blank(args, tensor) for tensor in limit)]
    graphs = (_condition(args, arguments), _finished(inner, inputs, following))
    outputs = [_blank(args, tensor) for tensor in first]
    args.builder.add_while(arguments, graphs, outputs, args.source)
    return outputs[2:]


def _condition(args: OnnxArguments, arguments: Sequence[Tensor]) -> Graph:
    inner = NodeBuilder(GraphBuilder(args.builder), args.source)
    counter, proceeds, *_ = inputs = [_blank(args, tensor) for tensor in arguments]
    if args.has(0):
        within = inner.binary(op.Arithmetic.LESS, counter, inputs[-1])
        proceeds = inner.binary(op.Arithmetic.MINIMUM, within, proceeds)
    return _finished(inner, inputs, [proceeds])


def _unrolled(args: OnnxArguments, body: onnx.GraphProto, trips: int | None) -> list[Tensor]:
    """For a loop that ends at a known turn, by its trip count or by a condition on counters."""
    proceeds, values, scans = _proceeds(args), args.tensors(2), []
    for counter in count():
        ended = proceeds.data is not None and not proceeds.data.all()
        if ended or (trips is not None and counter >= trips):
            break
        known = proceeds.data is not None and (trips is not None or not args.has(0))
        if not known or counter == limits.MAX_UNROLLED:
            raise NotUnderstoodError("a body that cannot be compiled once for all")
        inputs = [args.values(counter, DType.INT64), proceeds, *values]
        condition, *results = _apply(args, body, args.builder, inputs)
        proceeds = condition if args.has(1) else proceeds
        values = results[: len(values)]
        scans.append([args.unsqueeze(x, 0) for x in results[len(values) :]])
    return [*values, *(args.concatenate(parts, 0) for parts in zip(*scans, strict=True))]


def _by_definition(args: OnnxArguments) -> list[Tensor | None]:
    """Expands the function that ONNX defines the operator as, for these inputs' types."""
    try:
        schema = onnx.defs.get_schema(args.source.type, args.opset)
        if schema.has_function:  # type: ignore[attr-defined]
            content = schema.function_body.SerializeToString()
        else:
            types = [type_of(x) if x else onnx.TypeProto() for x in args.inputs]
            content = schema.get_context_dependent_function(  # type: ignore[attr-defined]
                resolved(args.node, schema).SerializeToString(),
                [x.SerializeToString() for x in types],
            )
    except (onnx.defs.SchemaError, RuntimeError, TypeError, ValueError):
        content = b""
    if not content:
        raise NotUnderstoodError("arguments for which ONNX does not define it")
    function = onnx.FunctionProto.FromString(content)
    defaults = (attribute.default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(default for default in defaults if default.name)
    operators = args.builder.operators
    mark = len(operators)
    results = args.importer.call(function, args)
    operators[mark:] = [replace(operator, source=args.source) for operator in operators[mark:]]
    return results


_DEFINED = (
    "Attention",
    "BlackmanWindow",
    "CenterCropPad",
    "HammingWindow",
    "HannWindow",
    "RotaryEmbedding",
)

RULES: dict[str, Rule] = {"If": _if, "Loop": _loop, **dict.fromkeys(_DEFINED, _by_definition)}
