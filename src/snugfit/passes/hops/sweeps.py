"""Finds the tensors that only shift in time from one run to the next, and how they are made."""

import math
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from fractions import Fraction

from snugfit.ir import operations as op
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.operations.fourier import shape_in_parts
from snugfit.ir.tensor import GLOBAL_SCOPE, DType, Shape, Tensor, with_length
from snugfit.passes.pruning.boxes import slide
from snugfit.passes.pruning.scope import is_pointwise, may_fail
from snugfit.passes.rows import is_movable

_EACH = op.Window(1)


@dataclass(frozen=True)
class Motion:
    """Step i + shift of one run is step i of the next, if both are `steady`.

    A shift of 3/2 means three steps in two runs. Steps that padding reaches are not steady.
    """

    axis: int
    shift: Fraction
    steady: range


@dataclass(frozen=True)
class Sweep:
    """An operator that takes each step of its result from a `window` of its inputs' steps."""

    operator: Operator
    window: op.Window
    input_axis: int  # time, in its first moving input
    length: int  # of that axis
    axis: int  # time, in its result

    def cropped(self, steps: range) -> tuple[op.Operation, range]:
        """The operation that gives just those steps, and the steps that it needs, if any."""
        operation, axis = self.operator.operation, self.input_axis
        window, needed = slide(operation, self.window, steps, self.length)
        match operation:
            case op.Convolution() | op.Pooling() | op.Frames() if axis == 1:
                return replace(operation, vertical=window), needed
            case op.Convolution() | op.Pooling() if axis == 2:
                return replace(operation, horizontal=window), needed
            case op.Slice(starts, strides, counts):
                cut = (
                    with_length(starts, axis, 0),
                    with_length(strides, axis, 1),
                    with_length(counts, axis, len(steps)),
                )
                return op.Slice(*cut), needed
            case op.Pad(before, after=after) | op.MirrorPad(before, after=after):
                before, after = (
                    with_length(before, axis, window.pad),
                    with_length(after, axis, window.pad_after),
                )
                return replace(operation, before=before, after=after), needed
        return operation, needed

    def piece_for(self, steps: range) -> range:
        """Those steps, or as few more as it takes for the operator to give them by themselves."""
        every = range(self.operator.output.shape[self.axis])
        if mirrors := isinstance(self.operator.operation, op.MirrorPad):
            # A reflected step needs the one that it reflects.
            first, last = self.window.pad, self.window.pad + self.length - 1
            low, high = min(steps[0], 2 * last - steps[-1]), max(steps[-1], 2 * first - steps[0])
            steps = every[max(low, 0) : high + 1]
        window, needed = slide(self.operator.operation, self.window, steps, self.length)
        least = max(window.pad, window.pad_after) + 1 if mirrors else 1
        return steps if len(needed) >= least else every

    @property
    def skips_steps(self) -> bool:
        """Whether it can give steps that are not neighbours. One that joins steps cannot."""
        return not isinstance(self.operator.operation, op.Reshape) or self.window.size == 1


@dataclass(frozen=True)
class Flow:
    """The part of a graph through which time flows."""

    graph: Graph
    motions: Mapping[Tensor, Motion]
    sweeps: Mapping[Operator, Sweep]
    # Slices whose results do not move, each with the steps that it reads and what it does to them.
    picks: Mapping[Operator, tuple[op.Operation, range]]

    @property
    def ends(self) -> list[Operator]:
        """The operators that read a moving tensor, and whose own result does not move."""
        readers = (x for x in self.graph.operators if self.motions.keys() & x.inputs)
        return [x for x in readers if not (x in self.picks or self.motions.keys() & x.outputs)]

    @property
    def stride(self) -> int:
        """The least hop of the first window by which every tensor would shift by whole steps."""
        hop, *shifts = (motion.shift for motion in self.motions.values())
        return math.lcm(*((shift / hop).denominator for shift in shifts))


def find_flow(graph: Graph, device: str, keep: Set[Tensor]) -> Flow:
    """Only the device's operators take part, and none that uses a tensor in `keep`."""
    motions: dict[Tensor, Motion] = {}
    sweeps: dict[Operator, Sweep] = {}
    picks: dict[Operator, tuple[op.Operation, range]] = {}
    for operator in graph.operators:
        if isinstance(hop := operator.operation, op.Hop):
            shift, length = (t.shape[hop.axis] for t in (operator.inputs[0], operator.output))
            motions[operator.output] = Motion(hop.axis, Fraction(shift), range(length))
        elif not is_movable(operator, device, keep):
            continue
        elif found := _follow(operator, motions):
            sweeps[operator], motions[operator.output] = found
        elif pick := _pick(operator, motions):
            picks[operator] = pick
    return Flow(graph, motions, sweeps, picks)


def _pick(
    operator: Operator, motions: Mapping[Tensor, Motion]
) -> tuple[op.Operation, range] | None:
    cut, values = operator.operation, operator.inputs[0]
    if (
        not isinstance(cut, op.Slice)
        or values not in motions
        or cut.steps[axis := motions[values].axis] < 1
    ):
        return None
    window = op.Window(1, cut.steps[axis], pad=-cut.starts[axis])
    return Sweep(operator, window, axis, values.shape[axis], axis).cropped(range(cut.counts[axis]))


