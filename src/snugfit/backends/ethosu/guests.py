"""Keeps tensors in the gaps of a precompiled part's scratch, as the file's own plan does.

A tensor that is live across a part would otherwise lie beside all of its scratch. As a guest it is
an input of the part, and comes out again at the same offset, untouched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from snugfit.backends.ethosu.dataflow import used_ranges
from snugfit.backends.ethosu.executable import Executable, NpuPart, TensorLocation
from snugfit.backends.ethosu.hardware import ALIGNMENT, CACHE_LINE, SCRATCH
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Tensor
from snugfit.sizes import align_up


def host_guests(graph: Graph, arena: int) -> Graph:
    """Only in the parts that would otherwise need more than the file's `arena`."""
    last_use = {t: number for number, op in enumerate(graph.operators) for t in op.inputs}
    live, renamed = list(graph.inputs), dict[Tensor, Tensor]()
    operators: list[Operator] = []
    entering: set[Tensor] = set()
    for number, operator in enumerate(graph.operators):
        live = [tensor for tensor in live if last_use.get(tensor, -1) >= number]
        passing = [t for t in live if t not in operator.inputs and t not in graph.outputs]
        # A part keeps its own names for its ports, so only the operator's inputs change.
        new = operator.substituted(renamed) if renamed.keys() & operator.inputs else operator
        if _scratch_of(new) and _scratch_of(new) + sum(tensor.size for tensor in live) > arena:
            for guest in passing:
                if _has_room(new, guest):
                    new = _with_guest(new, renamed.get(guest, guest))
                    renamed[guest] = new.outputs[-1]
            entering.update(new.inputs if len(new.inputs) > 1 else ())
        operators.append(new)
        live += operator.outputs
    return replace(graph, operators=tuple(_copying_out(operators, entering, arena)))


def _scratch_of(operator: Operator) -> int:
    part = operator.operation
    return part.executables[0].sizes.get(SCRATCH, 0) if isinstance(part, NpuPart) else 0


def _parts_of(operator: Operator) -> tuple[NpuPart, Executable]:
    part = operator.operation
    assert isinstance(part, NpuPart)
    return part, part.executables[0]


def _has_room(operator: Operator, tensor: Tensor) -> bool:
    offset, used = tensor.arena_offset, used_ranges(_parts_of(operator)[1], SCRATCH)
    if offset is None or offset % ALIGNMENT:
        return False
    return not any(offset < each.stop and each.start < offset + tensor.size for each in used)


def _with_guest(operator: Operator, guest: Tensor) -> Operator:
    """It leaves as a new tensor, which is the operator's last output."""
    part, executable = _parts_of(operator)
    entering = TensorLocation(guest, SCRATCH, guest.arena_offset or 0, is_guest=True)
    leaving = replace(entering, tensor=replace(guest))
    size = max(executable.sizes[SCRATCH], align_up(entering.end, CACHE_LINE))
    executable = replace(
        executable,
        sizes=executable.sizes | {SCRATCH: size},
        inputs=(*executable.inputs, entering),
        outputs=(*executable.outputs, leaving),
    )
    ports = tuple(slot.tensor for slot in executable.inputs + executable.outputs)
    return replace(
        operator,
        operation=replace(part, executables=(executable,), ports=ports),
        inputs=(*operator.inputs, guest),
        outputs=(*operator.outputs, leaving.tensor),
    )


def _copying_out(
    operators: Sequence[Operator], entering: set[Tensor], arena: int
) -> Iterator[Operator]:
    """Of several tensors, only those that lie in no other scratch can move into the next one.

    So they are copied out of a part where there is room for that.
    """
    for operator in operators:
        copied = entering.intersection(operator.outputs)
        scratch = _scratch_of(operator)
        if copied and scratch and scratch + sum(tensor.size for tensor in copied) <= arena:
            part = replace(_parts_of(operator)[0], copied_out=frozenset(copied))
            yield replace(operator, operation=part)
        else:
            yield operator
