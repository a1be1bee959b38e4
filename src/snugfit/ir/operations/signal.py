"""The steps of an audio front end. They work on stored integers, with TFLite Micro's roundings."""

from dataclasses import dataclass

from snugfit.ir.operations.base import Operation, Tensors, require
from snugfit.ir.tensor import DType, Shape, Tensor

GAIN_CURVE_SIZE = 125
OutputTypes = list[tuple[Shape, DType]]


def length_of(tensor: Tensor, *dtypes: DType) -> int:
    """Of its last axis. It must have one of those types."""
    names = " or ".join(dtype.value for dtype in dtypes)
    require(
        tensor.dtype in dtypes and bool(tensor.shape),
        f"needs {names} with at least one axis, not {tensor.describe()}",
    )
    return tensor.shape[-1]


def vector_length(tensor: Tensor, dtype: DType) -> int:
    require(
        tensor.dtype is dtype and len(tensor.shape) == 1,
        f"needs a vector of {dtype.value}, not {tensor.describe()}",
    )
    return tensor.count


@dataclass(frozen=True)
class SignalOperation(Operation):
    """Its inputs settle the shapes and types of all its outputs."""

    def output_types(self, inputs: Tensors) -> OutputTypes:
        """Checks the inputs too."""
        raise NotImplementedError

    def result_shape(self, inputs: Tensors) -> Shape:
        return self.output_types(inputs)[0][0]

    def result_dtype(self, inputs: Tensors, chosen: DType | None) -> DType:
        return self.output_types(inputs)[0][1]

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        types = self.output_types(inputs)
        require(len(outputs) == len(types), f"has {len(outputs)} outputs, not {len(types)}")
        for output, (shape, dtype) in zip(outputs, types, strict=True):
            require(
                (output.shape, output.dtype) == (shape, dtype),
                f"gives {dtype.value} {list(shape)}, but its output is {output.describe()}",
            )


@dataclass(frozen=True)
class Framing(SignalOperation):
    """Cuts each line of a signal into frames, one for every `step` samples that come in.

    A frame has `size` samples, and starts `delay` before its step does. Only frame number `warmup`
    and every `period`-th after it are valid, and the others are zeros. Before the signal come
    zeros, or if it `repeats_first`, copies of its first step.

    Inputs: samples; a variable with the last `delay` samples of each line; and a variable of two
    int32 for the kernel's own counts. Outputs: the frames, and whether all of them are valid.
    """

    size: int
    step: int
    delay: int
    warmup: int = 0
    period: int = 1
    repeats_first: bool = False
    joined: bool = False  # a line's frames follow each other along one axis

    def output_types(self, inputs: Tensors) -> OutputTypes:
        frames, left = divmod(length_of(inputs[0], DType.INT16), self.step)
        require(not left, f"cannot divide {inputs[0].describe()} into steps of {self.step}")
        line = (frames * self.size,) if self.joined else (frames, self.size)
        return [(inputs[0].shape[:-1] + line, DType.INT16), ((), DType.BOOL)]


@dataclass(frozen=True)
class OverlapAdd(SignalOperation):
    """Adds up frames that start `step` samples apart. Each addition of int16 saturates.

    Inputs: frames [..., count, size], and a variable with each line's unfinished sums.
    """

    step: int

    def output_types(self, inputs: Tensors) -> OutputTypes:
        frames = inputs[0]
        require(
            length_of(frames, DType.INT16, DType.FLOAT32) >= self.step and len(frames.shape) > 1,
            f"needs frames of at least its step, {self.step}, not {frames.describe()}",
        )
        return [((*frames.shape[:-2], frames.shape[-2] * self.step), frames.dtype)]


@dataclass(frozen=True)
class Windowing(SignalOperation):
    """Samples times weights, which repeat, shifted right by `shift` and saturated."""

    shift: int

    def output_types(self, inputs: Tensors) -> OutputTypes:
        samples, weights = inputs
        length_of(samples, DType.INT16)
        require(
            samples.count % vector_length(weights, DType.INT16) == 0,
            f"cannot apply weights {weights.describe()} to {samples.describe()}",
        )
        return [(samples.shape, DType.INT16)]


@dataclass(frozen=True)
class AutoScale(SignalOperation):
    """Shifts samples left as far as their peak allows. The second output is that shift."""

    def output_types(self, inputs: Tensors) -> OutputTypes:
        return [((vector_length(inputs[0], DType.INT16),), DType.INT16), ((), DType.INT32)]


