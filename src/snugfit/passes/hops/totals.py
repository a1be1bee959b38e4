"""The histories and the operators that keep a tally up to date."""

from collections.abc import Sequence

from snugfit.ir import operations as op
from snugfit.ir.buffer import Revolution
from snugfit.ir.tensor import DType, Tensor, with_length
from snugfit.passes.hops.histories import History, Recorder
from snugfit.passes.hops.tallies import Tally
from snugfit.passes.pruning.boxes import whole


def tally_histories(tally: Tally) -> tuple[History, History]:
    """One for the steps' own sums, and one for their total. Each is read just before it is written,
    so the oldest steps and the newest share their slots."""
    shift, name = tally.motion.shift, tally.operator.inputs[0].name
    channels, slots = tally.operator.output.count, len(tally.motion.steady) * shift.denominator
    sums = Tensor(f"{name}:sums", (1, channels), tally.dtype)
    total = Tensor(f"{name}:total", (1, channels), DType.INT32)
    return (
        History.of(sums, 0, Revolution(slots, shift.numerator)),
        History.of(total, 0, Revolution(shift.denominator, 1)),
    )


def update_tally(
    recorder: Recorder, tally: Tally, histories: Sequence[History], parts: Sequence[Tensor]
) -> None:
    """`parts` are the input's fresh steps, and then its edges."""
    operator, (sums, totals), (fresh, *edges) = tally.operator, histories, parts
    source, length = operator.source, len(tally.motion.steady)
    shift, runs = tally.motion.shift.as_integer_ratio()

    def add(operation: op.Operation, result: Tensor, *inputs: Tensor) -> Tensor:
        recorder.add(operation, inputs, source, result)
        return result

    if tally.width > 1:
        fresh = add(op.Total((1,), tally.motion.axis), _steps_of(sums, shift), fresh)
    if recorder.priming:
        # All steps are alike, so the total is a multiple of the first.
        flat = add(op.Reshape(), _steps_of(sums, shift), fresh)
        first = _steps_of(sums, 1)
        new = add(
            op.Total((length,)),
            _steps_of(totals, 1),
            add(op.Slice.of(whole(first.shape)), first, flat),
        )
    else:
        gone = recorder.recall(sums, range(-shift * runs, 0, runs), _steps_of(sums, shift), source)
        old = recorder.recall(totals, range(-runs, 1 - runs), _steps_of(totals, 1), source)
        new = add(op.Total((1, -1, 1)), _steps_of(totals, 1), old, gone, fresh)
    recorder.remember(sums, fresh, range((length - shift) * runs, length * runs, runs), source)
    recorder.remember(totals, new, range(1), source)
    assert isinstance(operator.operation, op.Reduce | op.Pooling)
    conclude = op.Conclude(operator.operation, tally.length * tally.width, operator.inputs[0])
    add(conclude, operator.output, new, *edges)


def _steps_of(history: History, count: int) -> Tensor:
    stored = history.variable
    return Tensor(f"{stored.name}:part", with_length(stored.shape, 0, count), stored.dtype)
