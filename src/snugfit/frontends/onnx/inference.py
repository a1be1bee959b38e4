"""The outputs of a node that no rule covers, as far as ONNX or the file knows them."""

from collections.abc import Mapping
from contextlib import suppress

import onnx
from onnx import checker, defs, helper, numpy_helper, shape_inference

from snugfit.frontends.onnx.scope import OnnxNode, Scope, domain, names_read
from snugfit.frontends.onnx.tensors import text, type_of, typed
from snugfit.ir.tensor import Tensor

_MAX_ARGUMENT_COUNT = 64  # larger constants are weights, and decide no shape
_FAILURES = (defs.SchemaError, checker.ValidationError, shape_inference.InferenceError)


def unknown_outputs(node: OnnxNode, scope: Scope, sizes: Mapping[str, int]) -> dict[str, Tensor]:
    """Those whose type and shape are known, by name. `sizes` binds named dimensions."""
    outputs = {}
    for types in (scope.declared, _inferred(node, scope)):
        for name in node.proto.output:
            if name not in types or not types[name].tensor_type.HasField("shape"):
                continue
            declared = types[name].tensor_type
            shape = tuple(
                axis.dim_value if axis.HasField("dim_value") else sizes.get(axis.dim_param, -1)
                for axis in declared.shape.dim
            )
            if min(shape, default=0) >= 0:
                outputs[name] = typed(scope.label(text(name)), shape, declared.elem_type)
    return outputs


def _inferred(node: OnnxNode, scope: Scope) -> dict[str, onnx.TypeProto]:
    proto = node.proto
    inputs = {name: scope.values[name] for name in names_read(proto) if name in scope.values}
    arguments = {
        name: numpy_helper.from_array(tensor.data)
        for name, tensor in inputs.items()
        if tensor.data is not None and tensor.count <= _MAX_ARGUMENT_COUNT
    }
    types = {name: type_of(tensor) for name, tensor in inputs.items()}
    with suppress(*_FAILURES, LookupError, RuntimeError, TypeError, ValueError):
        family = domain(proto.domain)
        schema = defs.get_schema(proto.op_type, scope.opsets[family], family)
        imports = [helper.make_opsetid(*entry) for entry in scope.opsets.items()]
        return shape_inference.infer_node_outputs(
            schema, resolved(node, schema), types, arguments, opset_imports=imports
        )
    return {}


def resolved(node: OnnxNode, schema: defs.OpSchema) -> onnx.NodeProto:
    """The node with only its schema's attributes, and the values that it takes from a call."""
    proto = node.proto
    copy = onnx.NodeProto(op_type=proto.op_type, input=proto.input, output=proto.output)
    copy.domain = domain(proto.domain)
    for name in sorted(node.attributes.keys() & schema.attributes.keys()):
        copy.attribute.append(node.attributes[name])
        copy.attribute[-1].name = name
    return copy
