"""What the summary says of inputs and outputs, and of the options that change them."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from snugfit.errors import first_few, quoted
from snugfit.frontends.aliases import Aliases
from snugfit.ir.buffer import Buffer
from snugfit.ir.layout import Layout
from snugfit.ir.tensor import DType, Tensor
from snugfit.planned import ChangedPort, PlannedModel

_MOST_LISTED = 5
_MOST_ROWS = 12


def port_tables(model: PlannedModel, named: bool) -> Iterator[str]:
    """Both have the same columns."""
    tables = {kind: list(_rows(model, ports, aliases)) for kind, ports, aliases in _sides(model)}
    shown = [row for rows in tables.values() for row in rows[:_MOST_ROWS]]
    name_width, type_width = (max((len(row[n]) for row in shown), default=0) for n in (0, 1))
    for kind, rows in tables.items():
        if rows:
            yield f"{kind}s{f' of {model.name}' if named else ''}"
        for name, form, facts in rows[:_MOST_ROWS]:
            yield f"  {name:<{name_width}}  {form:<{type_width}}  {facts}".rstrip()
        if len(rows) > _MOST_ROWS:
            yield f"  and {len(rows) - _MOST_ROWS} more, which plan.json lists"


def _sides(model: PlannedModel) -> Iterator[tuple[str, Sequence[Tensor], Aliases]]:
    yield "Input", model.inputs, model.imported.input_aliases
    yield "Output", model.outputs, model.imported.output_aliases


def _rows(
    model: PlannedModel, ports: Sequence[Tensor], aliases: Aliases
) -> Iterator[tuple[str, str, str]]:
    """In the signature's order, where there is one: a converter shuffles the model's own."""
    order = {name: position for position, name in enumerate(aliases.meanings)}
    for port in sorted(dict.fromkeys(ports), key=lambda t: order.get(aliases.label(t), len(order))):
        facts = [_scale(port)]
        if change := model.changed_ports.get(port):
            facts += ["channels last"] * change.channels_last
            facts.append(f"the file has {_type(change.original)}")
        names = ", ".join(quoted(name)[1:-1] for name in aliases.names(port) or [port.name])
        yield names, _type(port), "; ".join(filter(None, facts))


def change_notes(model: PlannedModel) -> Iterator[str]:
    """For a reader who has no table of the ports."""
    for kind, ports, aliases in _sides(model):
        changes = filter(None, map(model.changed_ports.get, dict.fromkeys(ports)))
        yield from (f"{kind} {quoted(aliases.label(x.port))} is {_change(x)}" for x in changes)
    yield from unchanged_notes(model)


def unchanged_notes(model: PlannedModel) -> Iterator[str]:
    yield from _unchanged(model)
    yield from _no_longer_alike(model)


def stream_notes(model: PlannedModel, layout: Layout) -> Iterator[str]:
    entry, imported = model.entry, model.imported
    if (streamed := model.streamed_input) and _is_whole(entry.inputs[streamed.position], layout):
        yield (
            f"Input {quoted(imported.input_aliases.label(model.inputs[streamed.position]))} is "
            "stored whole: its readers do not run by rows, or do better with all of it at hand."
        )
    if streamed and not streamed.interleaved:
        frame = streamed.frame
        if frame.height != model.inputs[streamed.position].height:
            size = frame.size // frame.height
            name = imported.input_aliases.label(model.inputs[streamed.position])
            yield f"Input {quoted(name)} is asked for in {frame.height} rows of {size} bytes."
    if (streamed := model.streamed_output) and _is_whole(entry.outputs[streamed.position], layout):
        yield (
            f"Output {quoted(imported.output_aliases.label(model.outputs[streamed.position]))} is "
            "stored whole: it cannot be computed by rows, or that would save no RAM."
        )


def _change(change: ChangedPort) -> str:
    port = change.port
    facts = [_type(port), *["channels last"] * change.channels_last]
    facts += [_scale(port)] * change.quantized
    return f"{', '.join(filter(None, facts))}; the file has {_type(change.original)}."


def _scale(tensor: Tensor) -> str:
    if not (quantization := tensor.quantization):
        return ""
    if quantization.per_channel:
        return f"a scale for each index of axis {quantization.axis}"
    return f"scale {np.float32(quantization.scales[0])!s}, zero point {tensor.zero}"


def _type(tensor: Tensor) -> str:
    return f"{tensor.dtype.value} {list(tensor.shape)}"


def _unchanged(model: PlannedModel) -> Iterator[str]:
    changes = model.changed_ports.values()
    floats = [
        quoted(aliases.label(port))
        for _, ports, aliases in _sides(model)
        for port in ports
        if port.dtype is DType.FLOAT32
    ]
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
    label = model.imported.output_aliases.label
    if names := [quoted(label(output)) for output, _ in pairs if output not in alike]:
        yield (
            f"No longer in the form of an input: {first_few(names, _MOST_LISTED)}. To feed one "
            "back, convert it or use --state OUTPUT=INPUT."
        )


def _is_whole(callback: Buffer, layout: Layout) -> bool:
    (launch,) = (x for x in layout.launches if any(o.buffer is callback for o in x.operands))
    return not any(operand.rows and operand.rows.ring for operand in launch.operands)
