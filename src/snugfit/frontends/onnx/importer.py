"""Translates graphs node by node, in the model's own layout and with its float operators."""

from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import onnx

from snugfit.errors import InputError
from snugfit.frontends.advice import advice_on
from snugfit.frontends.budget import Budget
from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError, blaming
from snugfit.frontends.imported import BoundAxis, ImportedModel
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.frontends.onnx.expansion import Functions, node_count
from snugfit.frontends.onnx.inference import unknown_outputs
from snugfit.frontends.onnx.labels import number_labels
from snugfit.frontends.onnx.scope import OnnxNode, Scope, domain, names_read, running_order
from snugfit.frontends.onnx.tensors import DTYPES, Foreign, Storage, text, type_name, typed
from snugfit.frontends.onnx.versions import check_ir_version, check_node, opsets
from snugfit.frontends.request import OpenShape, Request
from snugfit.ir.graph import Operator, Source
from snugfit.ir.operations import Opaque, Reshape, Transpose
from snugfit.ir.tensor import Tensor, restated

_UNNAMED = "?"  # an open dimension


class Importer:
    def __init__(
        self, model: onnx.ModelProto, file_size: int, folder: Path, rules: Mapping[str, Rule]
    ) -> None:
        self._builder = GraphBuilder(Budget(file_size))
        self.storage = Storage(folder, self._builder.budget)
        self._model = model
        self.rules = rules
        self._functions = Functions(model)
        self._sizes: dict[str, int] = {}  # of the inputs' named dimensions
        self._unshaped: list[str] = []  # the nodes that cannot even be planned, for advice

    def import_model(self, request: Request) -> ImportedModel:
        check_ir_version(self._model)
        graph, versions = self._model.graph, opsets(self._model.opset_import, "the model")
        if request.signature is not None:
            raise InputError("an ONNX model has no signatures; leave out --signature")
        if not graph.output:
            raise InputError("the model has no outputs")
        if not versions:
            raise InputError("the model names no opset: it is truncated; copy or export it again")
        remarks = tuple(number_labels(graph))
        inputs, bound_axes = self._inputs(request)
        scope = Scope(self._builder, versions, ChainMap(dict(inputs)))
        try:
            results = self.translate(graph, scope)
        except NotUnderstoodError as error:
            raise InputError(
                f"there is no kernel for {error}; to plan the model, record the shapes in it.\n"
                + advice_on(self._unshaped[:1])
            ) from None
        outputs = [
            _named(result, text(value.name), scope.builder)
            for result, value in zip(results, graph.output, strict=True)
        ]
        translated = self._builder.graph(list(inputs.values()), outputs)
        return ImportedModel(
            translated,
            self._builder.budget,
            canonical=False,
            bound_axes=bound_axes,
            remarks=remarks,
        )

    def translate(self, graph: onnx.GraphProto, scope: Scope) -> list[Tensor]:
        """Adds the graph's operators, given a scope that holds its inputs. Returns its results."""
        if graph.sparse_initializer:
            raise InputError("sparse initializers are not supported; export them dense")
        declarations = len(graph.initializer) + len(graph.output)
        scope.builder.budget.nodes.spend(declarations, scope.owner or "the model")
        for stored in graph.initializer:
            scope.values[stored.name] = self.storage.read(scope.label(text(stored.name)), stored)
        declared = {value.name: value.type for value in (*graph.value_info, *graph.output)}
        given = {value.name for value in graph.input} | {x.name for x in graph.initializer}
        self._run(graph.node, replace(scope, declared=declared), given)
        return [scope.value(value.name, "a graph's output") for value in graph.output]

    def call(self, function: onnx.FunctionProto, args: OnnxArguments) -> list[Tensor | None]:
        """Adds a function's body in place of the node that calls it."""
        args.require(len(args.inputs) <= len(function.input), "has more inputs than its function")
        defaults = {attribute.name: attribute for attribute in function.attribute_proto}
        args.attributes.ignore(*function.attribute, *defaults)
        args.ignore(*range(len(args.inputs)))
        given = dict(zip(function.input, args.inputs, strict=False))
        own_opsets = opsets(function.opset_import, f"the function of {args.source}")
        scope = Scope(
            builder=args.builder,
            opsets={**args.scope.opsets, **own_opsets},
            values=ChainMap({name: tensor for name, tensor in given.items() if tensor}),
            declared={value.name: value.type for value in function.value_info},
            attributes={**defaults, **args.node.attributes},
            owner=args.source,
            depth=args.scope.depth + 1,
            absent=frozenset(name for name in function.input if not given.get(name)),
        )
        self._run(function.node, scope)
        results = enumerate(function.output)
        return [scope.value(name, args.source) if args.wants(n) else None for n, name in results]

    def _inputs(self, request: Request) -> tuple[dict[str, Tensor], tuple[BoundAxis, ...]]:
        # Old exporters list the weights among the inputs too.
        weights = {stored.name for stored in self._model.graph.initializer}
        values = [value for value in self._model.graph.input if value.name not in weights]
        filed = [(text(value.name), _open_shape(value, request)) for value in values]
        self._sizes = _named_sizes(filed, request)
        declared = [
            (name, shape if name in request.shapes else [self._size(axis) for axis in shape])
            for name, shape in filed
        ]
        inputs, shapes = {}, request.bind(declared)
        for value, shape in zip(values, shapes, strict=True):
            if value.name in inputs:
                raise InputError(f"two inputs are named {value.name!r}")
            inputs[value.name] = typed(text(value.name), shape, value.type.tensor_type.elem_type)
        return inputs, request.defaults(filed, shapes)

    def _size(self, axis: int | str) -> int | str:
        return self._sizes.get(axis, axis) if isinstance(axis, str) else axis

    def _run(
        self, nodes: Sequence[onnx.NodeProto], scope: Scope, given: Iterable[str] = ()
    ) -> None:
        """Calls and loops repeat their bodies, and each repetition counts."""
        allowance, owner = scope.builder.budget.nodes, scope.owner or "the model"
        allowance.check(self._functions.expanded_count(nodes, scope.depth), owner)
        allowance.spend(node_count(nodes), owner)
        if repeated := _repeated([*given, *(name for node in nodes for name in node.output)]):
            raise InputError(f"{repeated!r} is defined twice")
        for index in running_order(nodes):
            scope.values.update(self._outputs(_node(nodes[index], index, scope), scope))

    def _outputs(self, node: OnnxNode, scope: Scope) -> dict[str, Tensor]:
        proto, operators = node.proto, scope.builder.operators
        args, mark = OnnxArguments(node, scope, self), len(operators)
        try:
            if function := self._functions.called_by(proto):
                given: Tensor | Sequence[Tensor | None] = self.call(function, args)
            elif rule := self.rules.get(node.source.type):
                check_node(node, scope.opsets)
                with blaming(node.source):
                    given = rule(args)
            else:
                raise NotUnderstoodError("")
            args.check_all_read()
            results = [given] if isinstance(given, Tensor) else given
            if any(proto.output[len(results) :]):
                raise NotUnderstoodError(f"{len(proto.output)} outputs")
        except NotUnderstoodError as error:
            del operators[mark:]
            return self._opaque(node, scope, str(error))

        outputs = {name: x for name, x in zip(proto.output, results, strict=False) if name and x}
        labels = {tensor: scope.label(text(name)) for name, tensor in outputs.items()}
        names = _renamed(labels, operators[mark:])
        operators[mark:] = [operator.substituted(names) for operator in operators[mark:]]
        return {name: names.get(tensor, tensor) for name, tensor in outputs.items()}

    def _opaque(self, node: OnnxNode, scope: Scope, reason: str) -> dict[str, Tensor]:
        outputs = unknown_outputs(node, scope, self._sizes)
        if missing := [name for name in node.proto.output if name and name not in outputs]:
            cause = f" with {reason}" if reason else ""
            self._unshaped.append(node.source.type + cause)
            raise NotUnderstoodError(
                f"{node.source}{cause}, whose {missing[0]!r} has no fixed shape"
            )
        read = [name for name in names_read(node.proto) if name not in scope.absent]
        inputs = tuple(scope.value(name, node.source) for name in read)
        opaque = Opaque(reason, effects=not outputs)
        scope.builder.append(Operator(opaque, inputs, tuple(outputs.values()), node.source))
        return outputs


