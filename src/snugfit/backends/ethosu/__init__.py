"""Runs operators on an Arm Ethos-U55 or U65, with command streams from Vela.

This module holds only what boards without that NPU need too. The rest starts in `backend`.
"""

from dataclasses import replace

from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations import Custom, Opaque

KINDS = (*(f"ethos-u55-{macs}" for macs in (32, 64, 128, 256)), "ethos-u65-256", "ethos-u65-512")

CUSTOM_NAME = "ethos-u"  # of the operator that Vela writes for each part
OWN_INPUTS = 4  # of that operator, before the part's: commands, weights, scratch and fast scratch

_NO_NPU = Opaque("Vela's commands, which run only on an Ethos-U, as with --board corstone-300")


def is_compiled(operator: Operator) -> bool:
    return isinstance(operator.operation, Custom) and operator.operation.name == CUSTOM_NAME


def strand_commands(graph: Graph) -> Graph:
    """Vela's operators that no NPU took are not for the firmware to define, and have no state."""
    operators = (
        replace(op, operation=_NO_NPU, inputs=op.inputs[OWN_INPUTS:]) if is_compiled(op) else op
        for op in graph.operators
    )
    return replace(graph, operators=tuple(operators))
