"""Runs operators on an Arm Ethos-U55 or U65, with command streams from Vela.

This module holds only what boards without that NPU need too. The rest starts in `backend`.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from snugfit.backends.ethosu.payload import Payload
from snugfit.errors import InputError
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Custom, Opaque

KINDS = (*(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)), "ethos-u65-256", "ethos-u65-512")

CUSTOM_NAME = "ethos-u"  # of the operator that Vela writes for each part
OWN_INPUTS = 4  # of that operator, before the part's: commands, weights, scratch and fast scratch

_COMMANDS = Opaque(
    "Vela's commands, which run only on a board with an Ethos-U55 or U65", effects=True
)


def as_compiled(operator: Operator) -> Operator:
    """Vela's operator, without the inputs that are the NPU's own: its scratch is no state."""
    return replace(operator, operation=_COMMANDS, inputs=operator.inputs[OWN_INPUTS:])


def kinds_compiled_for(graph: Graph) -> Iterator[str]:
    """As each part's commands state it. Damaged ones are for the backend to complain of."""
    for operator in graph.operators:
        if isinstance(custom := operator.operation, Custom) and custom.name == CUSTOM_NAME:
            for commands in (x.data for x in operator.inputs[:1] if x.data is not None):
                with suppress(InputError):
                    yield Payload.parse(commands.tobytes()).kind


def is_compiled(operator: Operator) -> bool:
    return operator.operation is _COMMANDS
