"""The options of the custom operator that ends an SSD or an EfficientDet."""

import math

from flatbuffers import flexbuffers

from snugfit.errors import InputError
from snugfit.frontends.limits import MAX_DIMENSION
from snugfit.frontends.tflite.tables import DAMAGE
from snugfit.ir.graph import Source
from snugfit.ir.operations import DetectBoxes

DETECTION = "TFLite_Detection_PostProcess"
_DIVISORS = ("y_scale", "x_scale", "h_scale", "w_scale")
_DEFAULTS = {"detections_per_class": 100, "use_regular_nms": 0, "nms_score_threshold": 0}


def detection_options(source: Source, payload: bytes) -> DetectBoxes:
    def real(name: str) -> float:
        value = _number(source, payload, name)
        if not math.isfinite(value):
            raise InputError(f"{source} needs a number as its option {name}; export it again")
        return value

    def count(name: str) -> int:
        if not 1 <= (value := real(name)) <= MAX_DIMENSION:
            raise InputError(f"{source} needs {name} from 1 to {MAX_DIMENSION:,}, not {value:g}")
        return int(value)

    classes, most = count("num_classes"), count("max_detections")
    overlap, divisors = real("nms_iou_threshold"), tuple(map(real, _DIVISORS))
    if not 0 < overlap <= 1:
        raise InputError(f"{source} needs nms_iou_threshold above 0 and up to 1, not {overlap:g}")
    if not all(divisors):
        raise InputError(f"{source} has 0 as its {_DIVISORS[divisors.index(0)]}")
    shared = classes, most, real("nms_score_threshold"), overlap, divisors
    if real("use_regular_nms"):
        return DetectBoxes(*shared, per_class=count("detections_per_class"))
    listings = count("max_classes_per_detection")
    return DetectBoxes(*shared, listings=listings if classes > 1 else 1)


def detection_slots(source: Source, payload: bytes) -> int:
    """How many boxes LiteRT leaves room for, which may be more than are ever written."""
    detect, listings = detection_options(source, payload), "max_classes_per_detection"
    stated = _number(source, payload, listings)
    return detect.most * (int(stated) if 1 <= stated <= MAX_DIMENSION else 1)


def _number(source: Source, payload: bytes, name: str) -> float:
    """NaN if it is no number. As in the interpreters, options of other names mean nothing."""
    try:
        table = flexbuffers.GetRoot(payload).AsMap
        try:
            value = table[name]
        except KeyError:
            return _DEFAULTS.get(name, math.nan)
        if value.IsBool:
            return int(value.AsBool)
        return float(value.AsFloat) if value.IsNumeric else math.nan
    except (KeyError, AssertionError, *DAMAGE):
        raise InputError(f"{source} has damaged options; export the model again") from None
