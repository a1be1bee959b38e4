"""Translates subgraphs node by node, working out each shape from the inputs' own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from snugfit.errors import InputError, quoted, unknown_name
from snugfit.frontends import limits
from snugfit.frontends.aliases import Aliases
from snugfit.frontends.builder import GraphBuilder, NotUnderstoodError, blaming
from snugfit.frontends.imported import BoundAxis, ImportedModel
from snugfit.frontends.request import Request
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.compression import DECODE
from snugfit.frontends.tflite.custom_options import CUSTOM_OPTIONS
from snugfit.frontends.tflite.dataflow import running_order
from snugfit.frontends.tflite.reader import Node, Origin, Reader, SignatureDef, Subgraph, listed
from snugfit.frontends.tflite.tables import FlatTable
from snugfit.frontends.tflite.unknown_shapes import UnknownShapes, require_room
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Opaque
from snugfit.ir.tensor import Tensor

_WITH_EFFECTS = (
    *("CALL", "IF", "WHILE", "RANDOM", "MULTINOMIAL", "HASHTABLE", "READ_VARIABLE"),
    *("CUSTOM", "BUILTIN_", *CUSTOM_OPTIONS),
)
_FLEX = "Flex"  # begins the name of a custom operator that stands for one of TensorFlow's


def import_model(reader: Reader, request: Request, rules: Rules) -> ImportedModel:
    signatures = reader.signatures()
    signature = _signature(signatures, request.signature)
    chosen = SignatureDef(0, {}, {}) if signature is None else signatures[signature]
    subgraph = reader.subgraph(chosen.subgraph)
    if not subgraph.outputs:
        raise InputError("the model has no outputs")
    if request.verbatim:
        model = ImportedModel(_verbatim(subgraph), reader.budget, canonical=True)
    else:
        model = _translated(reader, subgraph, chosen, request, rules)
    return replace(
        model,
        is_tflite=True,
        signature=signature,
        other_signatures=tuple(name for name in signatures if name != signature),
        input_aliases=_aliases(chosen.inputs, subgraph.inputs, model.graph.inputs),
        output_aliases=_aliases(chosen.outputs, subgraph.outputs, model.graph.outputs),
    )


def _aliases(
    indices: Mapping[str, int], filed: Sequence[Tensor], ports: Sequence[Tensor]
) -> Aliases:
    """`ports` are what `filed` became. Tools that edit graphs leave stale names, which go."""
    by_index = {tensor.index: port for tensor, port in zip(filed, ports, strict=True)}
    return Aliases.of(ports, ((name, by_index[n]) for name, n in indices.items() if n in by_index))


def _signature(signatures: Mapping[str, SignatureDef], wanted: str | None) -> str | None:
    """By default that of the first subgraph, which is the one that the interpreters run."""
    if wanted is None:
        return next((name for name, each in signatures.items() if each.subgraph == 0), None)
    if wanted not in signatures:
        raise InputError(unknown_name("signature", wanted, signatures))
    return wanted


def _verbatim(subgraph: Subgraph) -> Graph:
    """The subgraph as an interpreter sees it: every node opaque, and nothing folded."""
    for node in subgraph.nodes:
        if node.custom_name is not None:
            require_room(subgraph, node)
    # An application may have each decoded constant overwrite the last, so their readers keep order.
    decoded = {t for node in subgraph.nodes if node.source.type == DECODE for t in node.outputs}
    operators = (
        replace(each, is_ordered=not decoded.isdisjoint(each.inputs))
        for each in map(_opaque, running_order(subgraph))
    )
    return Graph(subgraph.inputs, subgraph.outputs, tuple(operators))


def _as_filed(subgraph: Subgraph, values: Mapping[Tensor, Tensor]) -> Graph:
    """The nodes that fill an interpreter's arena, with the shapes of their tensors' `values`."""
    nodes = (node for node in running_order(subgraph) if node.source.type != "VAR_HANDLE")
    graph = Graph(subgraph.inputs, subgraph.outputs, tuple(map(_opaque, nodes)))
    return graph.substituted({t: replace(t, shape=value.shape) for t, value in values.items()})


def _translated(
    reader: Reader, subgraph: Subgraph, signature: SignatureDef, request: Request, rules: Rules
) -> ImportedModel:
    shapeable = {t.name for x in subgraph.nodes if x.source.type not in rules for t in x.outputs}
    aliases = _aliases(signature.inputs, subgraph.inputs, subgraph.inputs)
    aliases = aliases.without({*shapeable, *request.literal})
    results = _aliases(signature.outputs, subgraph.outputs, subgraph.outputs)
    results = results.without({*shapeable, *request.literal, *aliases.known(subgraph.inputs)})
    given = aliases.resolve("--shape", results.resolve("--shape", request.shapes))
    request = replace(request, shapes=given)
    inputs, bound_axes = _inputs(subgraph, aliases, request)
    shapes, builder = UnknownShapes(request, inputs), GraphBuilder(reader.budget)
    importer = TfliteImporter(reader, rules, shapes)
    values = importer.run(subgraph, inputs, builder, main=True)
    graph = builder.graph(inputs, [values.get(tensor, tensor) for tensor in subgraph.outputs])
    shapes.require_none(graph)
    for output in subgraph.outputs:
        # Where an operator gives it, that operator has no kernel for the same reason.
        if subgraph.foreign[output] and values.get(output) not in graph.producers:
            raise InputError(
                f"output {quoted(output.name)} has {listed(subgraph.foreign[output])}, "
                "which Snugfit cannot read; export the model without that"
            )
    return ImportedModel(
        graph,
        builder.budget,
        canonical=True,
        bound_axes=bound_axes,
        as_filed=_as_filed(subgraph, values),
        filed_operators=tuple(map(_opaque, importer.nodes.values())),
    )


def _inputs(
    subgraph: Subgraph, aliases: Aliases, request: Request
) -> tuple[list[Tensor], tuple[BoundAxis, ...]]:
    """An open first axis keeps the length that the file records, as in the interpreters."""
    given = (tensor for tensor in subgraph.inputs if tensor.name in request.shapes)
    request = replace(request, shapes={aliases.label(t): request.shapes[t.name] for t in given})
    declared, wanted = [], []
    for tensor in subgraph.inputs:
        name, shape = aliases.label(tensor), subgraph.open_shape(tensor)
        declared.append((name, shape))
        keeps_batch = name not in request.shapes and any(tensor.shape[:1])
        wanted.append((name, [tensor.shape[0], *shape[1:]] if keeps_batch else shape))
    shapes = request.bind(wanted)
    inputs = [replace(t, shape=shape) for t, shape in zip(subgraph.inputs, shapes, strict=True)]
    for tensor in inputs:
        limits.check_tensor(f"input {aliases.label(tensor)!r}", tensor.shape, tensor.dtype)
    return inputs, request.defaults(declared, shapes)


class TfliteImporter:
    def __init__(self, reader: Reader, rules: Rules, shapes: UnknownShapes) -> None:
        self.reader = reader
        # The model's resource variables, which all subgraphs share, by their handles.
        self.variables: dict[int, Tensor] = {}
        self.handles: dict[tuple[bytes, bytes], int] = {}  # by container and name
        # What operators keep inside them, by table and name, however often their subgraph is used.
        self.states: dict[tuple[FlatTable, str], Tensor] = {}
        self.nodes: dict[FlatTable, Node] = {}  # of each subgraph that is used, as filed
        self._rules = rules
        self.shapes = shapes
        self._within_open_axes = False

    @property
    def resized(self) -> bool:
        """Whether the shapes that the file records are only examples."""
        return self._within_open_axes or bool(self.shapes.settled)

    def translate(
        self, subgraph: Subgraph, inputs: Sequence[Tensor], builder: GraphBuilder
    ) -> list[Tensor]:
        """Adds the subgraph's operators, applied to `inputs`, and returns its results."""
        values = self.run(subgraph, inputs, builder, main=False)
        return [values.get(tensor, tensor) for tensor in subgraph.outputs]

    def run(
        self, subgraph: Subgraph, inputs: Sequence[Tensor], builder: GraphBuilder, main: bool
    ) -> dict[Tensor, Tensor]:
        """As `translate`, but gives what each of the file's inputs and results became."""
        if len(inputs) != len(subgraph.inputs):
            raise InputError(
                f"a subgraph with {len(subgraph.inputs)} inputs is given {len(inputs)}"
            )
        builder.budget.nodes.spend(1 + len(subgraph.nodes), "a subgraph")
        values = dict(zip(subgraph.inputs, inputs, strict=True))
        outer = self._within_open_axes
        self._within_open_axes = outer or any(subgraph.open_axes.values())
        try:
            for filed in running_order(subgraph):
                declared = self.shapes.outputs(subgraph, filed)
                node = replace(
                    filed,
                    inputs=tuple(tensor and values.get(tensor, tensor) for tensor in filed.inputs),
                    outputs=tuple(replace(t, index=t.index if main else None) for t in declared),
                )
                results = self._add(subgraph, filed, node, builder)
                values |= zip(filed.outputs, results, strict=True)
        finally:
            self._within_open_axes = outer
        return values

    def _add(
        self, subgraph: Subgraph, filed: Node, node: Node, builder: GraphBuilder
    ) -> Sequence[Tensor]:
        """`node` is `filed` with the graph's tensors. Returns its results."""
        first = len(builder.operators)
        self.nodes[filed.table] = filed
        if node.source.type == "CUSTOM":
            assert node.custom_name is not None
            self.shapes.take_from_file(subgraph, filed, node)
            self._check_custom(node, node.custom_name)
        try:
            results: Sequence[Tensor] = self._apply_rule(node, builder)
            self.shapes.follow(subgraph, filed, results, builder.operators[first:])
        except NotUnderstoodError as error:
            del builder.operators[first:]
            builder.append(_opaque(node, str(error)))
            self.shapes.take_from_file(subgraph, filed, node)
            results = node.outputs
        origin = Origin(self.reader.content, filed, node.inputs, tuple(results))
        builder.operators[first:] = (replace(x, origin=origin) for x in builder.operators[first:])
        return results

    def _apply_rule(self, node: Node, builder: GraphBuilder) -> list[Tensor]:
        if node.source.type not in self._rules:
            raise NotUnderstoodError(listed(node.foreign))
        arguments = TfliteArguments(node, builder, self)
        if node.foreign:
            raise NotUnderstoodError(listed(node.foreign))
        with blaming(node.source):
            self._rules[node.source.type](arguments)
        results = arguments.results()
        # Such a constant can only have come from the input's shape.
        if any(t.data is not None for t in results) and self.shapes.guessed & set(node.inputs):
            raise NotUnderstoodError("an input whose shape is known only at run time")
        return results

    def _check_custom(self, node: Node, name: str) -> None:
        options = self.shapes.options_for(node.outputs)
        if name.startswith(_FLEX) and (options or node.foreign):
            names = [quoted(each) for each in self.reader.custom_names() if each.startswith(_FLEX)]
            raise InputError(
                f"the Flex operators {', '.join(names[:8])} run only in TensorFlow. Export the "
                "model without SELECT_TF_OPS among the converter's supported_ops; recurrent layers "
                "then need a fixed batch size, or to be unrolled"
            )
        if options:
            raise InputError(
                f"the file does not give the shapes of the outputs of the custom operator "
                f"{quoted(name)}, {node.source}. Give them with {options}"
            )


def _opaque(node: Node, reason: str = "") -> Operator:
    effects = not node.outputs or node.source.type.startswith(_WITH_EFFECTS)
    present = tuple(tensor for tensor in node.inputs if tensor is not None)
    return Operator(Opaque(reason, effects), present, node.outputs, node.source)
