"""Makes one operator of a float GELU that an exporter has spelled out."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from snugfit.ir import operations as op
from snugfit.ir.functions import evaluate
from snugfit.ir.graph import Graph, Operator
from snugfit.ir.tensor import DType, Tensor
from snugfit.passes.chains import Chain, collapse_chains, fold_samples

_GATES = {
    op.Unary(op.UnaryFunction.ERF): op.UnaryFunction.GELU,
    op.Unary(op.UnaryFunction.TANH): op.UnaryFunction.GELU_TANH,
}
_SMOOTH = (
    op.Unary(op.UnaryFunction.SQUARE),
    *map(op.Elementwise, (op.Arithmetic.ADD, op.Arithmetic.SUBTRACT, op.Arithmetic.MULTIPLY)),
)
_BY_CONSTANT = tuple(map(op.Elementwise, (op.Arithmetic.DIVIDE, op.Arithmetic.POWER)))
_SAMPLES = np.array([*np.linspace(-8, 8, 257), -1e6, -100, 100, 1e6], np.float32)


def fuse_gelu(graph: Graph, keep: Set[Tensor] = frozenset()) -> Graph:
    """Exporters order the steps in many ways. So any short formula of polynomials around one gate
    counts, if it gives GELU's values. The tensors in `keep` go on being computed."""
    return replace(graph, operators=collapse_chains(_as_gelu, graph, keep))


def _as_gelu(chain: Chain) -> Operator | None:
    others = [each.operation for each in chain.operators if not _is_polynomial(each)]
    if len(others) != 1 or not isinstance(others[0], op.Unary) or others[0] not in _GATES:
        return None
    if any(each.output.dtype is not DType.FLOAT32 for each in chain.operators):
        return None
    function, results = _GATES[others[0]], chain.results(_SAMPLES, fold_samples)
    exact = evaluate(function, _SAMPLES.astype(np.float64))
    agrees = results is not None and np.allclose(results, exact, rtol=2e-6, atol=2e-6)
    return chain.as_one(op.Unary(function)) if agrees else None


def _is_polynomial(operator: Operator) -> bool:
    by_constant = operator.operation in _BY_CONSTANT and operator.inputs[1].data is not None
    return by_constant or operator.operation in _SMOOTH
