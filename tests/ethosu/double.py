"""Runs a library against the test double of the driver in firmware.c.jinja."""

import json
from pathlib import Path

import jinja2

import snugfit
from snugfit.board import Board, Device, Pool
from snugfit.codegen.interface import interfaces_of
from snugfit.frontends import read_model
from snugfit.frontends.tflite.writer import excerpt
from snugfit.verification.targets import build_and_run

U65 = Board(
    (Device("cpu", "cortex-m55"), Device("npu", "ethos-u65-256")),
    (Pool("sram", capacity=64 * 1024, devices=("npu",)), Pool("dram")),
)


def parts_of(plan):
    """From plan.json."""
    return json.loads(plan.to_json())["devices"][1]["parts"]


def tensors_of(part, role):
    return [
        tensor | {"region": region["region"]}
        for region in part["regions"]
        for tensor in region["tensors"]
        if tensor["role"] == role
    ]


def run_with_double(library, original, inputs, folder, *, target="host", fast_memory=0, kept=()):
    """The bytes of all outputs. The library is named `model`; `original` is as before Vela."""
    library.write(folder)
    graph = read_model(original).graph
    parts = [
        {"inputs": tensors_of(part, "input"), "outputs": tensors_of(part, "output")}
        for part in parts_of(library.plan)
    ]
    for number, part in enumerate(parts):
        path = folder / f"part{number}.tflite"
        path.write_bytes(_between(graph, part["inputs"], part["outputs"]))
        snugfit.compile(path, cpu=library.plan._planned.cpu, optimize="none").write(folder)

    text = Path(__file__).with_name("firmware.c.jinja").read_text()
    (folder / "firmware.c").write_text(
        jinja2.Template(text, trim_blocks=True, undefined=jinja2.StrictUndefined).render(
            interface=interfaces_of(library.plan._planned)[0],
            parts=parts,
            inputs=[array.tobytes() for array in inputs],
            fast_memory=fast_memory,
            kept=kept,
        )
    )
    outcome = build_and_run(sorted(folder.glob("*.c")), folder / "build", target=target)
    assert outcome.status == 0, outcome.explain()
    return bytes.fromhex(outcome.output)


def _between(graph, first, last):
    named = {tensor.name: tensor for tensor in graph.tensors}
    inputs, outputs = (
        [named[tensor["name"].removesuffix("@npu")] for tensor in side] for side in (first, last)
    )
    needed, origins = set(outputs), []
    for operator in reversed(graph.operators):
        if (needed - set(inputs)).intersection(operator.outputs):
            needed.update(operator.inputs)
            origins.insert(0, operator.origin)
    return excerpt(list(dict.fromkeys(origins)), inputs, outputs)
