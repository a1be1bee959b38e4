"""Runs a model in onnxruntime, each operator on our inputs to it. See worker.py."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Any

import numpy as np
import onnx
import onnxruntime

Run = Mapping[str, Any]

ERRORS_ONLY = 3
# The frontend adds these to a name when it stores the values in another shape, or as signed.
RESTATED = re.compile(r":(int8|[0-9x]*)$")
SIGN_BIT = np.uint8(128)
# Layouts are told apart by so many elements of so many runs.
SAMPLED_ELEMENTS, SAMPLED_RUNS = 1024, 3
MOST_ORDERS = 720


@dataclass(frozen=True)
class Layout:
    """How we store the file's tensor `name`: as if reshaped to `shape` and then transposed."""

    name: str
    shape: tuple[int, ...]
    order: tuple[int, ...]

    def ours(self, theirs: Any, like: Any) -> Any:
        return _as_type(theirs, like.dtype).reshape(self.shape).transpose(self.order)

    def theirs(self, ours: Any, like: Any) -> Any:
        stored = _as_type(ours, like.dtype).reshape([self.shape[axis] for axis in self.order])
        return stored.transpose(np.argsort(self.order)).reshape(like.shape).copy()


def run(
    path: str, signature: str | None, inputs: Sequence[Run], layers: Sequence[Run]
) -> list[tuple[Run, list[Any]]]:
    onnxruntime.disable_telemetry_events()
    model = onnx.load(path, format="protobuf")
    graph = model.graph
    outputs = [value.name for value in graph.output]
    made = {name for node in graph.node for name in node.output}
    names = {layer: name for layer in layers[0] if (name := _name_in_file(layer, made))}
    whole = _evaluate(model, [*outputs, *names.values()], inputs[:SAMPLED_RUNS])
    layouts = {
        layer: layout
        for layer, name in names.items()
        if (layout := _layout(layer, name, layers[: len(whole)], whole))
    }

    # Of a layer and its copies, the first is what the operator gave.
    cuts = {layout.name: layer for layer, layout in reversed(layouts.items())}
    twins = {name: f"{name}\nreference" for name in cuts}
    for node in graph.node:
        node.output[:] = [twins.get(name, name) for name in node.output]
    del graph.value_info[:]
    for name in cuts:
        dtype = onnx.helper.np_dtype_to_tensor_dtype(whole[0][name].dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, whole[0][name].shape))
    feeds = [
        {**given, **{n: layouts[x].theirs(ours[x], whole[0][n]) for n, x in cuts.items()}}
        for given, ours in zip(inputs, layers, strict=True)
    ]
    outputs = [twins.get(name, name) for name in outputs]
    return [
        (
            {x: each.ours(values[twins[each.name]], layers[0][x]) for x, each in layouts.items()},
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


def _name_in_file(layer: str, names: Container[str]) -> str | None:
    while layer not in names:
        layer, stripped = RESTATED.subn("", layer)
        if not stripped:
            return None
    return layer


def _layout(layer: str, name: str, ours: Sequence[Run], theirs: Sequence[Run]) -> Layout | None:
    """The layout under which the two agree best, if they are the same tensor at all.

    No guess here can make a wrong model pass, because outputs are compared as they are.
    """
    own, other = ours[0][layer], theirs[0][name]
    if not isinstance(other, np.ndarray) or own.size != other.size:
        return None
    if own.dtype != other.dtype and (own.dtype, other.dtype) != (np.int8, np.uint8):
        return None
    places = np.random.default_rng(0).integers(0, own.size, SAMPLED_ELEMENTS)

    def sample(arrays: Iterator[Any]) -> Any:
        return np.concatenate([array.flat[places] for array in arrays]).astype(float)

    def distance(values: Any) -> float:
        with np.errstate(all="ignore"):
            return float(np.nansum(np.abs(values - wanted)))

    wanted = sample(each[layer] for each in ours)
    distances = {
        layout: distance(sample(layout.ours(each[name], own) for each in theirs))
        for layout in _possible_layouts(name, own.squeeze().shape, other.squeeze().shape)
    }
    best = min(distances, key=distances.__getitem__)
    # A restated tensor may be in none of these layouts, and is then no closer than by chance.
    return best if layer == name or distances[best] < distance(np.roll(wanted, 1)) / 8 else None


def _possible_layouts(name: str, ours: Sequence[int], theirs: Sequence[int]) -> Iterator[Layout]:
    for order in islice(permutations(range(len(theirs))), MOST_ORDERS):
        yield Layout(name, tuple(theirs), order)
    for order in islice(permutations(range(len(ours))), MOST_ORDERS):
        yield Layout(name, tuple(ours[axis] for axis in np.argsort(order)), order)


def _as_type(values: Any, dtype: Any) -> Any:
    """Between int8 and uint8, whose zero points are 128 apart."""
    if values.dtype == dtype:
        return values
    return np.asarray(values.view(np.uint8) ^ SIGN_BIT).view(dtype)
