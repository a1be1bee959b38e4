"""Finding the first layer that differs from a reference."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from snugfit.ir.graph import Graph, Source
from snugfit.ir.tensor import Array, Tensor

# A float may be off by this much, plus this fraction of the expected value.
FLOAT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Reference:
    """What a model should give on consecutive runs."""

    name: str
    runs: tuple[Mapping[int, Array], ...]  # by each tensor's index in the file
    # It did the same arithmetic with the host's C library, so there even floats must be equal.
    exact_on_host: bool = False


@dataclass(frozen=True)
class Mismatch:
    model: str
    operator: Source | None  # None for an output that is an input or a constant
    tensor: Tensor
    reference: str
    run: int  # from 0
    elements: int  # that differ
    largest: float  # difference
    first: tuple[int, ...]  # the index of the first that differs

    def __str__(self) -> str:
        return (
            f"{self.operator or 'an output'} of {self.model!r} differs from {self.reference} "
            f"on run {self.run + 1}: {self.elements} of {self.tensor.count} elements of "
            f"{self.tensor.describe()}, by up to {self.largest:g}, first at {list(self.first)}"
        )


def first_mismatch(
    model: str,
    graph: Graph,
    runs: Sequence[Mapping[Tensor, Array]],
    references: Sequence[Reference],
    *,
    on_host: bool,
) -> Mismatch | None:
    """The graph's order puts causes before effects, so the layer found had the right inputs."""
    for run, values in enumerate(runs):
        # A plan may hold copies of a tensor, as when it is an output twice.
        copies = defaultdict(list)
        for copy, value in values.items():
            copies[copy.index].append(value)
        for tensor in dict.fromkeys((*graph.producers, *graph.outputs)):
            for reference, actual in product(references, copies[tensor.index]):
                if tensor.index is None or tensor.index not in reference.runs[run]:
                    continue
                expected = reference.runs[run][tensor.index]
                tolerance = 0 if on_host and reference.exact_on_host else FLOAT_TOLERANCE
                wrong = np.flatnonzero(_differs(actual, expected, tolerance))
                if wrong.size:
                    producer = graph.producers.get(tensor)
                    return Mismatch(
                        model=model,
                        operator=producer.source if producer else None,
                        tensor=tensor,
                        reference=reference.name,
                        run=run,
                        elements=wrong.size,
                        largest=_largest_difference(actual.flat[wrong], expected.flat[wrong]),
                        first=tuple(map(int, np.unravel_index(wrong[0], tensor.shape or (1,)))),
                    )
    return None


def _differs(actual: Array, expected: Array, tolerance: float) -> Array:
    unseen = np.ma.getmaskarray(actual).ravel() | np.ma.getmaskarray(expected).ravel()
    actual, expected = np.asarray(actual).ravel(), np.asarray(expected).ravel()
    if np.issubdtype(expected.dtype, np.inexact):
        with np.errstate(all="ignore"):
            same = np.isclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    else:
        same = actual == expected
    return np.asarray(~(same | unseen))


def _largest_difference(actual: Array, expected: Array) -> float:
    with np.errstate(all="ignore"):
        return float(np.abs(np.asarray(actual, complex) - np.asarray(expected, complex)).max())
