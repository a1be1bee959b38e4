"""What TFLite Micro's greedy planner needs for a graph's tensors, for comparison."""

from collections.abc import Sequence

from snugfit import solver
from snugfit.frontends.imported import ImportedModel
from snugfit.ir.graph import Graph
from snugfit.ir.program import Program
from snugfit.sizes import align_up

_ALIGNMENT = 16


def tflm_arena(model: ImportedModel) -> int:
    """The head of its arena, less any scratch that its kernels ask for."""
    graph = model.as_filed or model.graph
    offline = [t.arena_offset + t.size for t in graph.tensors if t.arena_offset is not None]
    return align_up(max(offline), _ALIGNMENT) if offline else greedy_arena(graph)


def greedy_arena(graph: Graph) -> int:
    first, last = dict.fromkeys(graph.inputs, 0), dict.fromkeys(graph.inputs, 0)
    for time, operator in enumerate(graph.operators, start=1):
        first |= dict.fromkeys(operator.outputs, time)
        last |= dict.fromkeys(operator.inputs + operator.outputs, time)
    last |= dict.fromkeys(graph.outputs, len(graph.operators))
    buffers = [
        solver.Buffer(
            str(number),
            align_up(tensor.size, _ALIGNMENT),
            lifetime=(solver.Interval(first[tensor], last[tensor] + 1),),
        )
        for number, tensor in enumerate(sorted(first, key=lambda tensor: tensor.index or 0))
    ]
    return greedy_head(buffers)


def greedy_head(buffers: Sequence[solver.Buffer]) -> int:
    """The bytes that it takes for these, given in the file's order."""
    problem = solver.Problem((solver.Pool("arena"),), tuple(buffers))
    slots = solver.first_fit(problem, _greedy_order(buffers))
    return max((slots[buffer.id].offset + buffer.size for buffer in buffers), default=0)


def greedy_algorithm(program: Program) -> solver.Algorithm:
    """Places the buffers of a program that runs a file's operators as they are."""
    index = {name: buffer.tensor.index for buffer, name in program.ids.items() if buffer.tensor}

    def place(problem: solver.Problem, _pressure: int) -> dict[str, solver.Slot]:
        filed = sorted(problem.buffers, key=lambda buffer: index.get(buffer.id) or 0)
        return solver.first_fit(problem, _greedy_order(filed))

    return place


def _greedy_order(buffers: Sequence[solver.Buffer]) -> list[str]:
    """After the fixed ones the largest comes first, and among equals the last in the file."""
    rising = sorted(
        buffers, key=lambda each: (each.fixed_offset is not None, align_up(each.size, _ALIGNMENT))
    )
    return [buffer.id for buffer in reversed(rising)]
