"""What TFLite Micro keeps inside an operator from run to run becomes a variable."""

import math

from snugfit.frontends import limits
from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.tflite.arguments import TfliteArguments
from snugfit.ir.tensor import DType, Quantization, Shape, Tensor


def kept_state(
    args: TfliteArguments,
    name: str,
    shape: Shape,
    dtype: DType,
    quantization: Quantization | None = None,
) -> Tensor:
    """It starts as real zeros. No buffer is empty, so a state of nothing has one element."""
    limits.check_tensor(f"the state of {args.source}", shape, dtype)
    shape = shape if math.prod(shape) else (1,)
    fresh = Tensor(f"{args.source.name}:{name}", shape, dtype, quantization, variable=True)
    state = args.importer.states.setdefault((args.node.table, name), fresh)
    if (state.shape, state.dtype) != (shape, dtype):
        raise NotUnderstoodError("a state that changes its shape")
    return state
