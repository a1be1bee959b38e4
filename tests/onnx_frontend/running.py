"""Builds ONNX models from text, and runs many of them in one generated library."""

import subprocess

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

import snugfit
from tests.support.firmware import COMPILERS, STRICT
from tests.support.reading import read_graph

PRELUDE = """
#include <stdio.h>
#include <string.h>
static void load(void *pointers, int index, size_t size) {
  void *address;
  memcpy(&address, (char *)pointers + index * sizeof address, sizeof address);
  if (fread(address, 1, size, stdin) != size) fputs("short input", stderr);
}
static void save(void *pointers, int index, size_t size) {
  void *address;
  memcpy(&address, (char *)pointers + index * sizeof address, sizeof address);
  fwrite(address, 1, size, stdout);
}
"""


def parse(text, opset=19, **constants):
    """A model in ONNX's text form, with `constants` as initializers."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "com.microsoft" : 1, "local" : 1]>'
    model = onnx.parser.parse_model(header + text)
    for name, values in constants.items():
        values = np.asarray(values)
        values = values.astype(np.float32) if values.dtype == np.float64 else values
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    return model


def saved(model, folder, name="model"):
    path = folder / f"{name}.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def kinds(path):
    """The names of the operations that the compiler gets."""
    return [type(operator.operation).__name__ for operator in read_graph(path).walk()]


def random_inputs(graph, seed=0):
    generator = np.random.default_rng(seed)

    def draw(tensor):
        if tensor.dtype.numpy.kind == "f":
            return generator.standard_normal(tensor.shape)
        return generator.integers(0, 2 if tensor.dtype.value == "bool" else 256, tensor.shape)

    return [np.asarray(draw(tensor)).astype(tensor.dtype.numpy) for tensor in graph.inputs]


def run_reference(path, inputs):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(str(path), options)
    names = (value.name for value in session.get_inputs())
    return session.run(None, dict(zip(names, inputs, strict=True)))


def run_compiled(cases, folder, **options):
    """For each model's path and its inputs, the outputs; None where the run reports an error."""
    library = snugfit.compile(*cases, **options)
    library.write(folder / "library")
    models, lines = library.plan._planned.models, []
    for model in models:
        name = model.name
        lines.append(f"{{ {name}_reset();")
        if model.inputs:
            lines.append(f"struct {name}_inputs in = {name}_map_inputs();")
        lines += (f"load(&in, {n}, {tensor.size});" for n, tensor in enumerate(model.inputs))
        lines.append(f"putchar({name}_run() != 0);")
        lines.append(f"struct {name}_outputs out = {name}_map_outputs();")
        lines += (f"save(&out, {n}, {tensor.size});" for n, tensor in enumerate(model.outputs))
        lines.append("}")
    includes = "".join(f'#include "library/{model.name}.h"\n' for model in models)
    main = folder / "main.c"
    main.write_text(PRELUDE + includes + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
    sources = [main, *folder.glob("library/*.c")]
    subprocess.run([*COMPILERS["c"], *STRICT, *sources, "-lm", "-o", folder / "run"], check=True)
    given = b"".join(np.asarray(array).tobytes() for inputs in cases.values() for array in inputs)
    content = subprocess.run(folder / "run", input=given, capture_output=True, check=True).stdout

    results, offset = {}, 0
    for path, model in zip(cases, models, strict=True):
        failed, offset, outputs = content[offset], offset + 1, []
        for tensor in model.outputs:
            values = np.frombuffer(content, tensor.dtype.numpy, tensor.count, offset)
            outputs.append(values.reshape(tensor.shape))
            offset += tensor.size
        results[path] = None if failed else outputs
    return results


def agree(actual, expected, tolerance=1e-4, steps=0):
    """Same types and shapes, and floats within the tolerance or integers within the steps."""
    expected = np.asarray(expected)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return False
    if expected.dtype.kind == "f":
        return np.allclose(actual, expected, tolerance, tolerance, equal_nan=True)
    return np.all(np.abs(actual.astype(object) - expected.astype(object)) <= steps)
