"""Takes over the `ethos-u` operators of a model that Vela has already compiled."""

from dataclasses import replace

from snugfit.backends.ethosu.dataflow import may_inherit, used_ranges
from snugfit.backends.ethosu.executable import Executable, NpuPart, read_executable
from snugfit.backends.ethosu.guests import host_guests
from snugfit.backends.ethosu.hardware import (
    CACHE_LINE,
    FAST_SCRATCH,
    INPUTS,
    SCRATCH,
    Memories,
    product_of,
)
from snugfit.backends.ethosu.lowering import area
from snugfit.board import Device
from snugfit.errors import InputError
from snugfit.frontends.tflite.reader import Origin
from snugfit.ir.graph import Graph, Operator
from snugfit.sizes import align_up


def adopt(graph: Graph, device: Device, memories: Memories, *, apart: bool) -> Graph:
    """With `apart`, parts that leave each other nothing get a scratch each."""
    own = [operator for operator in graph.operators if operator.device == device.name]
    executables = {operator: _read(operator, device, alone=len(own) == 1) for operator in own}
    shared, arena = {}, None
    for region in (SCRATCH, FAST_SCRATCH):
        users = {op: each for op, each in executables.items() if region in each.sizes}
        if len(users) < 2:
            continue
        size = max(each.sizes[region] for each in users.values())
        if not apart or any(may_inherit(each, region) for each in users.values()):
            shared[region] = area("ethos-u", region, size, memories)
        else:
            executables |= {op: _trimmed(each, region) for op, each in users.items()}
            arena = size if region == SCRATCH else arena

    adopted = {}
    used: frozenset[int] = frozenset()
    for operator, executable in executables.items():
        part = NpuPart((executable,), operator.inputs + operator.outputs, shared, used)
        adopted[operator] = replace(operator, operation=part, signature=None)
        used |= executable.sizes.keys() & shared.keys()
    graph = replace(graph, operators=tuple(adopted.get(op, op) for op in graph.operators))
    return graph if arena is None else host_guests(graph, arena)


def _trimmed(executable: Executable, region: int) -> Executable:
    """Vela declares the whole model's arena for each part."""
    end = max(each.stop for each in used_ranges(executable, region))
    return replace(executable, sizes=executable.sizes | {region: align_up(end, CACHE_LINE)})


def _read(operator: Operator, device: Device, alone: bool) -> Executable:
    assert isinstance(operator.origin, Origin)
    inputs, outputs = operator.inputs, operator.outputs
    try:
        executable = read_executable(operator.origin.node, inputs, outputs)
        if product_of(executable.payload.kind) != product_of(device.kind):
            raise InputError(f"it is for an {executable.payload.kind}")
        # The file has one offset for a tensor, though each part would have it elsewhere.
        if INPUTS in executable.sizes and not alone and max(len(inputs), len(outputs)) > 1:
            raise InputError("it has several tensors in a separate region, at unknown offsets")
    except InputError as error:
        raise InputError(
            f"{operator.source} cannot run on {device.name!r}, an {device.kind}: "
            f"{error}; give Snugfit the model as it was before Vela"
        ) from None
    return executable
