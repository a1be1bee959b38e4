"""Runs a model in onnxruntime, each operator on our inputs to it. See worker.py."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import onnx
import onnxruntime

Run = Mapping[str, Any]
ERRORS_ONLY = 3


@dataclass(frozen=True)
class Layout:
    """How we store one of the file's tensors: its axes longer than one, in this `order`."""

    shape: tuple[int, ...]
    order: tuple[int, ...]

    def ours(self, theirs: Any) -> Any:
        return theirs.squeeze().transpose(self.order)

    def theirs(self, ours: Any) -> Any:
        return ours.squeeze().transpose(np.argsort(self.order)).reshape(self.shape).copy()


def run(
    path: str, signature: str | None, inputs: Sequence[Run], layers: Sequence[Run]
) -> list[tuple[Run, list[Any]]]:
    onnxruntime.disable_telemetry_events()
    model = onnx.load(path, format="protobuf")
    graph = model.graph
    outputs = [value.name for value in graph.output]
    names = [name for node in graph.node for name in node.output if name in layers[0]]
    (whole,) = _evaluate(model, names, inputs[:1]) if names else ({},)
    layouts = {
        name: layout
        for name in names
        if (layout := _layout(whole[name], layers[0][name], fixed=name in outputs))
    }

    twins = {name: f"{name}\nreference" for name in layouts}
    for node in graph.node:
        node.output[:] = [twins.get(name, name) for name in node.output]
    del graph.value_info[:]
    for name, layout in layouts.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(whole[name].dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, layout.shape))
    feeds = [
        {**given, **{name: layout.theirs(ours[name]) for name, layout in layouts.items()}}
        for given, ours in zip(inputs, layers, strict=True)
    ]
    outputs = [twins.get(name, name) for name in outputs]
    return [
        (
            {name: layout.ours(values[twins[name]]) for name, layout in layouts.items()},
            [values[name] for name in outputs],
        )
        for values in _evaluate(model, [*outputs, *twins.values()], feeds)
    ]


def _evaluate(model: Any, names: Sequence[str], feeds: Sequence[Run]) -> list[Run]:
    names = list(dict.fromkeys(names))
    del model.graph.output[:]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = ERRORS_ONLY
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return [dict(zip(names, session.run(names, feed), strict=True)) for feed in feeds]


def _layout(theirs: Any, ours: Any, *, fixed: bool) -> Layout | None:
    """The order of axes under which the two agree best, if they can be the same tensor at all.

    A wrong guess cannot make a wrong model pass, since the order is `fixed` for outputs.
    """
    if not isinstance(theirs, np.ndarray) or theirs.dtype != ours.dtype:
        return None
    axes, target = tuple(range(theirs.squeeze().ndim)), ours.squeeze()
    layouts = (Layout(theirs.shape, order) for order in ([axes] if fixed else permutations(axes)))

    def distance(layout: Layout) -> float:
        with np.errstate(all="ignore"):
            return float(np.nansum(np.abs(layout.ours(theirs).astype(float) - target)))

    possible = (layout for layout in layouts if layout.ours(theirs).shape == target.shape)
    return min(possible, key=distance, default=None)
