"""One rule for each ONNX operator, by its type, which follows its domain if it has one."""

from snugfit.frontends.onnx.arguments import Rule
from snugfit.frontends.onnx.rules import (
    classical,
    constants,
    control,
    elementwise,
    indexing,
    linear,
    movement,
    normalization,
    pooling,
    quantized,
    recurrent,
    reduction,
    resize,
    spectra,
)

RULES: dict[str, Rule] = {
    **classical.RULES,
    **constants.RULES,
    **control.RULES,
    **elementwise.RULES,
    **indexing.RULES,
    **linear.RULES,
    **movement.RULES,
    **normalization.RULES,
    **pooling.RULES,
    **quantized.RULES,
    **recurrent.RULES,
    **reduction.RULES,
    **resize.RULES,
    **spectra.RULES,
}
