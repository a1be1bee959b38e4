"""Adds TFLite Micro's signal operators to a `Network`. Each function returns the outputs."""

import numpy as np
import tflite
from flatbuffers import flexbuffers


def signal(net, name, inputs, outputs, **options):
    """`outputs` has a shape and a type for each."""
    results = [net.tensor(*each) for each in outputs]
    net.operator(f"Signal{name}", inputs, results).custom_options = bytes(
        flexbuffers.Dumps(options)
    )
    return results


def table(net, values, dtype="int16"):
    data = np.asarray(values).astype(dtype)
    return net.tensor(data.shape, dtype, data=data)


def delay(net, x, length):
    return signal(net, "Delay", [x], [(x.shape, "int16")], delay_length=length)


def framer(net, x, size, step, prefill):
    outputs = [((*x.shape[:-1], x.shape[-1] // step, size), "int16"), ((), "bool")]
    return signal(net, "Framer", [x], outputs, frame_size=size, frame_step=step, prefill=prefill)


def stacker(net, x, left, right, step):
    (channels,) = x.shape
    outputs = [((channels * (left + 1 + right),), "int16"), ((), "bool")]
    options = {"stacker_left_context": left, "stacker_right_context": right, "stacker_step": step}
    return signal(net, "Stacker", [x], outputs, num_channels=channels, **options)


def overlap_add(net, x, step):
    output = (*x.shape[:-2], x.shape[-2] * step), x.dtype
    return signal(net, "OverlapAdd", [x], [output], T=_type(x), frame_step=step)


def window(net, x, weights, shift):
    return signal(net, "Window", [x, weights], [(x.shape, "int16")], shift=shift)


def auto_scale(net, x):
    return signal(net, "FftAutoScale", [x], [(x.shape, "int16"), ((), "int32")])


def rfft(net, x, length):
    output = (*x.shape[:-1], length + 2), x.dtype
    return signal(net, "Rfft", [x], [output], T=_type(x), fft_length=length)


def irfft(net, x):
    length = x.shape[-1] - 2
    output = (*x.shape[:-1], length), x.dtype
    return signal(net, "Irfft", [x], [output], T=_type(x), fft_length=length)


def energy(net, x, start, end):
    output = (x.shape[0] // 2,), "uint32"
    return signal(net, "Energy", [x], [output], start_index=start, end_index=end)


def filter_bank(net, x, weights, unweights, starts, offsets, widths):
    tables = [table(net, each) for each in (weights, unweights, starts, offsets, widths)]
    channels = len(starts) - 1
    return signal(net, "FilterBank", [x, *tables], [((channels,), "uint64")], num_channels=channels)


def square_root(net, x, shift):
    return signal(net, "FilterBankSquareRoot", [x, shift], [(x.shape, "uint32")])


def spectral_subtraction(net, x, **changes):
    options = {
        "alternate_one_minus_smoothing": 11000,
        "alternate_smoothing": 5384,
        "clamping": False,
        "min_signal_remaining": 800,
        "num_channels": x.shape[0],
        "one_minus_smoothing": 15000,
        "smoothing": 1384,
        "smoothing_bits": 10,
        "spectral_subtraction_bits": 14,
    }
    outputs = [(x.shape, "uint32")] * 2
    return signal(net, "FilterBankSpectralSubtraction", [x], outputs, **options | changes)


def pcan(net, x, noise, curve, shift):
    return signal(net, "PCAN", [x, noise, curve], [(x.shape, "uint32")], snr_shift=shift)


def logarithm(net, x, bits, scale):
    options = {"input_correction_bits": bits, "output_scale": scale}
    return signal(net, "FilterBankLog", [x], [(x.shape, "int16")], **options)


def _type(tensor):
    return getattr(tflite.TensorType, tensor.dtype.upper())
