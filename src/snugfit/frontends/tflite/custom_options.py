"""The custom operators that TFLite Micro registers, and the options of those that have integers."""

from itertools import islice

from flatbuffers import flexbuffers

from snugfit.errors import InputError, quoted
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.limits import MAX_DIMENSION
from snugfit.frontends.tflite.compression import DECODE
from snugfit.frontends.tflite.detection_options import DETECTION
from snugfit.frontends.tflite.tables import DAMAGE
from snugfit.ir.graph import Source

CIRCULAR_BUFFER = "CIRCULAR_BUFFER"
_MOST_OPTIONS = 32
_FLAG, _SHIFT, _LONG_SHIFT, _NATURAL = range(2), range(32), range(64), range(1 << 31)
_COUNT, _LENGTH = range(MAX_DIMENSION + 1), range(1, MAX_DIMENSION + 1)
_FOURIER = {"T": _NATURAL, "fft_length": _LENGTH}

# Each operator's options, with the values that they may have. T is a TensorType.
CUSTOM_OPTIONS: dict[str, dict[str, range]] = {
    "BasicClassifier": {},
    CIRCULAR_BUFFER: {"cycles_max": _NATURAL},
    DECODE: {},
    DETECTION: {},  # which has a reader of its own
    "SignalDelay": {"delay_length": _COUNT},
    "SignalEnergy": {"end_index": _COUNT, "start_index": _COUNT},
    "SignalFftAutoScale": {},
    "SignalFilterBank": {"num_channels": _LENGTH},
    "SignalFilterBankLog": {"input_correction_bits": _SHIFT, "output_scale": _NATURAL},
    "SignalFilterBankSpectralSubtraction": {
        "alternate_one_minus_smoothing": _NATURAL,
        "alternate_smoothing": _NATURAL,
        "clamping": _FLAG,
        "min_signal_remaining": _NATURAL,
        "num_channels": _LENGTH,
        "one_minus_smoothing": _NATURAL,
        "smoothing": _NATURAL,
        "smoothing_bits": _SHIFT,
        "spectral_subtraction_bits": _LONG_SHIFT,
    },
    "SignalFilterBankSquareRoot": {},
    "SignalFramer": {"frame_size": _LENGTH, "frame_step": _LENGTH, "prefill": _FLAG},
    "SignalIrfft": _FOURIER,
    "SignalOverlapAdd": {"T": _NATURAL, "frame_step": _LENGTH},
    "SignalPCAN": {"snr_shift": _LONG_SHIFT},
    "SignalRfft": _FOURIER,
    "SignalStacker": {
        "num_channels": _LENGTH,
        "stacker_left_context": _COUNT,
        "stacker_right_context": _COUNT,
        "stacker_step": _LENGTH,
    },
    "SignalWindow": {"shift": _SHIFT},
}


def custom_options(source: Source, payload: bytes) -> dict[str, int]:
    allowed = CUSTOM_OPTIONS[source.type]
    found = _integers(source, payload) if payload else {}
    options = {}
    for name, values in allowed.items():
        value = found.get(name)
        if value is None or value not in values:
            raise InputError(
                f"{source} needs the option {name} as an integer from {values[0]:,} to "
                f"{values[-1]:,}" + ("" if value is None else f", not {value:,}")
            )
        options[name] = value
    if others := found.keys() - allowed.keys():
        raise NotUnderstoodError(f"the option {quoted(min(others))}")
    return options


def _integers(source: Source, payload: bytes) -> dict[str, int | None]:
    """None stands for any other value, which is not followed: it could nest without end."""
    try:
        table = flexbuffers.GetRoot(payload).AsMap
        names = [key.AsKey for key in islice(table.Keys, _MOST_OPTIONS)]
        values = [x.AsInt if x.IsInt or x.IsBool else None for x in islice(table, _MOST_OPTIONS)]
        # TFLite Micro goes by position, so the two agree only if the names are in order.
        if names == sorted(set(names)):
            return dict(zip(names, values, strict=True))
    except (KeyError, AssertionError, *DAMAGE):
        pass
    raise InputError(f"{source} has damaged options; export the model again")
