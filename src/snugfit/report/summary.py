"""The summary that `compile` and `plan` print."""

from collections.abc import Iterator, Sequence

from snugfit.board import PoolKind
from snugfit.board.waits import milliseconds
from snugfit.ir.buffer import BufferKind
from snugfit.ir.layout import Layout
from snugfit.ir.products import count_weights, multiply_accumulates
from snugfit.planned import Hint, PlannedModel, PlannedModels
from snugfit.report.devices import devices_summary
from snugfit.report.hops import whole_window_cycles
from snugfit.report.notes import notes
from snugfit.report.ports import port_tables


def summary(plan: PlannedModels, hints: Sequence[Hint] = ()) -> str:
    layout, named = plan.layout, len(plan.models) > 1
    lines = [
        f"{plan.name}: {plan.cpu}, optimized for {plan.optimize}",
        _row("RAM", layout.ram),
        *([_row("of which state", layout.state)] if layout.state else []),
        *([_row("Device memory", layout.device_memory)] if layout.device_memory else []),
        _flash(plan),
        *(line for model in plan.models for line in _time(model, plan, hints)),
        *_tflm(plan),
        _row("Lower bound", layout.lower_bound, "of RAM, for this schedule"),
        *(line for model in plan.models for line in port_tables(model, named)),
        *_pools(layout),
    ]
    for model in plan.models:
        lines += _pruned(model, named)
        # A plan that spills is made for few waits, and not for a low peak.
        if not layout.overflow:
            lines += _savings(model, named)
        if len(layout.board.devices) > 1:
            lines += devices_summary(model, plan, named)
    lines += notes(plan, hints)
    return "\n".join(lines)


def _row(label: str, size: int, note: str = "", unit: str = "bytes") -> str:
    return f"  {label:<22}{size:>12,} {unit:<6} {note}".rstrip()


def _flash(plan: PlannedModels) -> str:
    constants, code = plan.layout.constants, plan.code
    hosts = {model.entry.host for model in plan.models}
    what = "code" if all(x.device in hosts for x in plan.layout.launches) else "the CPU's kernels"
    parts = f"{constants:,} bytes of constants, and about {code:,} of {what}"
    return _row("Flash", constants + code, parts if code else "of constants")


def _tflm(plan: PlannedModels) -> Iterator[str]:
    theirs, ours = plan.tflm_ram, plan.layout.ram
    if theirs is None:
        return
    if plan.layout.device_memory:
        note = ", all on the CPU"
    elif ours > theirs:
        note = f"; Snugfit needs {ours - theirs:,} more"
        scratch = (x.size or 0 for x in plan.layout.program.ids if x.kind is BufferKind.SCRATCH)
        if any(model.entry.feedback for model in plan.models):
            note += ", and lets you feed outputs back"
        elif max(scratch, default=0) >= ours - theirs:
            note += ", but counts its kernels' scratch too"
    else:
        note = f"; Snugfit needs {theirs - ours:,} less" if ours < theirs else ", the same"
    yield _row("TFLM's planner", theirs, f"of RAM{note}")


def _time(model: PlannedModel, plan: PlannedModels, hints: Sequence[Hint]) -> Iterator[str]:
    label = f"Time of {model.name}" if len(plan.models) > 1 else "Time"
    note = "modelled estimate"
    if clock := plan.estimates.clock_hz:
        note += f"; {milliseconds(model.cycles, clock)}"
    yield _row(label, model.cycles, "; ".join([note, *plan.limits_of_estimate(model)]), "cycles")
    if model.waits:
        yield _row("of which memory waits", model.waits, unit="cycles")
    if model.histories and model.histories.keeps_results and (whole := whole_window_cycles(hints)):
        note = f"modelled; a hop takes {model.cycles / whole:.1%} of that"
        yield _row("Without --hop", whole, note, "cycles")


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


def _pruned(model: PlannedModel, named: bool) -> Iterator[str]:
    products = sum(multiply_accumulates(model.computed.operators).values())
    rows = (
        ("multiply-accumulates", model.pruned.multiply_accumulates, products),
        ("weights", model.pruned.weights, count_weights(model.computed)),
    )
    if model.pruned.multiply_accumulates:
        yield f"Removed{f' from {model.name}' if named else ''} by pruning"
        for label, removed, left in rows:
            yield _row(label, removed, unit=f"of {removed + left:,}")


def _savings(model: PlannedModel, named: bool) -> Iterator[str]:
    savings = {technique: saved for technique, saved in model.savings.items() if saved}
    if savings or model.spent:
        yield f"Live at the peak{f' of {model.name}' if named else ''}"
        yield _row("whole tensors", model.plain_peak, "in the file's order, with scratch")
        yield from (_row(technique, -saved) for technique, saved in savings.items())
        if model.spent:
            yield _row("scratch for speed", model.spent)
        yield _row("left", model.peak, "as estimated")
