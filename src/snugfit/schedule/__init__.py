"""`Graph` to `Program`: order, views, in-place results, overlap and row streaming.

The scheduler works from its own estimate of live bytes, and offers a few schedules for the
caller to rank by real placements. Nothing rests on the estimate: the checker proves the result.
"""

from collections.abc import Sequence, Set
from dataclasses import replace

from snugfit.ir.graph import Graph
from snugfit.ir.program import Function
from snugfit.schedule.assembly import assemble, assemble_function
from snugfit.schedule.control import Routine, nest
from snugfit.schedule.partition import Partition
from snugfit.schedule.scheduler import Scheduler
from snugfit.schedule.techniques import Technique
from snugfit.schedule.workload import Boundary, Kernels, Workload

__all__ = ["Boundary", "Kernels", "Partition", "Scheduler", "Technique", "assemble", "schedule"]


def schedule(
    forms: Sequence[Graph],
    kernels: Kernels,
    boundary: Boundary,
    techniques: Set[Technique],
    frugal: bool,
) -> Scheduler:
    """`forms` are graphs with the same inputs, outputs and results.

    Each subgraph gets one schedule: a small one if `frugal`, and else the fastest.
    """

    def routine(name: str, subgraph: Graph) -> Routine:
        ports = subgraph.inputs + subgraph.outputs
        if not subgraph.operators:
            return Routine(Function(name, tuple(kernels[tensor] for tensor in ports), ()), 0, 0)
        # The planner overlaps only at the top level, where a stream runs exactly once.
        inner = replace(boundary, borrowed=set(ports), preserved=set(), pins={}, nested=True)
        scheduler = schedule([subgraph], kernels, inner, techniques - {Technique.OVERLAP}, frugal)
        chosen = scheduler.frugal() if frugal else scheduler.fastest
        return Routine(assemble_function(name, chosen), chosen.peak, chosen.instructions)

    def workload(graph: Graph) -> Workload:
        nested = {op: nest(op, routine) for op in graph.operators if op.subgraphs}
        return Workload(graph, kernels, boundary, techniques, nested)

    return Scheduler(map(workload, forms))
