"""plan.json. docs/formats.md describes it; keys may be added, but never changed or removed."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from snugfit.frontends.aliases import Aliases
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.layout import Layout, PoolUse
from snugfit.ir.program import Address, Condition
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModel, PlannedModels
from snugfit.planner import SolvedLayout

FORMAT = 1

Document = dict[str, Any]


def to_json(document: Document) -> str:
    return json.dumps(document, indent=1) + "\n"


def plan_document(plan: PlannedModels) -> Document:
    head: Document = {
        "format": FORMAT,
        "name": plan.name,
        "cpu": plan.cpu,
        "clock_hz": plan.estimates.clock_hz,
        "optimize": plan.optimize,
        "estimated_code": plan.code,
        "tflm_ram": plan.tflm_ram,
        "models": [_model(model, plan) for model in plan.models],
    }
    document = head | layout_document(plan.layout)
    for device in document["devices"]:
        device |= plan.devices[device["name"]]
    for described, step in zip(document["steps"], plan.layout.steps, strict=True):
        described["estimated_cycles"] = plan.estimates.step_cycles(step)
    return document


def layout_document(layout: SolvedLayout) -> Document:
    return {
        "format": FORMAT,
        "ram": layout.ram,
        "constants": layout.constants,
        "lower_bound": layout.lower_bound,
        "devices": [{"name": device.name, "kind": device.kind} for device in layout.board.devices],
        "pools": [_pool(use, layout) for use in layout.pools],
        "buffers": [
            _buffer(buffer, address.base, address.offset, layout)
            for buffer, address in layout.program.addresses.items()
            if address and isinstance(address.base, str)
        ],
        "ties": list(map(asdict, layout.ties)),
        "overlaps": list(map(asdict, layout.overlaps)),
        "unplaced": [
            {"id": layout.program.ids[buffer], "size": buffer.size, "scope": buffer.scope}
            for buffer, address in layout.program.addresses.items()
            if address is None
        ],
        "steps": list(_steps(layout)),
    }


def _model(model: PlannedModel, plan: PlannedModels) -> Document:
    def port(aliases: Aliases, tensor: Tensor, buffer: Buffer) -> Document:
        pooled = isinstance(layout.program.addresses.get(buffer), Address)
        described = {"name": tensor.name, "size": tensor.size, **_tensor(tensor)}
        described["aliases"] = aliases.names(tensor)
        if change := model.changed_ports.get(tensor):
            described |= {
                "original": _tensor(change.original),
                "channels_last": change.channels_last,
            }
        if hopping := model.hopping_ports.get(tensor):
            described |= {"window": hopping.window.shape, "time_axis": hopping.axis}
        return described | {"buffer": layout.program.ids[buffer] if pooled else None}

    entry, layout, imported = model.entry, plan.layout, model.imported
    return {
        "name": model.name,
        "file": model.path.name,
        "chain": [file.path.name for file in model.files] if len(model.files) > 1 else None,
        "signature": imported.signature,
        "inputs": list(map(partial(port, imported.input_aliases), model.inputs, entry.inputs)),
        "outputs": list(map(partial(port, imported.output_aliases), model.outputs, entry.outputs)),
        "io_size": sum(tensor.size for tensor in model.inputs + model.outputs),
        "streamed_input": model.streamed_input and model.streamed_input.position,
        "streamed_output": model.streamed_output and model.streamed_output.position,
        "histories": model.histories.size if model.histories else 0,
        "estimated_cycles": model.cycles,
        "estimated_waits": model.waits,
        "estimated_instructions": model.instructions,
        "limits_of_estimate": list(plan.limits_of_estimate(model)),
        "tflm_arena": model.tflm_arena,
        "pruned": asdict(model.pruned),
        "plain_peak": model.plain_peak,
        "savings": dict(model.savings),
        "speed_scratch": model.spent,
    }


def _tensor(tensor: Tensor) -> Document:
    described: Document = {"dtype": tensor.dtype.value, "shape": tensor.shape}
    if (quantization := tensor.quantization) and not quantization.per_channel:
        described |= {"scale": quantization.scales[0], "zero_point": quantization.zero_points[0]}
    return described


def _pool(use: PoolUse, layout: Layout) -> Document:
    pool = use.pool
    return {
        "name": pool.name,
        "kind": pool.kind.value,
        "size": use.size,
        "capacity": pool.capacity,
        "lower_bound": use.lower_bound,
        "alignment": pool.alignment,
        "base_alignment": use.alignment,
        "devices": [d.name for d in layout.board.devices if pool.reached_by(d.name)],
        "section": pool.section,
        "region": pool.region,
        "io": pool.io,
        "overflow": pool.overflow,
        "external": pool.external,
        "reserved": pool.reserved,
        "device_memory": pool.device_memory,
        "speed": asdict(pool.speed) | {"burst_bytes": dict(pool.speed.burst_bytes)},
        "traffic": use.traffic,
    }


def _buffer(buffer: Buffer, pool: str, offset: int, layout: Layout) -> Document:
    described = {
        "id": layout.program.ids[buffer],
        "pool": pool,
        "offset": offset,
        "size": buffer.size,
        "scope": buffer.scope,
        "kind": buffer.kind.value,
        "alignment": buffer.alignment,
        "lifetime": [{"start": s.start, "end": s.stop} for s in layout.lifetimes[buffer]],
    }
    if tensor := buffer.tensor:
        described["tensor"] = {"index": tensor.index, "size": tensor.size, **_tensor(tensor)}
    return described


def _steps(layout: Layout) -> Iterator[Document]:
    ids = layout.program.ids
    streams: dict[Stream, int] = {}
    for step in layout.steps:
        statement = step.statement
        described: Document = {"device": statement.device, "function": step.entry.function.name}
        if not isinstance(statement, Condition) and statement.source:
            described["operator"] = asdict(statement.source)
        if isinstance(statement, Launch):
            used = dict.fromkeys(operand.buffer for operand in statement.operands)
            described |= {
                "kind": "kernel",
                "kernel": statement.kernel.name,
                "scratch": sum(b.size or 0 for b in used if b.kind is BufferKind.SCRATCH),
            }
            if tile := statement.tile:
                ends = {"start": tile.indices.start, "end": tile.indices.stop}
                described["tile"] = {"axis": tile.axis, **ends, "length": tile.length}
        else:
            described["kind"] = "test" if isinstance(statement, Condition) else "view"
        described["buffers"] = [ids[buffer] for buffer in step.buffers if buffer in ids]
        if stream := step.stream:
            number = streams.setdefault(stream, len(streams))
            described["stream"] = {"number": number, "band": stream.band, "upward": stream.upward}
        yield described
