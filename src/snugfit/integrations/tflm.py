"""TFLite Micro's offline memory plan: an offset for each tensor, in the model's metadata."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from snugfit import solver
from snugfit.board import Board, Pool
from snugfit.errors import InputError, UnsafePlanError, quoted
from snugfit.frontends import limits
from snugfit.frontends.tflite import decoding, writer
from snugfit.frontends.tflite.reader import OFFLINE_PLAN, Node, Reader
from snugfit.ir.program import Condition
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModels
from snugfit.planner.tflm_arena import greedy_head
from snugfit.sizes import align_up

# Being external keeps variables out of it: the interpreter holds those in its arena's tail.
ARENA = Pool("arena", alignment=16, external=True)
BOARD = Board(workspace_pools=(ARENA,))

_VERSION = 0
_LEFT_TO_THE_RUNTIME = -1
_HEADER_WORDS = 3
_VELA_OPERATOR = "ethos-u"
# Those whose reference kernels ask for scratch, which an offline plan cannot place.
_WITH_SCRATCH = {"UNIDIRECTIONAL_SEQUENCE_LSTM", "SVDF", "TRANSPOSE_CONV", "MEAN", "SUM", "ADD_N"}
_SCRATCH_PER_BYTE = 4  # of the output. An estimate: exact where the scratch holds its sums.
_SUBGRAPHS = {
    "IfOptions": ("then_subgraph_index", "else_subgraph_index"),
    "WhileOptions": ("cond_subgraph_index", "body_subgraph_index"),
    "CallOnceOptions": ("init_subgraph_index",),
}


def with_offline_plan(content: bytes, plan: PlannedModels, unplanned: int) -> bytes:
    """The model in the plan's order and with its offsets. The plan is of the file verbatim.

    `unplanned` is what the interpreter's own planner needs for the tensors.
    """
    # Planning read only the first subgraph, so the rest of the file may yet be damaged.
    with decoding(content) as reader:
        return _with_offline_plan(reader, plan, unplanned)


def _with_offline_plan(reader: Reader, plan: PlannedModels, unplanned: int) -> bytes:
    content = reader.content
    counts = _tensor_counts(reader)
    subgraphs = [reader.subgraph(index).nodes for index in range(len(counts))]
    if any(node.custom_name == _VELA_OPERATOR for nodes in subgraphs for node in nodes):
        raise InputError("Vela has compiled this model, and its commands depend on Vela's own plan")
    nodes = subgraphs[0]

    def written(order: Sequence[int], offsets: Mapping[int, int]) -> bytes:
        listed = (offsets.get(index, _LEFT_TO_THE_RUNTIME) for index in range(sum(counts)))
        words = np.array([_VERSION, len(counts), sum(counts), *listed], "<i4")
        return writer.reordered(content, order, {OFFLINE_PLAN: words.tobytes()})

    steps = (step.statement for step in plan.layout.steps)
    sources = (step.source for step in steps if not isinstance(step, Condition))
    order = [source.index for source in sources if source and source.index is not None]
    unchanged = written(range(len(nodes)), {})
    # Fixed offsets would cut up the room that a subgraph needs. And the tensors of an operator
    # that was dropped as dead would still get memory, all at once.
    if any(node.source.type in ("IF", "WHILE") for node in nodes) or len(order) < len(nodes):
        return unchanged

    placed = [
        (buffer.tensor.index, address.offset)
        for buffer, address in plan.layout.program.addresses.items()
        if buffer.tensor and buffer.size and address and address.base == ARENA.name
    ]
    # An output that is also an input, or listed twice, was planned as several copies.
    copies = Counter(index for index, _ in placed)
    withheld = _shadowing_variables(reader)
    offsets = {
        index: offset
        for index, offset in placed
        if index is not None and copies[index] == 1 and index not in withheld
    }
    if max(offsets.values(), default=0) > np.iinfo(np.int32).max:
        raise InputError("its tensors take over 2 GiB, which an offline plan cannot address")
    planned = written(order, offsets)
    after = _Lifetimes(Reader(planned))
    gain = unplanned - after.head()
    if not after.scratch:
        return planned if gain >= 0 else unchanged
    # Scratch goes first without a plan, but must make do with a plan's gaps.
    before = _Lifetimes(Reader(unchanged))
    has_room = after.head(after.scratch) <= before.head(before.scratch)
    return planned if gain > 0 and has_room else unchanged


def check_offline_plan(content: bytes) -> int:
    """Returns the bytes that the tensors take. Raises `UnsafePlanError` if it corrupts data."""
    with decoding(content) as reader:
        words = reader.offline_plan()
        if words is None:
            raise InputError(f"the model has no {OFFLINE_PLAN} plan to check")
        counts = _tensor_counts(reader)
        count = sum(counts)
        if len(words) < _HEADER_WORDS + count or words[2] != count:
            raise UnsafePlanError(f"the plan does not list the model's {count} tensors")
        if (lowest := words[_HEADER_WORDS:][:count].min(initial=0)) < _LEFT_TO_THE_RUNTIME:
            raise UnsafePlanError(f"the plan has an offset before the arena's start: {lowest:,}")
        for index, subgraph in _shadowing_variables(reader).items():
            own = words[_HEADER_WORDS + sum(counts[:subgraph]) + index]
            if own == _LEFT_TO_THE_RUNTIME != words[_HEADER_WORDS + index]:
                raise UnsafePlanError(
                    f"the plan gives tensor {index} an offset, so the interpreter gives no memory "
                    f"to the variable of that number in subgraph {subgraph}; leave it at -1"
                )
        lifetimes = _Lifetimes(reader)
        for life in lifetimes.lives:
            word = words[_HEADER_WORDS + sum(counts[: life.subgraph]) + (life.tensor.index or 0)]
            if word != _LEFT_TO_THE_RUNTIME and life.tensor.arena_offset is None:
                raise InputError(
                    f"the plan cannot be judged: it places {quoted(life.tensor.name)}, and Snugfit "
                    "does not know the size of that tensor's type"
                )
    planned = {
        f"{life.tensor.name} (subgraph {life.subgraph}, tensor {life.tensor.index})": life
        for life in lifetimes.lives
        if life.tensor.arena_offset is not None
    }
    buffers = (
        solver.Buffer(name, life.tensor.size, lifetime=tuple(life.intervals))
        for name, life in planned.items()
    )
    slots = {
        name: solver.Slot(ARENA.name, life.tensor.arena_offset or 0)
        for name, life in planned.items()
    }
    pool = solver.Pool(ARENA.name, alignment=ARENA.alignment)
    solver.check(solver.Problem((pool,), tuple(buffers)), slots)
    return lifetimes.head()


def fixes_offsets(content: bytes) -> bool:
    """False if the file leaves every tensor to the interpreter."""
    words = Reader(content).offline_plan()
    return words is not None and bool((words[_HEADER_WORDS:] != _LEFT_TO_THE_RUNTIME).any())


def _tensor_counts(reader: Reader) -> list[int]:
    return [len(graph["tensors"]) for graph in reader.model["subgraphs"]]


def _shadowing_variables(reader: Reader) -> dict[int, int]:
    """The tensor indices of variables in later subgraphs, each with its subgraph.

    To tell if a variable has an offset, the interpreter looks up its index in the first subgraph.
    """
    return {
        index: subgraph
        for subgraph, graph in enumerate(reader.model["subgraphs"])
        for index, tensor in enumerate(graph["tensors"] if subgraph else ())
        if tensor["is_variable"]
    }


@dataclass
class _Life:
    tensor: Tensor
    subgraph: int
    intervals: list[solver.Interval]


class _Lifetimes:
    """As the interpreter sees them: the file's order, with subgraphs inside their callers."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._time = 0
        self._lives: dict[Tensor, _Life] = {}
        self._velas_end = 0
        self.scratch: list[solver.Buffer] = []
        self._visit(0, depth=0)
        for life in self._lives.values():
            if life.tensor.variable:
                life.intervals = [solver.Interval(0, self._time)]
        self.lives = list(self._lives.values())

    def head(self, scratch: Sequence[solver.Buffer] = ()) -> int:
        """The bytes in use once the interpreter has fitted the rest around the plan.

        The rest is `scratch`, and the first subgraph's tensors that have no offset.
        """
        buffers = [
            solver.Buffer(
                str(number),
                align_up(life.tensor.size, ARENA.alignment),
                lifetime=tuple(life.intervals),
                fixed_offset=life.tensor.arena_offset,
            )
            for number, life in enumerate(sorted(self.lives, key=lambda x: x.tensor.index or 0))
            if life.tensor.arena_offset is not None or not (life.subgraph or life.tensor.variable)
        ]
        return align_up(max(self._velas_end, greedy_head([*buffers, *scratch])), ARENA.alignment)

    def _visit(self, index: int, depth: int) -> None:
        limits.check_limit("the nesting of subgraphs", depth, limits.MAX_NESTING)
        subgraph = self._reader.subgraph(index)
        first = dict.fromkeys(subgraph.inputs, self._time)
        last = dict.fromkeys(subgraph.inputs, self._tick())
        for node in subgraph.nodes:
            start = self._time
            # Even a loop's subgraphs share nothing: values pass through the operator's outputs.
            for callee in _called(node):
                self._visit(callee, depth + 1)
            read = list(filter(None, node.inputs))
            if node.custom_name == _VELA_OPERATOR:
                # Its scratch stands for the whole arena, and its commands say when inputs die.
                last |= dict.fromkeys((t for t in read if not t.variable), self._tick())
                ends = (t.arena_offset + t.size for t in read if t.arena_offset is not None)
                self._velas_end = max([self._velas_end, *ends])
                start, read = self._time, []
            last |= dict.fromkeys((*read, *node.outputs), self._tick())
            if node.source.type in _WITH_SCRATCH:
                size = _SCRATCH_PER_BYTE * sum(tensor.size for tensor in node.outputs)
                self.scratch.append(
                    solver.Buffer(
                        f"scratch {start}",
                        align_up(size, ARENA.alignment),
                        lifetime=(solver.Interval(start, self._time),),
                    )
                )
            for tensor in filter(None, (*node.inputs, *node.outputs)):
                first.setdefault(tensor, start)
        last |= dict.fromkeys(subgraph.outputs, self._tick())
        for tensor, end in last.items():
            if tensor.data is None:
                life = self._lives.setdefault(tensor, _Life(tensor, index, []))
                life.intervals.append(solver.Interval(first.get(tensor, 0), end))

    def _tick(self) -> int:
        self._time += 1
        limits.check_limit("the number of operators", self._time // 3, limits.MAX_OPERATORS)
        return self._time


def _called(node: Node) -> list[int]:
    options = node.table["builtin_options"]
    return [options[name] for name in _SUBGRAPHS.get(options.kind, ())] if options else []
