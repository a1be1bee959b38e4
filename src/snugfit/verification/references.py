"""Other people's runtimes as references.

Each runs in a process of its own, because they abort on some models and print as they go.

Its model is cut at every layer, and each operator is given the inputs that ours had. Otherwise a
runtime's other rounding would grow from layer to layer without a useful bound, and one operator
that it gets wrong would spoil all after it. Yet a wrong layer of ours cannot hide: all the way from
the model's inputs to its outputs, every step is compared.
"""

import pickle
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snugfit.errors import MissingToolError
from snugfit.frontends.files import plain_file
from snugfit.ir.tensor import Array, Tensor
from snugfit.planned import PlannedModel
from snugfit.verification.comparison import Reference
from snugfit.verification.layers import HALTED_RUN, Key, Run, key_of, layers_of
from snugfit.verification.targets import RUNTIME
from snugfit.verification.tools import Outcome, execute

ALTERNATIVE = "to compare with the unoptimized build alone, pass --no-reference (reference=False)"
MOST_SECONDS = 600


class RefusedError(Exception):
    """A runtime cannot run a model."""

    def __init__(self, outcome: Outcome, *, in_a_run: bool) -> None:
        super().__init__(outcome.gist())
        self.in_a_run = in_a_run  # it took the model, and failed on the inputs


@dataclass(frozen=True)
class Runtime:
    name: str
    modules: tuple[str, ...]  # that it needs
    worker: str  # a module in `RUNTIME`; worker.py says what it is asked and what it answers
    rounds_differently: bool = True
    real_values: bool = False  # it computes quantized operators in float
    by_name: bool = False  # it knows tensors by name, not by index
    options: Mapping[str, bool] = field(default_factory=dict, hash=False)  # for the worker

    @property
    def installed(self) -> bool:
        return all(map(find_spec, self.modules))

    def run(
        self,
        model: PlannedModel,
        inputs: Sequence[Sequence[Array]],
        ours: Sequence[Mapping[Key, Array]],
        wanted: Collection[Key] | None = None,
    ) -> Reference:
        """Its values of the `wanted` layers, by default all, as far as it has them.

        For each run, `inputs` has an array for each of the file's inputs, and `ours` layers.
        """
        graph = model.graph
        wanted = layers_of(graph) if wanted is None else wanted
        computed = [tensor for tensor in layers_of(graph).values() if tensor in graph.producers]
        keys = {
            label: key_of(tensor)
            for tensor in (*computed, *(tensor for tensor in graph.tensors if tensor.variable))
            if (label := self.label(tensor)) is not None and key_of(tensor) in ours[0]
        }
        outputs = {at: key_of(t) for at, t in enumerate(graph.outputs) if key_of(t) in wanted}
        remarks, reply = self._ask(
            model.path,
            signature=model.signature,
            inputs=[dict(zip(map(self.label, graph.inputs), run, strict=True)) for run in inputs],
            layers=[{label: run[key] for label, key in keys.items()} for run in ours],
            wanted=[label for label, key in keys.items() if key in wanted],
            outputs=list(outputs),
        )

        def keyed(layers: Mapping[Any, Array], values: Sequence[Array]) -> Run:
            inner = {keys[label]: value for label, value in layers.items()}
            return inner | dict(zip(outputs.values(), values, strict=True))

        return Reference(
            self.name,
            tuple(HALTED_RUN if run is None else keyed(*run) for run in reply),
            rounds_differently=self.rounds_differently,
            real_values=self.real_values,
            remarks=tuple(remarks),
        )

    def label(self, tensor: Tensor) -> str | int | None:
        """What the file calls a tensor, if it may have it."""
        return tensor.name if self.by_name else tensor.index

    def _ask(self, model: Path, **request: object) -> Any:
        with TemporaryDirectory(prefix="snugfit-") as folder:
            exchange = Path(folder, "exchange")
            request["path"] = str(plain_file(model, Path(folder)))
            exchange.write_bytes(pickle.dumps({**request, **self.options}))
            command = [sys.executable, "-P", str(RUNTIME / "worker.py"), self.worker, str(exchange)]
            outcome = execute(command, Path(folder), timeout=MOST_SECONDS)
            if outcome.status != 0:
                loaded = exchange.with_name("loaded").exists()
                raise RefusedError(outcome, in_a_run=loaded and outcome.status is not None)
            return pickle.loads(exchange.read_bytes())


LITERT = Runtime("LiteRT", ("ai_edge_litert",), "litert_worker")
LITERT_ON_REALS = replace(
    LITERT, name="LiteRT on real values", real_values=True, options={"real_values": True}
)
# The delegate knows some custom operators.
XNNPACK = replace(LITERT, name="LiteRT with XNNPACK", options={"delegate": True})
TFLM = Runtime(
    "TFLite Micro", ("tflite_micro", *LITERT.modules), "tflm_worker", rounds_differently=False
)
ONNXRUNTIME = Runtime("onnxruntime", ("onnx", "onnxruntime"), "onnx_worker", by_name=True)
ONNX_EVALUATOR = replace(
    ONNXRUNTIME, name="ONNX's reference evaluator", options={"evaluator": True}
)


def runtimes_for(model: PlannedModel) -> tuple[Runtime, ...]:
    """For its format, best first. Raises `MissingToolError` unless enough are installed."""
    is_tflite = model.imported.is_tflite
    runtimes = (TFLM, LITERT, LITERT_ON_REALS) if is_tflite else (ONNXRUNTIME, ONNX_EVALUATOR)
    if not runtimes[-1].installed:
        names = f"{TFLM.name} or {LITERT.name}" if is_tflite else ONNXRUNTIME.name
        raise MissingToolError(
            f"the reference, {names}, is missing: install it with "
            f"`pip install 'snugfit[onnx,verify]'`; {ALTERNATIVE}"
        )
    return runtimes