def _node(proto: onnx.NodeProto, index: int, scope: Scope) -> OnnxNode:
    kind = ".".join(filter(None, (text(domain(proto.domain)), text(proto.op_type))))
    name = text(proto.name or next(filter(None, proto.output), kind))
    source = Source(kind, scope.label(name), index)
    inputs = tuple(
        scope.value(name, source) if name and name not in scope.absent else None
        for name in proto.input
    )
    if repeated := _repeated(attribute.name for attribute in proto.attribute):
        raise InputError(f"{source} has the attribute {repeated!r} twice; export the model again")
    attributes = {
        attribute.name: scope.attributes[reference] if reference else attribute
        for attribute in proto.attribute
        if not (reference := attribute.ref_attr_name) or reference in scope.attributes
    }
    return OnnxNode(proto, source, inputs, attributes)


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if name and count > 1), None)


def _renamed(labels: Mapping[Tensor, str], operators: Sequence[Operator]) -> dict[Tensor, Tensor]:
    """Names a node's results, and the steps that hold a result in another layout."""
    names, labels = {}, dict(labels)
    for operator in reversed(operators):
        for tensor in (output for output in operator.outputs if output in labels):
            names[tensor] = replace(tensor, name=labels[tensor])
            if isinstance(operator.operation, Reshape | Transpose):
                (earlier,) = operator.inputs
                labels.setdefault(earlier, restated(labels[tensor], earlier.shape))
    return names


