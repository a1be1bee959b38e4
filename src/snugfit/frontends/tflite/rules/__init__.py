"""One rule for each TFLite operator: it checks the arguments and gives the results."""

from snugfit.frontends.tflite.rules import (
    arithmetic,
    circular,
    control,
    decode,
    detection,
    linear,
    movement,
    recurrent,
    signal,
)

RULES = (
    arithmetic.RULES
    | circular.RULES
    | control.RULES
    | decode.RULES
    | detection.RULES
    | linear.RULES
    | movement.RULES
    | recurrent.RULES
    | signal.RULES
)
