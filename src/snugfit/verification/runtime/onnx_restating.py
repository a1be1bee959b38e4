"""The same ONNX model, without the forms that onnxruntime reads otherwise than ONNX's text."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

_Scope = ChainMap[str, Any]

# To onnxruntime these ends mean "as far as it goes", backwards too.
LARGEST_ENDS = (2**31 - 1, 2**63 - 1)
POOLS = ("AveragePool", "LpPool", "MaxPool", "QLinearAveragePool")
WEIGHTS = {"Conv": 1, "ConvInteger": 1, "QLinearConv": 3}  # which input they are


def restate(model: Any, inputs: Mapping[str, Any]) -> tuple[Any, list[str]]:
    """The model for inputs of these shapes, and a sentence for each kind of change."""
    model = onnx.inliner.inline_local_functions(model)
    for value in model.graph.input:
        if value.name in inputs:
            element = value.type.tensor_type.elem_type
            value.type.CopyFrom(helper.make_tensor_type_proto(element, inputs[value.name].shape))
    del model.graph.value_info[:]
    _make_plain(model.graph)
    # onnxruntime assumes an opset that a file leaves out, but ONNX's shape inference does not.
    missing = {node.domain for node in model.graph.node} - {x.domain for x in model.opset_import}
    model.opset_import.extend(helper.make_opsetid(x, 1) for x in missing & {"ai.onnx.ml"})
    typed = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model, list(dict.fromkeys(_restate(model.graph, typed.graph, _Scope(), _Scope())))


def _make_plain(graph: Any) -> None:
    """As in the library, labels that are text become their positions, and maps their scores."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.STRING and len(tensor.dims) == 1:
            positions = np.arange(tensor.dims[0], dtype=np.int64)
            tensor.CopyFrom(numpy_helper.from_array(positions, tensor.name))
    for node in graph.node:
        if node.op_type == "ZipMap":
            node.CopyFrom(helper.make_node("Identity", node.input, node.output))
        for each in node.attribute:
            if each.name == "classlabels_strings" and each.strings:
                each.CopyFrom(helper.make_attribute("classlabels_ints", range(len(each.strings))))
    for value in graph.output:
        if value.type.tensor_type.elem_type in (
            onnx.TensorProto.UNDEFINED,
            onnx.TensorProto.STRING,
        ):
            value.ClearField("type")


def _restate(graph: Any, typed: Any, shapes: _Scope, constants: _Scope) -> Iterator[str]:
    """`typed` is a copy of the graph with its values' shapes."""
    values = (*typed.input, *typed.value_info, *typed.output)
    shapes = shapes.new_child(
        {v.name: [axis.dim_value for axis in v.type.tensor_type.shape.dim] for v in values}
    )
    shapes.update({tensor.name: list(tensor.dims) for tensor in graph.initializer})
    constants = constants.new_child({tensor.name: tensor for tensor in graph.initializer})
    for node, typed_node in zip(graph.node, typed.node, strict=True):
        for attribute, typed_attribute in zip(node.attribute, typed_node.attribute, strict=True):
            if attribute.HasField("g"):
                yield from _restate(attribute.g, typed_attribute.g, shapes, constants)
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        match node.op_type:
            case "Constant":
                constants[node.output[0]] = next(iter(attributes.values()))
            case "Loop" if not "".join(node.input[1:2]):
                _ignore_condition(graph, node, attributes["body"])
                yield (
                    "onnxruntime stops a Loop that has no condition by its body's, "
                    "and was given one that stays true."
                )
            case "Slice" if node.input[4:] and _lower_ends(graph, node, constants):
                yield (
                    "onnxruntime takes the largest end of a backward Slice for the smallest, "
                    "and was given one less."
                )
            case "LinearClassifier" if _complete_classifier(node, attributes, shapes):
                yield (
                    "onnxruntime needs the intercepts and labels of a LinearClassifier, "
                    "and was given zeros and positions for those that the file leaves out."
                )
            case kind if kind in POOLS or kind in WEIGHTS:
                if _pad(node, attributes, shapes):
                    yield (
                        "onnxruntime miscounts SAME padding with a dilation or a long stride, "
                        "and was given the pads."
                    )


def _ignore_condition(graph: Any, loop: Any, body: Any) -> None:
    true = np.array(True)
    loop.input[1], name = f"{loop.output[0]}\nstarts", f"{loop.output[0]}\nproceeds"
    graph.initializer.append(numpy_helper.from_array(true, loop.input[1]))
    body.node.append(helper.make_node("Constant", [], [name], value=numpy_helper.from_array(true)))
    body.output[0].CopyFrom(helper.make_tensor_value_info(name, onnx.TensorProto.BOOL, ()))


def _lower_ends(graph: Any, node: Any, constants: _Scope) -> bool:
    if not all(name in constants for name in (node.input[2], node.input[4])):
        return False
    ends, steps = (_array(constants[node.input[position]]) for position in (2, 4))
    misread = np.isin(ends, LARGEST_ENDS) & (steps < 0)
    if misread.any():
        node.input[2] = f"{node.output[0]}\nends"
        graph.initializer.append(numpy_helper.from_array(ends - misread, node.input[2]))
    return bool(misread.any())


def _complete_classifier(node: Any, attributes: Mapping[str, Any], shapes: _Scope) -> bool:
    features = (shapes.get(node.input[0]) or [0])[-1]
    rows = len(attributes["coefficients"]) // features if features else 0
    defaults = {"intercepts": [0.0] * rows, "classlabels_ints": list(range(rows + (rows == 1)))}
    missing = [
        helper.make_attribute(k, v) for k, v in defaults.items() if v and k not in attributes
    ]
    node.attribute.extend(missing)
    return bool(missing)


def _array(constant: Any) -> Any:
    is_tensor = isinstance(constant, onnx.TensorProto)
    return numpy_helper.to_array(constant) if is_tensor else np.array(constant, np.int64)


def _pad(node: Any, attributes: Mapping[str, Any], shapes: _Scope) -> bool:
    """Replaces SAME by `pads`, if the lengths are known. Returns whether onnxruntime needs that."""
    mode = attributes.get("auto_pad", b"")
    if not mode.startswith(b"SAME"):
        return False
    lengths = np.array(shapes.get(node.input[0], ())[2:])
    sizes = np.array(
        attributes.get("kernel_shape") or shapes.get(node.input[WEIGHTS[node.op_type]], ())[2:]
    )
    if not all(each.size and each.all() for each in (lengths, sizes)):
        return False
    strides, dilations = (np.array(attributes.get(name, 1)) for name in ("strides", "dilations"))
    shortfall = (lengths - 1) // strides * strides + (sizes - 1) * dilations + 1 - lengths
    total = np.maximum(shortfall, 0)
    before = total // 2 if mode == b"SAME_UPPER" else total - total // 2
    # SAME gives as many outputs with either rounding.
    for each in [a for a in node.attribute if a.name in ("auto_pad", "pads", "ceil_mode")]:
        node.attribute.remove(each)
    node.attribute.append(helper.make_attribute("pads", np.r_[before, total - before].tolist()))
    return bool((dilations > 1).any() or (shortfall < -1).any())
