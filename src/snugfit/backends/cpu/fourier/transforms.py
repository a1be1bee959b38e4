"""Fourier transforms. One of a real signal of even length takes an FFT of half that length."""

from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.cpu.common.formulas import Parameters, unsupported_types
from snugfit.backends.cpu.common.lane_counts import LaneCounts
from snugfit.backends.cpu.fourier.fft import (
    GATHER,
    MAX_COUNT,
    STORE_REAL,
    Fft,
    as_floats,
    complex_lanes,
    roots,
)
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError, rows_of
from snugfit.cores import Core
from snugfit.cores.counts import (
    DIVIDE,
    LOOP,
    MIXED,
    OVERLAPPED,
    REAL,
    SCALAR,
    VECTOR,
    Counts,
    loads,
)
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.operations.fourier import Fourier, shape_in_parts
from snugfit.ir.tensor import Array, DType

_TYPES = (DType.FLOAT32, DType.COMPLEX64)
_PUT_ZERO = loads(1) + 2 * STORE_REAL + SCALAR + LOOP


@dataclass(frozen=True)
class _Signal:
    samples: int  # that the transform reads
    parts: int
    window: Array | None


@dataclass(frozen=True)
class _Method:
    """A kernel, and what it needs beside its FFT."""

    kernel: str
    fft: Fft
    factors: list[Array]
    parameters: Parameters
    counts: Counts  # for one signal
    scratch_size: int = 0


def lower_fourier(lowering: Lowering, fourier: Fourier) -> list[Candidate]:
    source, *windows = lowering.operator.inputs
    output = lowering.output
    if source.dtype not in _TYPES or output.dtype not in _TYPES:
        raise unsupported_types(lowering)
    if any(window.data is None for window in windows):
        raise UnsupportedError("a window computed at run time")
    if fourier.length > MAX_COUNT:
        raise UnsupportedError(f"a length above {MAX_COUNT:,}")
    *outer, given, parts = shape_in_parts(source)
    samples = min(given, fourier.bins if fourier.inverse else fourier.length)
    window = windows[0].real_values()[:samples] if windows else None
    method = _choose(lowering.core, fourier, _Signal(samples, parts, window))

    signals = source.size // (4 * given * parts)
    height = source.height if source.row_axis == output.row_axis < len(outer) else 1
    parameters: Parameters = {
        "signals": signals // height,
        "input_step": given * parts,
        "output_step": output.size // (4 * signals),
        "samples": samples,
        "parts": parts,
        "weighted": int(window is not None),
        "fft": method.fft.table,
        **method.parameters,
    }
    each = 50 * MIXED + method.counts + method.fft.counts(lowering.core)
    work = Work(25 * MIXED, 2 * (DIVIDE + 7 * MIXED) + signals // height * each)
    # No operand may be empty.
    factors = np.concatenate([*method.factors, [0]]).astype(np.float32)
    tables = (
        lowering.constant("places", method.fft.places(inverse=fourier.inverse), 2),
        lowering.constant("factors", factors),
    )
    (candidate,) = lowering.sweep(
        kernel(method.kernel, parameters, work),
        rows_of(source, height),
        *(replace(table, passes=signals) for table in tables),
        lowering.scratch("scratch", max(method.scratch_size + method.fft.scratch_size, 4)),
        height=height,
    )
    # Every stage reads and writes all of the spectrum.
    (launch,) = candidate.launches
    *others, result = launch.operands
    result = replace(result, passes=2 * len(method.fft.radices) + 5)
    return [Candidate((replace(launch, operands=(*others, result)),))]


def _choose(core: Core, fourier: Fourier, signal: _Signal) -> _Method:
    if fourier.length % 2 == 0:
        if not fourier.inverse and signal.parts == 1:
            return _from_real(core, fourier, signal)
        is_whole = signal.window is None and (signal.samples, signal.parts) == (fourier.bins, 2)
        if fourier.inverse and fourier.onesided and is_whole:
            return _to_real(fourier)
    return _complex(fourier, signal)


def _splitting_twiddles(length: int) -> Array:
    """The g of fourier_real.c, from bin 1 to the middle of the FFT's."""
    return np.asarray(0.5 - 0.5j * roots(np.arange(1, length // 4 + 1), length))


def _from_real(core: Core, fourier: Fourier, signal: _Signal) -> _Method:
    half, pairs = fourier.length // 2, signal.samples // 2
    fft, weights = Fft.of(half), [] if signal.window is None else [signal.window]
    place = loads(5) + 2 * REAL + 3 * SCALAR if weights else loads(3) + 2 * SCALAR
    split = LaneCounts(
        loads(6) + 12 * REAL + 4 * STORE_REAL + 5 * SCALAR,
        2 * GATHER + 10 * VECTOR + 3 * OVERLAPPED,
    )
    counts = (
        60 * MIXED
        + pairs * (place + 2 * STORE_REAL + LOOP)
        + (half - pairs) * _PUT_ZERO
        + -(-(half // 2) // complex_lanes(core)) * (split.on(core) + LOOP)
    )
    if not fourier.onesided:
        counts += half * (loads(2) + 2 * STORE_REAL + 3 * SCALAR + LOOP)
    factors = [*weights, fft.twiddles(), as_floats(_splitting_twiddles(fourier.length))]
    return _Method("fourier_real", fft, factors, {"mirrored": int(not fourier.onesided)}, counts)


def _to_real(fourier: Fourier) -> _Method:
    half = fourier.length // 2
    fft, twiddles = Fft.of(half), as_floats(_splitting_twiddles(fourier.length).conj() / half)
    counts = 30 * MIXED + half // 2 * (loads(8) + 16 * REAL + 4 * STORE_REAL + 6 * SCALAR + LOOP)
    return _Method("fourier_to_real", fft, [twiddles, fft.twiddles()], {"scale": 1 / half}, counts)


def _complex(fourier: Fourier, signal: _Signal) -> _Method:
    length, samples = fourier.length, signal.samples
    fft, scale = Fft.of(length), 1 / length if fourier.inverse else 1.0
    weights = [] if signal.window is None else [signal.window * scale]
    mirrored = fourier.inverse and fourier.onesided
    place = loads(2 + signal.parts) + signal.parts * REAL + 2 * STORE_REAL + 6 * SCALAR + LOOP
    counts = 40 * MIXED + samples * place + (length - samples) * _PUT_ZERO
    if mirrored:
        counts += samples * (loads(4) + 2 * STORE_REAL + 8 * SCALAR + LOOP)
    if fourier.onesided:
        counts += length * (loads(1) + STORE_REAL + SCALAR + LOOP)
    return _Method(
        "fourier_complex",
        fft,
        [*weights, fft.twiddles()],
        {"mirrored": int(mirrored), "scale": scale},
        counts,
        scratch_size=8 * length if fourier.onesided else 0,
    )