def _follow(operator: Operator, motions: Mapping[Tensor, Motion]) -> tuple[Sweep, Motion] | None:
    moving = [tensor for tensor in operator.inputs if tensor.data is None]
    if not moving or any(tensor not in motions for tensor in moving) or _is_irregular(operator):
        return None
    first, axis = moving[0], motions[moving[0]].axis
    ways = {
        (motions[t].axis - len(t.shape), t.shape[motions[t].axis], motions[t].shift) for t in moving
    }
    if len(ways) > 1 or not (found := _along(operator, first, axis)):
        return None
    result_axis, window = found
    low = max(motions[tensor].steady.start for tensor in moving) + window.pad
    high = min(motions[tensor].steady.stop for tensor in moving) + window.pad - window.extent
    length = operator.output.shape[result_axis]
    steady = range(max(-(-low // window.stride), 0), min(high // window.stride + 1, length))
    motion = Motion(result_axis, motions[first].shift / window.stride, steady)
    return (
        (Sweep(operator, window, axis, first.shape[axis], result_axis), motion) if steady else None
    )


def _is_irregular(operator: Operator) -> bool:
    """An error is a result too, and a step that is not computed again could not give one."""
    computed = [tensor for tensor in operator.inputs + operator.outputs if tensor.data is None]
    if any(
        t.scope != GLOBAL_SCOPE or (t.quantization and t.quantization.per_channel) for t in computed
    ):
        return True
    operation, last = operator.operation, operator.inputs[-1]
    is_real = operator.output.dtype is DType.FLOAT32
    match operation:
        case op.Elementwise(op.Arithmetic.DIVIDE) if not is_real:
            return last.data is None or not last.real_values().all()
        case op.Elementwise(op.Arithmetic.FLOOR_DIVIDE):
            return True
        case op.Gather(axis):
            length = operator.inputs[0].shape[axis]
            return last.data is None or not ((-length <= last.data) & (last.data < length)).all()
    return may_fail(operation) and not is_real


def _along(operator: Operator, values: Tensor, axis: int) -> tuple[int, op.Window] | None:
    """Time's axis in the result, and the window, for an operator that treats all steps alike."""
    operation, inputs, result = operator.operation, operator.inputs, operator.output
    from_end, is_first = axis - len(values.shape), values is inputs[0]
    constants = [tensor for tensor in inputs if tensor.data is not None]
    alone = is_first and len(constants) == len(inputs) - 1
    match operation:
        case _ if is_pointwise(operation) or isinstance(operation, op.Select):
            timeless = all(
                t.shape[from_end:][:1] in ((), (1,)) or len(t.shape) < -from_end for t in constants
            )
            return (len(result.shape) + from_end, _EACH) if timeless else None
        case op.Convolution() | op.Pooling() if alone and axis < 3:
            return axis, (_EACH, operation.vertical, operation.horizontal)[axis]
        case op.Frames(vertical) if axis < 2:
            return axis, (_EACH, vertical)[axis]
        case op.Fourier() if alone and axis < len(shape_in_parts(values)) - 2:
            return axis, _EACH
        case op.ComplexPart() if axis < len(shape_in_parts(values)) - 1:
            return axis, _EACH
        case op.Softmax() | op.Normalize() | op.Standardize() if alone and from_end < -1:
            return axis, _EACH
        case op.FullyConnected() if alone and from_end < -1:
            return (axis, _EACH) if values.shape[:-1] == result.shape[:-1] else None
        case op.MatrixProduct(left, right) if constants:
            free = (-1 if left else -2) if is_first else (-2 if right else -1)
            return (
                (len(result.shape) + (-2 if is_first else -1), _EACH) if from_end == free else None
            )
        case op.Reduce(axes=axes) if axis not in axes:
            return _kept(operation.result_shape(inputs), result.shape, axis, _EACH)
        case op.Slice(starts, strides, counts) if strides[axis] > 0:
            return _kept(counts, result.shape, axis, op.Window(1, strides[axis], pad=-starts[axis]))
        case op.Transpose(permutation):
            return permutation.index(axis), _EACH
        case op.Gather(along, 0) if alone and along != axis:
            return axis + (axis > along) * (len(inputs[1].shape) - 1), _EACH
        case op.Pad(before) | op.MirrorPad(before):
            return axis, op.Window(1, pad=before[axis])
        case op.Concatenate(joined) if joined != axis and not constants:
            return axis, _EACH
        case op.Reshape():
            return _regrouped(values.shape, result.shape, axis)
    return None


def _kept(
    natural: Shape, shape: Shape, axis: int, window: op.Window
) -> tuple[int, op.Window] | None:
    """For a result that may have dropped or gained axes of one."""
    found = _regrouped(natural, shape, axis)
    return (found[0], window) if found and found[1] == _EACH else None


def _regrouped(old: Shape, new: Shape, axis: int) -> tuple[int, op.Window] | None:
    """A reshape may join steps, as it does those of a flat input, but not cut them."""
    outer = math.prod(old[:axis])
    for each, length in enumerate(new):
        if length > 1 and math.prod(new[:each]) == outer:
            joined, rest = divmod(old[axis], length)
            return None if rest else (each, op.Window(joined, joined))
    return None