@dataclass(frozen=True)
class FixedFourier(SignalOperation):
    """The Fourier transform of `length` real samples, or its inverse, divided by `length`.

    It runs along the last axis, where a bin is a real and an imaginary part. Missing samples are 0.
    """

    length: int
    inverse: bool = False

    def output_types(self, inputs: Tensors) -> OutputTypes:
        (values,) = inputs
        length_of(values, DType.INT16, DType.INT32)
        return [(self.transformed_shape(values), values.dtype)]

    def transformed_shape(self, values: Tensor) -> Shape:
        require(self.length % 2 == 0, f"needs an even length, not {self.length}")
        given, parts = values.shape[-1], self.length + 2
        require(
            given == parts if self.inverse else given <= self.length,
            f"cannot apply a transform of length {self.length} to {values.describe()}",
        )
        return (*values.shape[:-1], self.length if self.inverse else parts)


@dataclass(frozen=True)
class Energy(SignalOperation):
    """The squared magnitudes of the bins in [start, end), and zeros for the others."""

    start: int
    end: int

    def output_types(self, inputs: Tensors) -> OutputTypes:
        bins = vector_length(inputs[0], DType.INT16) // 2
        require(
            0 <= self.start <= self.end <= bins,
            f"cannot take bins {self.start} to {self.end} of the {bins} in {inputs[0].describe()}",
        )
        return [((bins,), DType.UINT32)]


@dataclass(frozen=True)
class FilterBank(SignalOperation):
    """Weighted sums of energies, where channel c has a share in bands c and c + 1.

    Inputs: energies; constant bands [channels + 1, 2], each a first bin and a count; and constant
    weights [bins of all bands, 2], for the channel that ends in a band and the one that begins.
    """

    def output_types(self, inputs: Tensors) -> OutputTypes:
        energies, bands, _ = inputs
        bins = vector_length(energies, DType.UINT32)
        assert bands.data is not None
        require(
            bands.data.min() >= 0 and bands.data.sum(axis=1).max() <= bins,
            f"has a channel that weighs bins outside {energies.describe()}",
        )
        return [((bands.shape[0] - 1,), DType.UINT64)]


@dataclass(frozen=True)
class RoundedRoot(SignalOperation):
    """The nearest square roots, shifted right by the second input.

    A root has at most 16 bits if its square has 32, and otherwise at most 32.
    """

    def output_types(self, inputs: Tensors) -> OutputTypes:
        squares, shift = inputs
        require(
            shift.dtype is DType.INT32 and shift.count == 1,
            f"needs one int32 as its shift, not {shift.describe()}",
        )
        return [((vector_length(squares, DType.UINT64),), DType.UINT32)]


@dataclass(frozen=True)
class SpectralSubtraction(SignalOperation):
    """Takes from each channel a running average of it, the noise, which is the second output.

    Inputs: the channels, and a variable with their noise.
    """

    fresh: tuple[int, int]  # the share of a channel in its noise, for even and for odd ones
    old: tuple[int, int]  # that of the noise so far
    floor: int  # the share of a channel that is always left
    share_bits: int  # the fraction bits of those shares
    noise_bits: int  # those that the noise has beyond the channels'
    clamps: bool  # the noise never stays above its channel

    def output_types(self, inputs: Tensors) -> OutputTypes:
        return [((vector_length(inputs[0], DType.UINT32),), DType.UINT32)] * 2


@dataclass(frozen=True)
class GainControl(SignalOperation):
    """Per-channel amplitude normalization: a gain that depends on the noise, then compression.

    Inputs: the channels, their noise, and the gain as a parabola for each octave of noise.
    """

    shift: int  # takes a channel times its gain to 12 fraction bits

    def output_types(self, inputs: Tensors) -> OutputTypes:
        channels, noise, curve = inputs
        require(
            vector_length(channels, DType.UINT32) == vector_length(noise, DType.UINT32),
            f"has noise {noise.describe()} for {channels.describe()}",
        )
        require(
            vector_length(curve, DType.INT16) >= GAIN_CURVE_SIZE,
            f"needs a table of {GAIN_CURVE_SIZE} gains, not {curve.describe()}",
        )
        return [(channels.shape, DType.UINT32)]


@dataclass(frozen=True)
class FixedLogarithm(SignalOperation):
    """scale * ln(x * 2^shift), up to the largest int16. Zero gives zero."""

    shift: int
    scale: int

    def output_types(self, inputs: Tensors) -> OutputTypes:
        return [((vector_length(inputs[0], DType.UINT32),), DType.INT16)]
