"""What the summary says of windows over time, and of models in a chain."""

from collections.abc import Iterator, Sequence

import numpy as np

from snugfit.errors import quoted
from snugfit.ir.tensor import Tensor
from snugfit.planned import Hint, PlannedModel


def window_notes(model: PlannedModel) -> Iterator[str]:
    for port, hopping in model.hopping_ports.items():
        steps = _steps(port.shape[hopping.axis], hopping.window, hopping.axis)
        yield f"Input {quoted(port.name)} is {steps}."
    for file in model.files:
        for joint in file.joints:
            fed, name = joint.input, f"{quoted(joint.input.name)} of {file.path.name}"
            if joint.axis is not None:
                yield f"Each run gives {name} {_steps(joint.shape[joint.axis], fed, joint.axis)}."
            if joint.output.quantization not in (None, fed.quantization) and fed.quantization:
                yield (
                    f"Warning: {name} has {_scale(fed)}, but takes values with "
                    f"{_scale(joint.output)} as they are stored."
                )


def saving_notes(model: PlannedModel, hints: Sequence[Hint]) -> Iterator[str]:
    if not (histories := model.histories):
        return
    whole = next((hint for hint in hints if hint.cycles and not hint.options), None)
    if not histories.keeps_results:
        why = (
            "keeping results too would need more RAM"
            if histories.sizes
            else "no result can be reused"
        )
        yield f"The library keeps the window and computes it afresh: {why}."
    elif whole and whole.cycles and model.cycles:
        yield (
            f"With {histories.size:,} bytes of histories, a run takes "
            f"{model.cycles / whole.cycles:.1%} of the {whole.cycles:,} modelled cycles "
            "for a whole window."
        )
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
