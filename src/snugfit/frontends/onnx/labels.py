"""Classifiers end in strings and in maps, which C gets as numbers and as plain rows of scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from snugfit.errors import quoted
from snugfit.frontends.onnx.scope import names_read
from snugfit.frontends.onnx.tensors import text

_CLASSIFIERS = ("LinearClassifier", "SVMClassifier")
# These pass on elements of their first input, whatever those are.
_CARRIERS = (
    *("ArrayFeatureExtractor", "Flatten", "Gather", "Identity"),
    *("Reshape", "Squeeze", "Unsqueeze"),
)
_MOST_LISTED = 40


def number_labels(graph: onnx.GraphProto) -> Iterator[str]:
    """Replaces each list of names by 0, 1, ..., if it only reaches outputs. Says what it did."""
    readers = defaultdict(list)
    for node in graph.node:
        for name in names_read(node):
            readers[name].append(node)
    outputs = {value.name for value in graph.output}

    def reached(source: str) -> list[str]:
        names = [source]
        for name in names:
            for node in readers.pop(name, ()):
                if node.op_type not in _CARRIERS or name in node.input[1:]:
                    return []
                names += node.output
        return [name for name in names if name in outputs]

    for stored in graph.initializer:
        is_list = stored.data_type == TensorProto.STRING and stored.dims == [
            len(stored.string_data)
        ]
        if is_list and (ends := reached(stored.name)):
            yield _numbered(ends[0], stored.string_data)
            numbers = np.arange(stored.dims[0], dtype=np.int64)
            stored.CopyFrom(numpy_helper.from_array(numbers, text(stored.name)))
    for node in graph.node:
        for labels in (x for x in node.attribute if text(x.name).startswith("classlabels_")):
            if node.op_type == "ZipMap" and node.output:
                classes = [*labels.ints, *(quoted(text(x)) for x in labels.strings)]
                yield (
                    f"{quoted(text(node.output[0]))} is a map in the file. Here it is a row of "
                    f"scores, for the classes {_listed([str(x) for x in classes])}."
                )
            named = node.op_type in _CLASSIFIERS and labels.strings and node.output
            if named and (ends := reached(node.output[0])):
                yield _numbered(ends[0], labels.strings)
                positions = list(range(len(labels.strings)))
                labels.CopyFrom(helper.make_attribute("classlabels_ints", positions))


def _numbered(output: str, labels: Sequence[bytes]) -> str:
    pairs = [f"{number} for {quoted(text(label))}" for number, label in enumerate(labels)]
    return f"{quoted(text(output))} is text in the file. Here it is {_listed(pairs)}."


def _listed(items: Sequence[str]) -> str:
    rest = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {rest} more" if rest > 0 else "")
