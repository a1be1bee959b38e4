"""The summary's last lines: what Snugfit chose, and what it leaves to the user."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from snugfit.backends.emitter import emitter_of
from snugfit.codegen.interface import required_functions
from snugfit.errors import first_few, quoted
from snugfit.frontends import ModelPath
from snugfit.frontends.imported import ImportedModel
from snugfit.ir.graph import Source
from snugfit.ir.launch import Launch
from snugfit.planned import Hint, PlannedModel, PlannedModels
from snugfit.report.feedback import feedback_notes
from snugfit.report.hops import saving_notes, window_notes
from snugfit.report.ports import stream_notes, unchanged_notes
from snugfit.report.spills import spill_notes
from snugfit.tflm.faults import tflm_faults
from snugfit.tflm.obstacles import tflm_lacks

_WORTH_TELLING = 0.8  # a schedule that needs less than this share of the chosen one's RAM
_SLOW_SHARE = 0.1  # of the estimated cycles
_MOST_LISTED = 5


def notes(plan: PlannedModels, hints: Sequence[Hint]) -> Iterator[str]:
    for device in plan.devices.values():
        yield from (f"Warning: {warning}" for warning in device.get("warnings", ()))
    if opaque := sorted({x.kernel.name for x in plan.layout.launches if not emitter_of(x)}):
        yield f"Planned without kernels, so without their scratch: {', '.join(opaque)}"
    if required := required_functions(plan):
        yield f"The firmware must supply these functions: {', '.join(required)}"
    yield from spill_notes(plan)
    for model in plan.models:
        prefix = f"{model.name}: " if len(plan.models) > 1 else ""
        for file in model.files:
            label = f"{ModelPath.of(file.path).stem}: " if len(model.files) > 1 else prefix
            yield from (label + x for x in (*_choices(file.imported), *_differences(file.imported)))
        ports = (*unchanged_notes(model), *stream_notes(model, plan.layout))
        for note in (*ports, *window_notes(model), *saving_notes(model, plan.optimize, hints)):
            yield prefix + note
        yield from (prefix + note for note in _slow_layers(model, plan))
        yield from _ram_advice(model, plan)
        # An indented line is to be pasted.
        yield from (x if x.startswith(" ") else prefix + x for x in feedback_notes(model))
    for hint in (each for each in hints if each.cycles is None):
        saved = (plan.layout.ram - hint.ram) / plan.layout.ram
        yield f"With {' '.join(hint.options)}, RAM would be {hint.ram:,} bytes, {saved:.0%} less."


def _choices(file: ImportedModel) -> Iterator[str]:
    if file.other_signatures:
        taken = "the first subgraph" if file.signature is None else quoted(file.signature)
        others = first_few(map(quoted, file.other_signatures), _MOST_LISTED)
        yield f"Signature: {taken}; --signature can choose {others}."
    if hidden := file.input_aliases.hidden + file.output_aliases.hidden:
        yield (
            f"Left out the signature's {first_few(map(quoted, hidden), _MOST_LISTED)}: "
            "each would be mistaken for another tensor. Use the tensors' own names."
        )
    if file.bound_axes:
        inputs = defaultdict(list)
        for each in file.bound_axes:
            inputs[each.axis, each.length].append(quoted(each.input))
        axes = (
            f"axis {a} of {first_few(sorted(names), 2)} to {n}" for (a, n), names in inputs.items()
        )
        yield f"Bound the open {', '.join(axes)}; --shape gives other lengths."
    yield from file.remarks


def _differences(file: ImportedModel) -> Iterator[str]:
    if lacking := first_few(tflm_lacks(file), _MOST_LISTED):
        yield f"TFLite Micro (TFLM) cannot run this file: it lacks {lacking}."
    operators = defaultdict(list)
    for source, fault in tflm_faults(file).items():
        operators[fault].append(str(source))
    for fault, sources in operators.items():
        yield (
            f"Differs from TFLite Micro (TFLM) at {', '.join(sources)}: TFLM {fault}, "
            "and Snugfit computes what the file means."
        )


def _slow_layers(model: PlannedModel, plan: PlannedModels) -> Iterator[str]:
    """Layers that are general for one reason count together, since one change mends them all."""
    cycles: dict[str, Counter[Source]] = defaultdict(Counter)
    for step in plan.layout.steps:
        launch = step.statement
        own = step.entry.function.name == model.name
        if own and isinstance(launch, Launch) and launch.source and launch.why_general:
            cycles[launch.why_general][launch.source] += plan.estimates.step_cycles(step)
    for why, layers in sorted(cycles.items(), key=lambda item: -item[1].total()):
        if layers.total() <= _SLOW_SHARE * model.cycles:
            return
        # Every layer that is slow by itself is named.
        alone = sum(count > _SLOW_SHARE * model.cycles for count in layers.values())
        names = first_few((str(layer) for layer, _ in layers.most_common()), max(alone, 2))
        share = min(layers.total() / model.cycles, 1)
        cause = f"{'It' if len(layers) == 1 else 'Each'} runs a general kernel, because {why}"
        yield f"Slow, at {share:.0%} of the time: {names}. {cause}."


def _ram_advice(model: PlannedModel, plan: PlannedModels) -> Iterator[str]:
    if plan.layout.overflow:
        return  # the least peak takes no account of which pool holds what
    least = (model.least_peak or model.peak) + plan.layout.state
    if least < _WORTH_TELLING * (model.peak + plan.layout.state):
        yield f"About {least:,} bytes would do for a slower {model.name}: see `plan --tradeoff`."
