"""TFLite Micro as a reference.

It runs in a process of its own, because it aborts on some models and prints why to standard error.
"""

import platform
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from snugfit.errors import InputError, MissingToolError
from snugfit.ir.graph import Graph
from snugfit.ir.tensor import Array
from snugfit.verification.comparison import Reference
from snugfit.verification.tools import execute

NAME = "TFLite Micro"
WORKER = Path(__file__).parent / "runtime" / "tflm_worker.py"
ALTERNATIVE = "to compare with the unoptimized build alone, pass --no-reference (reference=False)"
# Besides the tensors, its arena holds kernel scratch and a record for every tensor and operator.
ARENA_RESERVE = 4 << 20


def has_tflm() -> bool:
    return find_spec("tflite_micro") is not None


def require_tflm() -> None:
    if has_tflm():
        return
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):
        remedy = "install it with `pip install 'snugfit[verify]'`"
    else:
        remedy = "it is published only for Linux on x86-64"
    raise MissingToolError(f"the reference, tflite-micro, is missing: {remedy}; {ALTERNATIVE}")


def run_tflm(path: Path, graph: Graph, inputs: Sequence[Sequence[Array]]) -> Reference:
    """Every layer's value on consecutive runs, each with an array for every input."""
    layers = [tensor.index for tensor in graph.producers if tensor.index is not None]
    outputs = [tensor.index for tensor in graph.outputs]
    tensors = sum(tensor.size for tensor in graph.tensors)
    arena = ARENA_RESERVE + 2 * (tensors + path.stat().st_size)
    with TemporaryDirectory(prefix="snugfit-") as name:
        folder = Path(name)
        stacked = [np.stack(arrays) for arrays in zip(*inputs, strict=True)]
        request = {"layers": layers, "outputs": outputs, "runs": len(inputs), "arena": arena}
        np.savez(folder / "request.npz", *stacked, **request)  # type: ignore[arg-type]
        outcome = execute([sys.executable, "-P", WORKER, path.resolve()], folder)
        if outcome.status != 0:
            raise InputError(
                f"{NAME} cannot run {str(path)!r}; {ALTERNATIVE}. It {outcome.explain()}"
            )
        with np.load(folder / "reply.npz") as reply:
            values = {int(index): reply[index] for index in reply}
    runs = ({index: value[run] for index, value in values.items()} for run in range(len(inputs)))
    return Reference(NAME, tuple(runs))
