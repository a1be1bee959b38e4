"""Other people's runtimes as references.

Each runs in a process of its own, because they abort on some models and print as they go.

Where one rounds differently from us, the differences would grow from layer to layer without a
useful bound. So its model is cut at every layer, and each operator is given the inputs that ours
had. Then a layer may differ by its own rounding and no more, and yet a wrong one cannot hide: all
the way from the model's inputs to its outputs, every step is vouched for.
"""

import pickle
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from snugfit.errors import InputError, MissingToolError
from snugfit.ir.graph import Operator
from snugfit.ir.operations import MatrixProduct, Recurrent, SpaceToBatch, UpdateSlice
from snugfit.ir.plan import Model
from snugfit.ir.tensor import Array, DType, Tensor
from snugfit.verification.comparison import Reference
from snugfit.verification.layers import Key, custom_operators, key_of, layers_of
from snugfit.verification.targets import RUNTIME
from snugfit.verification.tools import execute

ALTERNATIVE = "to compare with the unoptimized build alone, pass --no-reference (reference=False)"
MOST_SECONDS = 600


class RefusedError(Exception):
    """A runtime cannot run a model."""


@dataclass(frozen=True)
class Runtime:
    name: str
    modules: tuple[str, ...]  # that it needs
    worker: str  # in `RUNTIME`; worker.py says what it is asked and what it answers
    rounds_differently: bool = True
    by_name: bool = False  # it knows tensors by name, not by index
    options: Mapping[str, bool] = field(default_factory=dict)  # for the worker

    @property
    def installed(self) -> bool:
        return all(map(find_spec, self.modules))

    def run(
        self, model: Model, inputs: Sequence[Sequence[Array]], ours: Sequence[Mapping[Key, Array]]
    ) -> Reference:
        """For each run, `inputs` has an array for each of the file's inputs, and `ours` layers."""
        graph = model.graph
        keys = {
            label: key
            for key, tensor in layers_of(graph).items()
            if (label := self._label(tensor)) is not None
            if tensor in graph.producers and key in ours[0]
        }
        request = {
            "path": str(model.path.resolve()),
            "signature": model.signature,
            "inputs": [
                dict(zip(map(self._label, graph.inputs), run, strict=True)) for run in inputs
            ],
            "layers": [{label: run[key] for label, key in keys.items()} for run in ours],
            **self.options,
        }
        with TemporaryDirectory(prefix="snugfit-") as folder:
            exchange = Path(folder, "exchange")
            exchange.write_bytes(pickle.dumps(request))
            files = (RUNTIME / "worker.py", RUNTIME / self.worker, exchange)
            outcome = execute([sys.executable, "-P", *files], Path(folder), timeout=MOST_SECONDS)
            if outcome.status != 0:
                raise RefusedError(f"{self.name} {outcome.explain()}")
            reply = pickle.loads(exchange.read_bytes())
        runs = (
            {keys[label]: value for label, value in layers.items()}
            | {key_of(t): v for t, v in zip(graph.outputs, outputs, strict=True) if v is not None}
            for layers, outputs in reply
        )
        return Reference(self.name, tuple(runs), rounds_differently=self.rounds_differently)

    def _label(self, tensor: Tensor) -> str | int | None:
        return tensor.name if self.by_name else tensor.index


TFLM = Runtime("TFLite Micro", ("tflite_micro",), "tflm_worker.py", rounds_differently=False)
LITERT = Runtime("LiteRT", ("ai_edge_litert",), "litert_worker.py")
# The delegate knows some custom operators.
XNNPACK = replace(LITERT, name="LiteRT with XNNPACK", options={"delegate": True})
LITERT_WITHOUT_CUSTOM = replace(LITERT, options={"skip_custom": True})
ONNXRUNTIME = Runtime("onnxruntime", ("onnx", "onnxruntime"), "onnxruntime_worker.py", by_name=True)


def runtimes_for(model: Model) -> list[Runtime]:
    """Those that are installed, best first. Raises `MissingToolError` if none is."""
    with model.path.open("rb") as file:
        is_tflite = file.read(8)[4:] == b"TFL3"
    known = _tflite_runtimes(model) if is_tflite else [ONNXRUNTIME]
    if installed := [runtime for runtime in known if runtime.installed]:
        return installed
    if known == [TFLM]:
        raise MissingToolError(
            f"only {TFLM.name} is a reference for an integer LSTM: on Linux for x86-64, install it "
            f"with `pip install 'snugfit[verify]'`; {ALTERNATIVE}"
        )
    names = " or ".join(runtime.name for runtime in known[:2])
    raise MissingToolError(
        f"the reference, {names}, is missing: install it with "
        f"`pip install 'snugfit[onnx,verify]'`; {ALTERNATIVE}"
    )


def _tflite_runtimes(model: Model) -> list[Runtime]:
    operators = list(model.graph.walk())
    litert = [XNNPACK, LITERT_WITHOUT_CUSTOM] if custom_operators(model) else [LITERT]
    if any(map(_tflm_would_misread, operators)):
        return litert
    # LiteRT's other rounding would pile up in such a layer's state, where no cut can reach.
    if any(isinstance(op.operation, Recurrent) and op.inputs[0].quantization for op in operators):
        return [TFLM]
    return [TFLM, *litert]


def _tflm_would_misread(operator: Operator) -> bool:
    # It never sets the value to pad with.
    if isinstance(operator.operation, SpaceToBatch) and operator.output.zero:
        return True
    # It cannot resize the slices around a list's write.
    if isinstance(operator.operation, UpdateSlice) and operator.source.type == "CONCATENATION":
        return True
    # Not all of its kernels check for hybrid weights, or for a scale for each column.
    weights = [t.quantization for t in operator.inputs if t.quantization and t.data is not None]
    if isinstance(operator.operation, MatrixProduct) and any(each.per_channel for each in weights):
        return True
    return bool(weights) and any(tensor.dtype is DType.FLOAT32 for tensor in operator.inputs)


def consult(
    model: Model, inputs: Sequence[Sequence[Array]], ours: Sequence[Mapping[Key, Array]]
) -> tuple[Reference | None, str | None]:
    """The first runtime that runs the model, and a note on what that leaves unchecked."""
    customs = ", ".join(map(repr, custom_operators(model)))
    unknown = f"No reference knows the custom operator {customs}: "
    refusals = []
    for runtime in runtimes_for(model):
        try:
            reference = runtime.run(model, inputs, ours)
        except RefusedError as refusal:
            refusals.append(str(refusal))
            continue
        if runtime is LITERT_WITHOUT_CUSTOM:
            return reference, f"{unknown}it is compared with the unoptimized build alone."
        return reference, None
    if customs:
        return None, f"{unknown}the model is compared with the unoptimized build alone."
    reasons = "\n".join(refusals)
    raise InputError(f"no reference can run {str(model.path)!r}; {ALTERNATIVE}.\n{reasons}")
