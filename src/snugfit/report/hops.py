"""What the summary says of windows over time, and of models in a chain."""

from collections.abc import Iterator, Sequence

import numpy as np

from snugfit.errors import first_few, quoted
from snugfit.ir.tensor import Tensor
from snugfit.planned import Hint, PlannedModel

_LITTLE_SAVED = 0.6  # as a share of a whole window's cycles
_MOST_LISTED = 2


def window_notes(model: PlannedModel) -> Iterator[str]:
    for port, hopping in model.hopping_ports.items():
        steps = _steps(port.shape[hopping.axis], hopping.window, hopping.axis)
        yield f"Input {quoted(model.imported.input_aliases.label(port))} is {steps}."
    for file in model.files:
        overlaps = any(joint.axis is not None for joint in file.joints)
        if overlaps and (file.state or any(t.variable for t in file.imported.graph.tensors)):
            yield (
                f"Warning: {file.path.name} keeps state of its own, and each step enters that on "
                "every run while it is in the window. If it expects each step once, give it a "
                "whole window at a time."
            )
        for joint in file.joints:
            fed = joint.input
            name = f"{quoted(file.imported.input_aliases.label(fed))} of {file.path.name}"
            if joint.axis is not None:
                yield f"Each run gives {name} {_steps(joint.shape[joint.axis], fed, joint.axis)}."
            if joint.output.quantization not in (None, fed.quantization) and fed.quantization:
                yield (
                    f"Warning: {name} has {_scale(fed)}, but takes values with "
                    f"{_scale(joint.output)} as they are stored."
                )


def whole_window_cycles(hints: Sequence[Hint]) -> int | None:
    return next((hint.cycles for hint in hints if hint.cycles and not hint.options), None)


def saving_notes(model: PlannedModel, goal: str, hints: Sequence[Hint]) -> Iterator[str]:
    if not (histories := model.histories):
        return
    whole = whole_window_cycles(hints)
    if not histories.keeps_results:
        why = (
            "keeping results too would need more RAM"
            if histories.sizes
            else "no result can be reused"
        )
        why = "--optimize none reuses nothing" if goal == "none" else why
        yield f"The library keeps the window and computes it afresh: {why}."
    is_thrifty = goal == "none" or histories.size < max(histories.sizes, default=0) / 2
    if histories.ends and whole and model.cycles > _LITTLE_SAVED * whole and not is_thrifty:
        ends = first_few(map(str, histories.ends), _MOST_LISTED)
        yield f"Reuse ends at {ends}. From there on, each run computes the whole window."
        if any(each.device != model.entry.host for each in model.computed.operators):
            yield f"Only the CPU reuses results: try --place '*={model.entry.host}'."
    for hint in hints:
        if hint.cycles and hint.options:
            yield (
                f"With {' '.join(hint.options)}, a run would take {hint.cycles:,} modelled cycles "
                f"and {hint.ram:,} bytes of RAM."
            )


def _steps(count: int, window: Tensor, axis: int) -> str:
    if count > (length := window.shape[axis]):
        return (
            f"{count:,} steps along axis {axis}, of which the model takes only the last {length:,}"
        )
    newest = "step" if count == 1 else f"{count:,} steps"
    return f"the newest {newest} of the window {list(window.shape)}, along axis {axis}"


def _scale(tensor: Tensor) -> str:
    assert tensor.quantization
    return f"scale {np.float32(tensor.quantization.scales[0])!s} and zero point {tensor.zero}"
