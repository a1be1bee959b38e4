"""The scheduler's inputs, from a literal graph."""

from snugfit.backends import backend_for
from snugfit.board import Board
from snugfit.costs import CostModel
from snugfit.schedule import Boundary, Lowerer, Scheduler, Technique
from snugfit.schedule.liveness import Order
from snugfit.schedule.lowered import LoweredGraph

ALL = frozenset(Technique)


def lowerer_for(backend=None):
    board = Board()
    (cpu,) = board.devices
    return Lowerer({"cpu": backend or backend_for(cpu, board)}, CostModel(board, cpu))


def boundary(**fields):
    return Boundary(**{"borrowed": set(), "preserved": set(), "pins": {}, "alignment": 1} | fields)


def order_of(graph, techniques=ALL, backend=None, **fields):
    """With the operators as the graph has them."""
    lowerer = lowerer_for(backend=backend)
    lowered = LoweredGraph(graph, lowerer, boundary(**fields), techniques, {})
    return Order(lowered, lowered.operators)


def scheduler_of(graph, techniques=ALL, backend=None):
    return Scheduler([graph], lowerer_for(backend=backend), boundary(), techniques, saves_ram=True)


def names(buffers):
    return [buffer.name for buffer in buffers]
