"""Runs operators on an Arm Ethos-U55 or U65, with command streams from Vela.

This module holds only what boards without that NPU need too. The rest starts in `backend`.
"""

from dataclasses import replace

from snugfit.ir.graph import Operator
from snugfit.ir.operations import Opaque

KINDS = (*(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)), "ethos-u65-256", "ethos-u65-512")

CUSTOM_NAME = "ethos-u"  # of the operator that Vela writes for each part
OWN_INPUTS = 4  # of that operator, before the part's: commands, weights, scratch and fast scratch

_COMMANDS = Opaque(
    "Vela's commands, which run only on an Ethos-U, as with --board corstone-300", effects=True
)


def as_compiled(operator: Operator) -> Operator:
    """Vela's operator, without the inputs that are the NPU's own: its scratch is no state."""
    return replace(operator, operation=_COMMANDS, inputs=operator.inputs[OWN_INPUTS:])


def is_compiled(operator: Operator) -> bool:
    return operator.operation is _COMMANDS
