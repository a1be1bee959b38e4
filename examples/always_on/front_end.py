"""Turns each hop of samples into one row of log-mel features.

`model` does so with TFLite Micro's signal operators, for the device. `features` does the same in
floating point, for training.
"""

import numpy as np
import tflite
from flatbuffers import flexbuffers
from sounds import RATE
from tflite_writer import Operator, Tensor, write_model

HOP = 320  # 20 ms
FRAME = 512
BINS = FRAME // 2 + 1
CHANNELS = 24
LOWEST, HIGHEST = 100, 5000  # In hertz.
WEIGHT_BITS = 12  # The fraction bits of the window and of the filters.
LOG_SCALE = 18  # The loudest possible frame then stays below 256, so no feature is clipped.
FEATURE = {"scale": 1 / 64, "zero_point": -128}


def fixed(weights: np.ndarray) -> np.ndarray:
    return np.round(weights * 2**WEIGHT_BITS).astype(np.int16)


def hann_window() -> np.ndarray:
    return fixed(np.hanning(FRAME))


def mel_positions() -> np.ndarray:
    """Of each bin, on a scale where channel c rises from c, peaks at c + 1 and ends at c + 2."""
    mels, low, high = (np.log1p(x / 700) for x in (np.arange(BINS) * RATE / FRAME, LOWEST, HIGHEST))
    return (mels - low) / (high - low) * (CHANNELS + 1)


def features(samples: np.ndarray) -> np.ndarray:
    """Real values, with a row for each whole hop. Before the first sample there is silence."""
    padded = np.pad(samples, (FRAME - HOP, 0))
    frames = np.lib.stride_tricks.sliding_window_view(padded, FRAME)[::HOP]
    energies = np.abs(np.fft.rfft(frames * (hann_window() / 2**WEIGHT_BITS)) / FRAME) ** 2
    triangles = np.maximum(1 - np.abs(mel_positions()[:, None] - np.arange(1, CHANNELS + 1)), 0)
    roots = np.sqrt(energies @ fixed(triangles))
    return (np.round(LOG_SCALE * np.log(np.maximum(roots, 1))) * FEATURE["scale"]).astype("float32")


def filter_tables() -> dict[str, np.ndarray]:
    """The filter bank's inputs. In band b, channel b - 1 falls and channel b rises."""
    positions = mel_positions()
    edges = np.searchsorted(positions, np.arange(CHANNELS + 2))
    rising = positions[edges[0] : edges[-1]] % 1
    return {
        "falling": fixed(1 - rising),
        "rising": fixed(rising),
        "first_bins": edges[:-1],
        "first_weights": edges[:-1] - edges[0],
        "widths": np.diff(edges),
    }


def table(name: str, values: np.ndarray) -> Tensor:
    return Tensor(name, values.shape, "int16", values.astype(np.int16))


def signal(name: str, inputs: list[Tensor], outputs: list[Tensor], **options: int) -> Operator:
    payload = bytes(flexbuffers.Dumps(options))
    return Operator(f"Signal{name}", inputs, outputs, custom_options=payload)


def model() -> bytes:
    samples = Tensor("samples", (HOP,), "int16")
    frames, valid = Tensor("frames", (1, FRAME), "int16"), Tensor("valid", (), "bool")
    frame, windowed, scaled = (
        Tensor(x, (FRAME,), "int16") for x in ("frame", "windowed", "scaled")
    )
    shift = Tensor("shift", (), "int32")
    spectrum = Tensor("spectrum", (2 * BINS,), "int16")
    energies = Tensor("energies", (BINS,), "uint32")
    sums, roots = Tensor("sums", (CHANNELS,), "uint64"), Tensor("roots", (CHANNELS,), "uint32")
    logs = Tensor("logs", (CHANNELS,), "int16", scale=FEATURE["scale"])
    row = Tensor("row", (CHANNELS,), "int8", **FEATURE)

    shape = Tensor("shape", (1,), "int32", np.array([FRAME], np.int32))
    filters = [table(name, values) for name, values in filter_tables().items()]
    start, end = np.searchsorted(mel_positions(), [0, CHANNELS + 1]).tolist()
    operators = [
        # The framer keeps the samples that two frames share, so a run takes only the new ones.
        signal(
            "Framer", [samples], [frames, valid], frame_size=FRAME, frame_step=HOP, prefill=True
        ),
        Operator("RESHAPE", [frames, shape], [frame]),
        signal("Window", [frame, table("hann", hann_window())], [windowed], shift=WEIGHT_BITS),
        # A quiet frame would vanish in a 16-bit FFT. The root undoes this shift.
        signal("FftAutoScale", [windowed], [scaled, shift]),
        signal("Rfft", [scaled], [spectrum], T=tflite.TensorType.INT16, fft_length=FRAME),
        signal("Energy", [spectrum], [energies], start_index=start, end_index=end),
        signal("FilterBank", [energies, *filters], [sums], num_channels=CHANNELS),
        signal("FilterBankSquareRoot", [sums, shift], [roots]),
        signal("FilterBankLog", [roots], [logs], input_correction_bits=0, output_scale=LOG_SCALE),
        Operator("QUANTIZE", [logs], [row]),
    ]
    return write_model(operators, [samples], [row])
