"""What the summary says of inputs and outputs that options have changed, or could not."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from snugfit.errors import first_few, quoted
from snugfit.ir.buffer import Buffer
from snugfit.ir.layout import Layout
from snugfit.ir.tensor import DType, Tensor
from snugfit.planned import ChangedPort, PlannedModel

_MOST_LISTED = 5


def change_notes(model: PlannedModel) -> Iterator[str]:
    for kind, ports in (("Input", model.inputs), ("Output", model.outputs)):
        changes = filter(None, map(model.changed_ports.get, dict.fromkeys(ports)))
        yield from (f"{kind} {_change(change)}" for change in changes)
    yield from _unchanged(model)
    yield from _no_longer_alike(model)


def stream_notes(model: PlannedModel, layout: Layout) -> Iterator[str]:
    entry = model.entry
    if (streamed := model.streamed_input) and _is_whole(entry.inputs[streamed.position], layout):
        yield (
            f"Input {streamed.frame.name!r} is stored whole: its readers do not run by rows, "
            "or they do better with all of it at hand."
        )
    if streamed and not streamed.interleaved:
        frame = streamed.frame
        if frame.height != model.inputs[streamed.position].height:
            size = frame.size // frame.height
            yield f"Input {frame.name!r} is asked for in {frame.height} rows of {size} bytes."
    if (streamed := model.streamed_output) and _is_whole(entry.outputs[streamed.position], layout):
        yield (
            f"Output {streamed.frame.name!r} is stored whole: it cannot be computed by rows, "
            "or that would save no RAM."
        )


def _change(change: ChangedPort) -> str:
    port = change.port
    facts = [_type(port), *["channels last"] * change.channels_last]
    if change.quantized and port.quantization:
        facts.append(f"scale {np.float32(port.quantization.scales[0])!s}, zero point {port.zero}")
    return f"{quoted(port.name)} is {', '.join(facts)}; the file has {_type(change.original)}."


def _type(tensor: Tensor) -> str:
    return f"{tensor.dtype.value} {list(tensor.shape)}"


def _unchanged(model: PlannedModel) -> Iterator[str]:
    changes = model.changed_ports.values()
    floats = [quoted(t.name) for t in model.inputs + model.outputs if t.dtype is DType.FLOAT32]
    if model.quantized_io and floats:
        outcome = "leaves" if any(each.quantized for each in changes) else "changes nothing for"
        yield (
            f"--quantized-io {outcome} {first_few(floats, _MOST_LISTED)}: a float input must be "
            "quantized at once, with one scale, and a float output come straight from integers."
        )
    elif model.quantized_io and not any(each.quantized for each in changes):
        yield "--quantized-io changes nothing: no input or output is float32."
    if model.channels_last and not any(each.channels_last for each in changes):
        yield "--channels-last changes nothing: no input or output would lose a transpose by it."


def _no_longer_alike(model: PlannedModel) -> Iterator[str]:
    """Firmware that feeds an output back by hand would go wrong without a sign."""
    if len(model.inputs) == 1 or len(model.outputs) == 1:
        return

    def forms(port: Tensor) -> tuple[object, object]:
        change = model.changed_ports.get(port)
        old, turned = (change.original, change.channels_last) if change else (port, False)
        return (_type(old), old.quantization), (_type(port), port.quantization, turned)

    pairs = [(o, i) for o, i in product(model.outputs, model.inputs) if forms(o)[0] == forms(i)[0]]
    alike = {output for output, fed in pairs if forms(output) == forms(fed)}
    if names := [quoted(output.name) for output, _ in pairs if output not in alike]:
        yield (
            f"No longer in the form of an input: {first_few(names, _MOST_LISTED)}. To feed one "
            "back, convert it or use --state OUTPUT=INPUT."
        )


def _is_whole(callback: Buffer, layout: Layout) -> bool:
    (launch,) = (x for x in layout.launches if any(o.buffer is callback for o in x.operands))
    return not any(operand.rows and operand.rows.ring for operand in launch.operands)
