"""The memory summary that `compile` and `plan` print."""

from collections.abc import Iterator

from snugfit.board import PoolKind
from snugfit.ir.layout import Layout
from snugfit.planned import PlannedModel, PlannedModels
from snugfit.planner.tflm_arena import tflm_arena
from snugfit.report.devices import devices_summary
from snugfit.report.notes import notes


def summary(plan: PlannedModels) -> str:
    layout = plan.layout
    arena = max(tflm_arena(model.imported) for model in plan.models) + layout.state
    ratio = f"{arena / layout.ram:.2f} times our RAM" if layout.ram else ""
    ratio = "" if layout.device_memory else ratio
    lines = [
        f"{plan.name}: {plan.cpu}, optimized for {plan.optimize}",
        _row("RAM", layout.ram),
        *([_row("of which state", layout.state)] if layout.state else []),
        _row("Lower bound", layout.lower_bound, "for this schedule"),
        _row("TFLM's planner", arena, ratio),
        *([_row("Device memory", layout.device_memory)] if layout.device_memory else []),
        _row("Constants", layout.constants),
        *_pools(layout),
    ]
    for model in plan.models:
        lines += _savings(model, named=len(plan.models) > 1)
        if len(layout.board.devices) > 1:
            lines += devices_summary(model, layout, named=len(plan.models) > 1)
    lines += notes(plan)
    return "\n".join(lines)


def _row(label: str, size: int, note: str = "") -> str:
    return f"  {label:<22}{size:>12,} bytes  {note}".rstrip()


def _pools(layout: Layout) -> Iterator[str]:
    if len(layout.pools) <= len(PoolKind) and all(u.pool.capacity is None for u in layout.pools):
        return
    traffic = sum(use.traffic for use in layout.pools) or 1
    yield "Pools"
    for use in layout.pools:
        pool = use.pool
        capacity = "unlimited" if pool.capacity is None else f"{pool.capacity:,}"
        note = f"of {capacity}; {pool.kind.value}; {use.traffic / traffic:.0%} of the traffic"
        yield _row(pool.name, use.size, note + ("; external" if pool.external else ""))


def _savings(model: PlannedModel, named: bool) -> Iterator[str]:
    if model.savings:
        yield f"Live at the peak{f' of {model.name}' if named else ''}"
        yield _row("whole tensors", model.plain_peak, "in the file's order, with scratch")
        yield from (_row(technique, -saved) for technique, saved in model.savings.items())
        yield _row("left", model.peak, "as estimated")
