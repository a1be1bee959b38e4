"""The names in C of the functions and macros that go by what a model's author called its ports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from snugfit.codegen.names import Namespace, identifier
from snugfit.frontends.aliases import Aliases
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModel

FIELD_MACROS = (
    *("SIZE", "RANK", "SHAPE", "TYPE", "SCALE", "ZERO_POINT", "ALIGNMENT"),
    *("ROWS", "ROW_SIZE"),
)
# Claimed after every field has its name, so that they take none from a field.
_FURTHER_MACROS = ("COUNT", "WINDOW_LENGTH", "HOP_LENGTH")
_CONVERSIONS = {"input": "quantize", "output": "dequantize"}


@dataclass(frozen=True)
class Accessor:
    """One name of a port in C. The header declares those of the functions that apply to it."""

    name: str  # the signature's, or else the tensor's
    macro: str  # what its macros start with; that may be the field's own
    getter: str  # gives its address
    setter: str  # takes its address, if it is in the caller's memory
    converter: str  # quantizes a value of an input, or dequantizes one of an output


def name_accessors(
    model: PlannedModel, fields: Sequence[str], names: Namespace
) -> list[tuple[Accessor, ...]]:
    """At least one for each input, and then for each output. `fields` are in that order too."""
    inputs = list(_names(model.inputs, model.imported.input_aliases))
    outputs = list(_names(model.outputs, model.imported.output_aliases))
    on_both_sides = {x for own in inputs for x in own} & {x for own in outputs for x in own}

    def accessor(kind: str, field: str, tensor: Tensor, name: str) -> Accessor:
        is_own = name == tensor.name or identifier(name).upper() == field.upper()
        if is_own and names.try_macros(model.name, field, _FURTHER_MACROS):
            stem = field
        else:
            every, stem = (*FIELD_MACROS, *_FURTHER_MACROS), identifier(name)
            if is_own or name in on_both_sides or not names.try_macros(model.name, stem, every):
                stem = names.claim(model.name, f"{kind}_{name}", every)
        verbs = (kind, f"set_{kind}", _CONVERSIONS[kind])
        functions = names.claim_functions([f"{model.name}_{verb}" for verb in verbs], name)
        return Accessor(name, f"{model.name}_{stem}".upper(), *functions)

    kinds = ["input"] * len(inputs) + ["output"] * len(outputs)
    ports = zip(kinds, fields, model.inputs + model.outputs, inputs + outputs, strict=True)
    return [tuple(accessor(kind, field, t, x) for x in own) for kind, field, t, own in ports]


def _names(ports: Sequence[Tensor], aliases: Aliases) -> Iterator[Sequence[str]]:
    """Where one tensor is several ports, each takes an alias, and the last takes the rest."""
    left = {port: list(aliases.names(port)) for port in ports}
    last = {port: position for position, port in enumerate(ports)}
    for position, port in enumerate(ports):
        count = len(left[port]) if position == last[port] else 1
        yield left[port][:count] or [port.name]
        del left[port][:count]
