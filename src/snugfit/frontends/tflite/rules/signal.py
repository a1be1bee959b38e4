"""TFLite Micro's signal operators. The state that it keeps inside them becomes variables."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import Rules, TfliteArguments
from snugfit.frontends.tflite.custom_options import custom_options
from snugfit.frontends.tflite.rules.state import kept_state
from snugfit.frontends.tflite.schema import ENUMS
from snugfit.ir import operations as op
from snugfit.ir.graph import Operator
from snugfit.ir.operations.signal import length_of, vector_length
from snugfit.ir.tensor import DType, Tensor

_Options = Mapping[str, int]


def _apply(
    rule: Callable[[TfliteArguments, _Options], None], inputs: int, args: TfliteArguments
) -> None:
    options = custom_options(args.source, args.node.table.payload().tobytes())
    args.require(len(args.inputs) == inputs, f"has {len(args.inputs)} inputs, not {inputs}")
    if not all(tensor.count for tensor in args.tensors()):
        raise NotUnderstoodError("empty tensors")
    if "T" in options:
        values = args.tensor(0)
        args.require(
            options["T"] == ENUMS["TensorType"].index(values.dtype.name),
            f"has another type in its option T than its input {values.describe()}",
        )
    rule(args, options)


def _give(
    args: TfliteArguments, operation: op.SignalOperation, *inputs: Tensor, unused: int = 0
) -> None:
    """The operation's last outputs are `unused` by the node."""
    types, outputs = operation.output_types(inputs), []
    for position, (shape, dtype) in enumerate(types):
        limits.check_tensor(f"the output of {args.source}", shape, dtype)
        if position < len(types) - unused:
            outputs.append(args.shaped(shape))
            args.give_tensors(outputs[-1])
        else:
            outputs.append(Tensor(f"{args.source.name}:output{position}", shape, dtype))
    args.builder.append(Operator(operation, inputs, tuple(outputs), args.source))


def _give_frames(args: TfliteArguments, framing: op.Framing, unused: int = 0) -> None:
    samples = args.tensor(0)
    history = kept_state(args, "history", (*samples.shape[:-1], framing.delay), DType.INT16)
    _give(
        args,
        framing,
        samples,
        history,
        kept_state(args, "counts", (2,), DType.INT32),
        unused=unused,
    )


def _delay(args: TfliteArguments, options: _Options) -> None:
    length = length_of(args.tensor(0), DType.INT16)
    _give_frames(args, op.Framing(length, length, options["delay_length"], joined=True), unused=1)


def _framer(args: TfliteArguments, options: _Options) -> None:
    size, step = options["frame_size"], options["frame_step"]
    if options["prefill"]:
        args.require(step <= size, f"cannot prefill frames of {size} for a step of {step}")
        _give_frames(args, op.Framing(size, step, delay=size - step))
    else:
        warmup = (size - 1) // step
        _give_frames(args, op.Framing(size, step, delay=warmup * step, warmup=warmup))


def _stacker(args: TfliteArguments, options: _Options) -> None:
    channels, period = _channels(args, options, DType.INT16), options["stacker_step"]
    ahead = options["stacker_right_context"]
    frames = options["stacker_left_context"] + 1 + ahead
    args.require(period <= frames, f"has a step of {period}, but stacks only {frames} frames")
    framing = op.Framing(
        size=frames * channels,
        step=channels,
        delay=(frames - 1) * channels,
        warmup=ahead,
        period=period,
        repeats_first=True,
        joined=True,
    )
    _give_frames(args, framing)


def _channels(args: TfliteArguments, options: _Options, dtype: DType) -> int:
    values, channels = args.tensor(0), options["num_channels"]
    args.require(
        vector_length(values, dtype) == channels,
        f"has {channels} channels, but its input is {values.describe()}",
    )
    return channels


def _overlap_add(args: TfliteArguments, options: _Options) -> None:
    frames, operation = args.tensor(0), op.OverlapAdd(options["frame_step"])
    *lines, _ = operation.result_shape([frames])
    sums = kept_state(args, "sums", (*lines, frames.shape[-1] - operation.step), frames.dtype)
    _give(args, operation, frames, sums)


def _window(args: TfliteArguments, options: _Options) -> None:
    _give(args, op.Windowing(options["shift"]), *args.tensors())


def _auto_scale(args: TfliteArguments, _: _Options) -> None:
    _give(args, op.AutoScale(), args.tensor(0))


