"""Runs an ONNX model, each operator on our inputs to it. See worker.py."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice, permutations
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.reference import ReferenceEvaluator

from .onnx_restating import restate

Run = Mapping[str, Any]

FATAL_ONLY = 4  # Errors are raised too.
# The frontend adds these to a name when it stores the values in another shape, or as signed.
RESTATED = re.compile(r":(int8|[0-9x]*)$")
SIGN_BIT = np.uint8(128)
# Layouts are told apart by so many runs, and first by so many of their elements.
SAMPLED_ELEMENTS, SAMPLED_RUNS = 1024, 3
MOST_ORDERS = 720
MOST_ROUNDS = 32


@dataclass(frozen=True)
class StoredForm:
    """How we store the file's tensor `name`: as if reshaped to `shape` and then transposed."""

    name: str
    shape: tuple[int, ...]
    order: tuple[int, ...]

    def ours(self, theirs: Any, like: Any) -> Any:
        return _as_type(theirs, like.dtype).reshape(self.shape).transpose(self.order)

    def theirs(self, ours: Any, like: Any) -> Any:
        stored = _as_type(ours, like.dtype).reshape([self.shape[axis] for axis in self.order])
        return stored.transpose(np.argsort(self.order)).reshape(like.shape).copy()


Engine = Callable[[Any], Any]  # from a model to what runs it


def load(
    path: str,
    signature: str | None,
    inputs: Sequence[Run],
    layers: Sequence[Run],
    wanted: Sequence[str],
    outputs: Sequence[int],
    evaluator: bool = False,
) -> tuple[list[str], Iterator[tuple[Run, list[Any]]]]:
    model, remarks = restate(onnx.load(path, format="protobuf"), inputs[0])
    engine: Engine = ReferenceEvaluator if evaluator else _session
    results = [model.graph.output[position].name for position in outputs]
    made = {name for node in model.graph.node for name in node.output}
    names = {layer: name for layer in layers[0] if (name := _name_in_file(layer, made))}
    whole = CutOnnxModel(model, engine, [*results, *names.values()], {}, {})

    def runs() -> Iterator[tuple[Run, list[Any]]]:
        # Behind a layer that is not cut, values drift from ours until no layout is recognised.
        # So each round cuts at the layers found so far, which brings the next ones back.
        cut = whole
        layouts: dict[str, StoredForm] = {}
        for _ in range(MOST_ROUNDS):
            theirs = list(cut.run(inputs[:SAMPLED_RUNS], layers))
            found = {
                layer: layout
                for layer, name in names.items()
                if (layout := _layout(layer, name, layers[: len(theirs)], theirs))
            }
            if found == layouts:
                break
            layouts = found
            cut = CutOnnxModel(model, engine, whole.names, layouts, theirs[0])
        chosen = {layer: layouts[layer] for layer in wanted if layer in layouts}
        for values in cut.run(inputs, layers):
            own = {x: each.ours(values[each.name], layers[0][x]) for x, each in chosen.items()}
            yield own, [values[name] for name in results]

    return remarks, runs()


class CutOnnxModel:
    """Gives the tensors `names`. Its operators read our values of the layers in `layouts`."""

    def __init__(
        self,
        model: Any,
        engine: Engine,
        names: Iterable[str],
        layouts: Mapping[str, StoredForm],
        examples: Run,
    ) -> None:
        self.names = list(dict.fromkeys(names))
        self._examples = examples
        # Of a layer and its copies, the first is what the operator gave.
        self._cuts = {each.name: (layer, each) for layer, each in reversed(list(layouts.items()))}
        results = {name: f"{name}\nreference" for name in self._cuts}
        self._results = [results.get(name, name) for name in self.names]
        model = deepcopy(model)
        graph = model.graph
        for node in graph.node:
            node.output[:] = [results.get(name, name) for name in node.output]
        for name in self._cuts:
            dtype = onnx.helper.np_dtype_to_tensor_dtype(examples[name].dtype)
            graph.input.append(
                onnx.helper.make_tensor_value_info(name, dtype, examples[name].shape)
            )
        del graph.output[:]
        graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, self._results))
        self._session = engine(model)

    def run(self, inputs: Sequence[Run], layers: Sequence[Run]) -> Iterator[Run]:
        for given, ours in zip(inputs, layers, strict=False):
            feed = dict(given)
            for name, (layer, layout) in self._cuts.items():
                feed[name] = layout.theirs(ours[layer], self._examples[name])
            values = self._session.run(self._results, feed)
            yield dict(zip(self.names, map(np.asarray, values), strict=True))


def _session(model: Any) -> Any:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = FATAL_ONLY
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def _name_in_file(layer: str, names: Container[str]) -> str | None:
    while layer not in names:
        layer, stripped = RESTATED.subn("", layer)
        if not stripped:
            return None
    return layer


def _layout(layer: str, name: str, ours: Sequence[Run], theirs: Sequence[Run]) -> StoredForm | None:
    """The layout under which the two agree best, if they are the same tensor at all.

    No guess here can make a wrong model pass, because outputs are compared as they are.
    """
    own, other = ours[0][layer], theirs[0][name]
    if own.size != other.size or not own.size:
        return None
    if own.dtype != other.dtype and (own.dtype, other.dtype) != (np.int8, np.uint8):
        return None
    sample = np.random.default_rng(0).integers(0, own.size, SAMPLED_ELEMENTS)

    def differences(layout: StoredForm, places: Any, others: Any = None) -> Any:
        """Between their elements at `places` and ours at `others`, by default the same."""
        others = places if others is None else others
        pairs = zip(ours, theirs, strict=True)
        with np.errstate(all="ignore"):
            each = [
                layout.ours(b[name], own).flat[places].astype(float) - a[layer].flat[others]
                for a, b in pairs
            ]
        return np.abs(np.nan_to_num(np.concatenate(each), posinf=0, neginf=0))

    layouts = _possible_layouts(name, own.squeeze().shape, other.squeeze().shape)
    distances = {layout: differences(layout, sample).sum() for layout in layouts}
    # A sample of a tensor that is mostly zeros may suit several.
    least = min(distances.values())
    close = (layout for layout, distance in distances.items() if distance == least)
    best = min(close, key=lambda layout: differences(layout, slice(None)).sum())
    # A restated tensor may be in none of these layouts, and is then no closer than by chance.
    closer = distances[best] < differences(best, sample, np.roll(sample, 1)).sum() / 8
    rounding = 1 if own.dtype.kind in "iu" else 0
    recognised = closer or differences(best, slice(None)).max() <= rounding
    return best if layer == name or recognised else None


def _possible_layouts(
    name: str, ours: Sequence[int], theirs: Sequence[int]
) -> Iterator[StoredForm]:
    for order in islice(permutations(range(len(theirs))), MOST_ORDERS):
        yield StoredForm(name, tuple(theirs), order)
    for order in islice(permutations(range(len(ours))), MOST_ORDERS):
        yield StoredForm(name, tuple(ours[axis] for axis in np.argsort(order)), order)


def _as_type(values: Any, dtype: Any) -> Any:
    """Between int8 and uint8, whose zero points are 128 apart."""
    if values.dtype == dtype:
        return values
    return np.asarray(values.view(np.uint8) ^ SIGN_BIT).view(dtype)
