"""Makes one look-up table of a chain of operators from bytes to bytes."""

import itertools
from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.functions import evaluate
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import Array, DType, Tensor
from snugfit.passes.chains import Chain, Evaluate, collapse_chains, fold_samples

_Function = op.UnaryFunction
# The relative error of the float functions that kernels do not round correctly.
_OF_LIBRARY, _OF_OUR_OWN = 3e-7, 2e-6
_ERRORS = {
    **dict.fromkeys((_Function.SIN, _Function.COS, _Function.HARD_SWISH), _OF_LIBRARY),
    **dict.fromkeys((_Function.EXP, _Function.LOGISTIC, _Function.TANH), _OF_OUR_OWN),
    **dict.fromkeys((_Function.ELU, _Function.ERF, _Function.LOG, _Function.SOFTPLUS), _OF_OUR_OWN),
    **dict.fromkeys((_Function.GELU, _Function.GELU_TANH), _OF_OUR_OWN),
}
_GELU_TAIL = 3e-7  # an absolute error
_MOST_INEXACT = 4


def fold_tables(graph: Graph, device: str, keep: Set[Tensor], on_bytes: Evaluate) -> Graph:
    """Only the device's operators change, and no bit does. The tensors in `keep` go on being
    computed. `on_bytes` is the device's own 8-bit arithmetic."""

    def collapse(chain: Chain) -> Operator | None:
        source, output = chain.source, chain.output
        types = {source.dtype, output.dtype}
        if chain.operators[-1].device != device or not types <= {DType.INT8, DType.UINT8}:
            return None
        every = np.arange(256, dtype=np.uint8).view(source.dtype.numpy)
        if (table := _table(chain, every, on_bytes)) is None:
            return None
        if table == every.tobytes() and len(types) == 1:
            return chain.as_one(op.Reshape())  # which can be a view
        return chain.as_one(op.LookUp(table)) if len(chain.operators) > 1 else None

    return replace(graph, operators=collapse_chains(collapse, graph, keep))


def _table(chain: Chain, every: Array, on_bytes: Evaluate) -> bytes | None:
    """None if the errors of float functions on the way could tip some result. Exact values are
    tried too, since a later step may set one apart, as a power does with a whole exponent."""
    inexact = [operator for operator in chain.operators if _error(operator)]
    if len(inexact) > _MOST_INEXACT:
        return None
    tables = set()
    for signs in itertools.product((-1, 0, 1), repeat=len(inexact)):
        erring = partial(_results, on_bytes, dict(zip(inexact, signs, strict=True)))
        if (results := chain.results(every, erring)) is None:
            return None
        tables.add(results.tobytes())
        if len(tables) > 1:
            return None
    return tables.pop()


def _error(operator: Operator) -> float:
    match operator.operation:
        case _ if operator.output.dtype is not DType.FLOAT32:
            return 0
        case op.Unary(function):
            return _ERRORS.get(function, 0)
        case op.Elementwise(op.Arithmetic.POWER):
            return _OF_LIBRARY
    return 0


def _results(
    on_bytes: Evaluate, signs: Mapping[Operator, int], operator: Operator, inputs: list[Array]
) -> Array | None:
    """An inexact operator errs as far as it can, in the direction of its sign, if it has one."""
    operation = operator.operation
    if operator not in signs:
        results = on_bytes(operator, inputs)
        return fold_samples(operator, inputs) if results is None else results
    assert isinstance(operation, op.Unary | op.Elementwise)
    reals = [values.astype(np.float64) for values in inputs]
    with np.errstate(all="ignore"):
        if isinstance(operation, op.Unary):
            exact = evaluate(operation.function, reals[0], operation.alpha)
            tail = _GELU_TAIL * (operation.function in (_Function.GELU, _Function.GELU_TANH))
        else:
            exact, tail = np.power(reals[0], reals[1]), 0
        moved = exact * (1 + signs[operator] * np.sign(exact) * _error(operator))
        moved += signs[operator] * tail
        return np.asarray(moved.clip(operation.clamp.low, operation.clamp.high), np.float32)