def _fourier(args: TfliteArguments, options: _Options, *, inverse: bool) -> None:
    values, transform = args.tensor(0), op.FixedFourier(options["fft_length"], inverse)
    args.builder.budget.table(transform.length, args.source)
    length_of(values, DType.INT16, DType.INT32, DType.FLOAT32)
    if values.dtype is not DType.FLOAT32:
        _give(args, transform, values)
        return
    shape, parts = transform.transformed_shape(values), 2 if inverse else 1
    signals = args.reshape(values, (math.prod(shape[:-1]), values.shape[-1] // parts, parts))
    result = args.emit(op.Fourier(transform.length, inverse, onesided=True), signals)
    args.give(op.Reshape(), result, shape=shape)


def _energy(args: TfliteArguments, options: _Options) -> None:
    _give(args, op.Energy(options["start_index"], options["end_index"]), args.tensor(0))


def _filter_bank(args: TfliteArguments, options: _Options) -> None:
    """Bands lose the zero weights that pad their ends, which may lie outside the spectrum."""
    count = options["num_channels"] + 1
    for table in args.tensors(1):
        vector_length(table, DType.INT16)
    ending, beginning = args.constant(1), args.constant(2)
    starts, offsets, widths = (args.integers(position) for position in (3, 4, 5))
    args.require(
        min(map(len, (starts, offsets, widths))) >= count,
        f"needs the starts and widths of {count} bands for its {count - 1} channels",
    )
    bands, weights = [], []
    for start, offset, width in zip(starts[:count], offsets, widths, strict=False):
        args.require(
            0 <= offset <= offset + width <= min(len(ending), len(beginning)),
            f"has a band of {width} weights from {offset} on, which is outside its tables",
        )
        args.builder.budget.table(width, args.source)
        pairs = np.stack([table[offset : offset + width] for table in (ending, beginning)], axis=1)
        used = np.flatnonzero(pairs.any(axis=1))
        weights.append(pairs[used[0] : used[-1] + 1] if used.size else pairs[:0])
        bands.append((start + used[0], len(weights[-1])) if used.size else (0, 0))
    # The extra pair keeps the constant from being empty.
    joined = np.concatenate([*weights, np.zeros((1, 2), np.int16)])
    tables = args.values(np.array(bands), DType.INT32), args.values(joined, DType.INT16)
    _give(args, op.FilterBank(), args.tensor(0), *tables)


def _square_root(args: TfliteArguments, _: _Options) -> None:
    _give(args, op.RoundedRoot(), *args.tensors())


def _spectral_subtraction(args: TfliteArguments, options: _Options) -> None:
    operation = op.SpectralSubtraction(
        fresh=(options["smoothing"], options["alternate_smoothing"]),
        old=(options["one_minus_smoothing"], options["alternate_one_minus_smoothing"]),
        floor=options["min_signal_remaining"],
        share_bits=options["spectral_subtraction_bits"],
        noise_bits=options["smoothing_bits"],
        clamps=bool(options["clamping"]),
    )
    noise = kept_state(args, "noise", (_channels(args, options, DType.UINT32),), DType.UINT32)
    _give(args, operation, args.tensor(0), noise)


def _pcan(args: TfliteArguments, options: _Options) -> None:
    _give(args, op.GainControl(options["snr_shift"]), *args.tensors())


def _logarithm(args: TfliteArguments, options: _Options) -> None:
    logarithm = op.FixedLogarithm(options["input_correction_bits"], options["output_scale"])
    _give(args, logarithm, args.tensor(0))


# With the number of their inputs.
RULES: Rules = {
    "SignalDelay": partial(_apply, _delay, 1),
    "SignalEnergy": partial(_apply, _energy, 1),
    "SignalFftAutoScale": partial(_apply, _auto_scale, 1),
    "SignalFilterBank": partial(_apply, _filter_bank, 6),
    "SignalFilterBankLog": partial(_apply, _logarithm, 1),
    "SignalFilterBankSpectralSubtraction": partial(_apply, _spectral_subtraction, 1),
    "SignalFilterBankSquareRoot": partial(_apply, _square_root, 2),
    "SignalFramer": partial(_apply, _framer, 1),
    "SignalIrfft": partial(_apply, partial(_fourier, inverse=True), 1),
    "SignalOverlapAdd": partial(_apply, _overlap_add, 1),
    "SignalPCAN": partial(_apply, _pcan, 3),
    "SignalRfft": partial(_apply, partial(_fourier, inverse=False), 1),
    "SignalStacker": partial(_apply, _stacker, 1),
    "SignalWindow": partial(_apply, _window, 2),
}
