"""What the map says of each buffer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import msgspec

from snugfit.report.document import Document
from snugfit.report.memory_map.spills import spills
from snugfit.report.memory_map.timeline import TimeAxis

_LONGEST_LABEL = 18
_ROLE = re.compile(r":([A-Za-z_]\w*)(?:#\d+)?$")  # as in "conv:filters#2"


class BufferDetails(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    kind: str  # plan.json's, or "input", "output" or "ring", or "buffer" in a bare list
    pool: str
    offset: int
    size: int
    lifetime: str
    label: str = ""  # where the id is too long to draw, or a signature has a better name
    aliases: tuple[str, ...] = ()  # the signature's names for an input or output
    scope: str = ""  # unless it is the global one
    spilled_from: str = ""  # the pool that had no room for it
    alignment: int = 1
    type: str = ""
    quantization: str = ""
    tensor_size: int | None = None
    steps: tuple[int, ...] = ()  # that touch it
    conflicts: tuple[int, ...] = ()  # listed on either side, by position


def describe_buffers(document: Document, timeline: TimeAxis) -> Iterator[BufferDetails]:
    users = defaultdict(list)
    for number, step in enumerate(document.get("steps", ())):
        for name in step["buffers"]:
            users[name].append(number)
    ports, aliases = {}, defaultdict[str, tuple[str, ...]](tuple)
    for model, kind in product(document.get("models", ()), ("input", "output")):
        for port in model[f"{kind}s"]:
            ports[port["buffer"]] = kind
            aliases[port["buffer"]] += tuple(port["aliases"])
    spilled = spills(document, users, ports)
    conflicts = _conflicts(document["buffers"])
    for buffer in document["buffers"]:
        name, tensor = buffer["id"], buffer.get("tensor", {})
        kind = ports.get(name) or buffer.get("kind", "buffer")
        if kind == "tensor" and buffer["size"] < tensor.get("size", 0):
            kind = "ring"
        steps, spans = users.get(name, ()), timeline.spans(buffer)
        label = _label(name, kind, timeline.steps[steps[0]].title if steps else "")
        yield BufferDetails(
            id=name,
            kind=kind,
            pool=buffer["pool"],
            offset=buffer["offset"],
            size=buffer["size"],
            lifetime=timeline.describe(spans),
            label=next(iter(aliases[name]), label),
            aliases=aliases[name],
            scope="" if buffer["scope"] == "global" else buffer["scope"],
            spilled_from=spilled.get(name, ""),
            alignment=buffer.get("alignment", 1),
            type=_type(tensor),
            quantization=_quantization(tensor),
            tensor_size=tensor.get("size"),
            steps=tuple(steps),
            conflicts=tuple(sorted(conflicts.get(name, ()))),
        )


def _conflicts(buffers: Sequence[Document]) -> dict[str, set[int]]:
    positions = {buffer["id"]: position for position, buffer in enumerate(buffers)}
    conflicts = defaultdict(set)
    for position, buffer in enumerate(buffers):
        for other in buffer.get("conflicts", ()):
            conflicts[buffer["id"]].add(positions[other])
            conflicts[other].add(position)
    return conflicts


def _label(name: str, kind: str, origin: str) -> str:
    """Converters join dozens of names into one, of which no short part says which layer it is."""
    if len(name) <= _LONGEST_LABEL:
        return ""
    role = _ROLE.search(name)
    if not origin or kind in ("input", "output") or (kind == "state" and not role):
        return "" if len(name) <= 2 * _LONGEST_LABEL else "…" + name[-2 * _LONGEST_LABEL :]
    return f"{origin} {role[1]}" if role else origin


def _type(tensor: Document) -> str:
    if not tensor:
        return ""
    shape = "\N{MULTIPLICATION SIGN}".join(map(str, tensor["shape"]))
    return f"{tensor['dtype']} {shape}".strip()


def _quantization(tensor: Document) -> str:
    if "scale" not in tensor:
        return ""
    return f"scale {tensor['scale']:.6g}, zero point {tensor['zero_point']}"
