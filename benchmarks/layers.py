"""Modelled cycles for each product or element, by kind of layer, type and core, beside a limit."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.markdown import Cell, table
from benchmarks.single_layers import KINDS, ONNX_KINDS, TYPES, models
from snugfit import api
from snugfit.errors import SnugfitError
from snugfit.ir.graph import Operator
from snugfit.ir.products import multiply_accumulates


class Peak(NamedTuple):
    """The most that a core does in a cycle."""

    products: dict[int, float]  # by the bytes of a value
    bytes: int  # loaded or stored
    overlaps: bool  # whether it does both at once

    def cycles(self, products: int, size: int, moved: int) -> float:
        times = products / self.products[size], moved / self.bytes
        return max(times) if self.overlaps else sum(times)


PEAKS = {
    # SMLAD makes two products. A float takes a multiplication and an addition.
    "cortex-m4": Peak({1: 2, 2: 2, 4: 0.5}, 4, overlaps=False),
    # A vector instruction takes two cycles.
    "cortex-m55": Peak({1: 8, 2: 4, 4: 2}, 8, overlaps=True),
}


class Rate(NamedTuple):
    unit: str
    cycles: float
    limit: float


def rates(cpus: Sequence[str]) -> str:
    cores = [cpu for cpu in cpus if cpu in PEAKS]
    measured: dict[tuple[str, str], list[Rate]] = {}
    with TemporaryDirectory() as folder:
        for dtype, suffix, content in models():
            path = Path(folder, dtype + suffix)
            path.write_bytes(content)
            for core in cores:
                for kind, rate in measure(path, core):
                    measured.setdefault((kind, dtype), []).append(rate)

    header = ["Layer", "Type", "For each"]
    header += [title for core in cores for title in (core, "Limit", "Ratio")]
    rows: list[list[Cell]] = []
    for kind in (*(each.name for each in KINDS), *ONNX_KINDS):
        for dtype in TYPES:
            if found := measured.get((kind, dtype)):
                figures = (n for _, cycles, limit in found for n in (cycles, limit, cycles / limit))
                rows.append([kind, dtype, found[0].unit, *figures])
    return f"## Modelled cycles by kind of layer, with `--optimize speed`\n\n{table(header, rows)}"


def measure(path: Path, core: str) -> Iterator[tuple[str, Rate]]:
    """Each layer of the model, by name. A figure counts only if the results are right."""
    result = api.verify(path, cpu=core, optimize="speed", runs=1)
    if not result.ok or result.cycles is None:
        raise SnugfitError(f"{path.name}: {result.summary()}")
    operators = api.plan(path, optimize="none")._planned.models[0].graph.operators
    products = multiply_accumulates(operators)
    for source, cycles in result.cycles_by_layer.items():
        layer = max((each for each in operators if each.source == source), key=_bytes_moved)
        tensors = layer.inputs[0], layer.outputs[0]
        count = products.get(source) or max(tensor.count for tensor in tensors)
        size = max(tensor.dtype.size for tensor in tensors)
        limit = PEAKS[core].cycles(products.get(source, 0), size, _bytes_moved(layer))
        unit = "product" if source in products else "element"
        yield source.name, Rate(unit, cycles / count, limit / count)


def _bytes_moved(layer: Operator) -> int:
    return sum(tensor.size for tensor in (*layer.inputs, *layer.outputs))
