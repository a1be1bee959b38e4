"""Device memory and scope copies on the built-in `adreno` board. Nothing here runs on a GPU."""

from collections.abc import Sequence
from dataclasses import replace

import snugfit
from benchmarks.corpus import Baseline, corpus_folder
from benchmarks.markdown import Cell, table
from snugfit.board import Board, find_board
from snugfit.ir.launch import Launch
from snugfit.ir.layout import Layout

MODELS = ("resnet_float", "vww_float", "mp_blazeface")
POOL = "gpu_memory"
FORMS = {
    "pooled": {},
    "pooled, float16": {"storage": "float16"},
    "image objects": {"images_over_buffers": False},
    "image objects, limit 100": {"images_over_buffers": False, "texture_spatial_limit": 100},
}


def device_memory(_models: Sequence[Baseline], _cpus: Sequence[str]) -> str:
    """Of its own three models, since those with baselines are not float."""
    header = ["Model", "Form", "Device memory", "One for each tensor", "Share"]
    header += ["Lower bound", "Ratio", "Scope copies", "After folding"]
    return table(header, [measure(model, form) for model in MODELS for form in FORMS])


def measure(model: str, form: str) -> list[Cell]:
    plan = snugfit.plan(corpus_folder() / "models" / f"{model}.tflite", board=_board(form))
    layout, copies = plan._planned.layout, plan._planned.models[0].scope_copies
    used, separate, bound = layout.device_memory, _one_for_each(layout), _most_live(layout)
    sizes = [used, separate, used / separate, bound, used / bound]
    return [model, form, *sizes, copies.before_folding, copies.after_folding]


def _board(form: str) -> Board:
    board = find_board("adreno")
    cpu, gpu = board.devices
    properties = tuple((dict(gpu.properties) | FORMS[form]).items())
    return replace(board, devices=(cpu, replace(gpu, properties=properties)))


def _one_for_each(layout: Layout) -> int:
    """The tensors that are written on the device. Views and fused activations are not."""
    launches = (step.statement for step in layout.steps if isinstance(step.statement, Launch))
    results = {o.buffer for launch in launches for o in launch.operands if o.name == "output"}
    addresses = layout.program.addresses
    return sum(buffer.size for buffer in results if addresses[buffer].base == POOL)


def _most_live(layout: Layout) -> int:
    """What any placement of the schedule needs, whatever objects the bytes are cut into."""
    placed = [(b, at.offset) for b, at in layout.program.addresses.items() if at.base == POOL]

    def live(step: int) -> int:
        covered = end = 0
        now = (
            (offset, offset + buffer.size)
            for buffer, offset in placed
            if any(step in span for span in layout.lifetimes[buffer])
        )
        for start, stop in sorted(now):  # views overlap
            covered, end = covered + max(stop - max(start, end), 0), max(end, stop)
        return covered

    return max(map(live, range(len(layout.steps))))
