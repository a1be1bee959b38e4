"""The versions of ONNX, and of its operators, whose meaning the rules follow."""

from collections.abc import Iterable, Mapping
from functools import cache

import onnx

from snugfit.errors import InputError
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.scope import OnnxNode, domain
from snugfit.frontends.onnx.tensors import text

OLDEST_OPSET = 7  # operators that changed up to it, as in how they broadcast, had other meanings
NEWEST_OPSET = 29  # raise it only after reading what the newer opsets changed
# The newest of the other domains. None of them has changed an operator that has a rule.
_OTHER_OPSETS = {"com.microsoft": 1, "ai.onnx.ml": 5}


def check_ir_version(model: onnx.ModelProto) -> None:
    if model.ir_version > onnx.IR_VERSION:
        raise InputError(
            f"the model has IR version {model.ir_version}, and the onnx package knows up to "
            f"{onnx.IR_VERSION}; upgrade the package, or export an earlier version"
        )


def opsets(imports: Iterable[onnx.OperatorSetIdProto], owner: object) -> dict[str, int]:
    """By domain. Of several for one domain, ONNX takes the highest."""
    versions = {domain(x.domain): x.version for x in sorted(imports, key=lambda x: x.version)}
    version, known = versions.get("", 0), onnx.defs.onnx_opset_version()
    if version > known:
        raise InputError(
            f"{owner} has opset {version}, and the onnx package knows up to {known}; "
            "upgrade the package, or export an earlier opset"
        )
    return versions


def check_node(node: OnnxNode, versions: Mapping[str, int]) -> None:
    """That the node is an operator as its rule knows it, with only what its opset gives it."""
    family = domain(node.proto.domain)
    if family:
        if not 1 <= (version := versions.get(family, 1)) <= _OTHER_OPSETS.get(family, 1):
            raise NotUnderstoodError(f"opset {version} of {text(family)}")
        return
    if family not in versions:
        raise InputError(f"the model names no opset for {node.source}; export it again")
    operator, version = node.proto.op_type, versions[family]
    schema = _schema(operator, max(version, OLDEST_OPSET))
    if version < schema.since_version <= OLDEST_OPSET:
        raise InputError(
            f"{node.source} is of opset {version}, and is supported from opset "
            f"{schema.since_version}; export a later opset, or upgrade the model with "
            "onnx.version_converter"
        )
    if schema.since_version > NEWEST_OPSET:
        raise NotUnderstoodError(f"the meaning that it has from opset {schema.since_version}")
    if unknown := node.attributes.keys() - schema.attributes.keys():
        name = min(unknown, key=text)
        raise NotUnderstoodError(f"the attribute {name!r}, which it lacks in opset {version}")
    if any(node.inputs[schema.max_input :]):
        raise InputError(
            f"{node.source} has {len(node.inputs)} inputs, and takes at most {schema.max_input} "
            f"in opset {version}; export the model again"
        )


@cache
def _schema(operator: str, version: int) -> onnx.defs.OpSchema:
    """An operator that is newer than the model's opset has its first meaning."""
    for later in range(version, onnx.defs.onnx_opset_version() + 1):
        try:
            return onnx.defs.get_schema(operator, later)
        except onnx.defs.SchemaError:
            continue
    raise NotUnderstoodError("an onnx package that does not know it")