def _named_sizes(inputs: Sequence[tuple[str, OpenShape]], request: Request) -> dict[str, int]:
    """Dimensions of one name have one size: that which the user gives, or else a batch of 1."""
    sizes = {axis: 1 for _, shape in inputs for axis in shape[:1] if isinstance(axis, str)}
    for name, shape in inputs:
        given = zip(shape, request.shapes.get(name, ()), strict=False)
        sizes |= {axis: size for axis, size in given if isinstance(axis, str)}
    return {axis: size for axis, size in sizes.items() if axis != _UNNAMED}


def _open_shape(value: onnx.ValueInfoProto, request: Request) -> OpenShape:
    name, declared = text(value.name), value.type.tensor_type
    if declared.elem_type not in DTYPES:
        kind = type_name(declared.elem_type) if declared.elem_type else "not a tensor"
        raise InputError(f"input {name!r} is {kind}, which is not supported")
    if declared.HasField("shape"):
        return [
            axis.dim_value
            if axis.HasField("dim_value") and axis.dim_value >= 0
            else text(axis.dim_param) or _UNNAMED
            for axis in declared.shape.dim
        ]
    if name not in request.shapes:
        raise InputError(f"input {name!r} has no shape; give it with --shape {f'{name}=NxN'!r}")
    return request.shapes[name]


def _named(result: Tensor, name: str, builder: GraphBuilder) -> Tensor:
    """An output under its own name, where the node that gives it only passes a value on."""
    if isinstance(result, Foreign):
        raise InputError(f"output {name!r} is {result.type_name}, which is not supported")
    if not result.count:
        raise InputError(f"output {name!r} is empty, with shape {list(result.shape)}")
    if result.name == name and result.data is None:
        return result
    output = Tensor(name, result.shape, result.dtype, result.quantization)
    return builder.add(Reshape(), [result], output, Source("COPY", name, None))
