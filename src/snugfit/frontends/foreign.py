"""Files that people take for a model, and what to do about each.

They are told by their bytes or their names alone. Loading most of them would run their code.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from snugfit.frontends import marks

SAVED_MODEL = "saved_model.pb"

_HDF5 = b"\x89HDF\r\n\x1a\n"
_OLD_TORCH = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"  # its magic, pickled

# With an open batch, recurrent layers would become TensorFlow's own operators.
_FROM_KERAS = """\
spec = lambda x: keras.InputSpec(x.dtype, (1, *x.shape[1:]), name=x.name)
specs = keras.tree.map_structure(spec, getattr(model, "input", model.inputs[0]))
model.export(folder := tempfile.mkdtemp(), input_signature=[specs])
converter = tf.lite.TFLiteConverter.from_saved_model(folder)
open({result!r}, "wb").write(converter.convert())"""
_FROM_TORCH = """\
example = torch.zeros(1, 3, 96, 96)  # the shape of your input
torch.onnx.export(model.eval(), (example,), {result!r}"""
_OWN_MODULE = "model = MyModel()  # your own class"
_TRUSTED = "# only a file that you trust"


@dataclass(frozen=True)
class ForeignFormat:
    problem: str  # and the remedy, or what leads up to the script
    recognizes: Callable[[bytes], object]
    endings: tuple[str, ...] = ()  # of names, for a file that its content does not tell
    script: str = ""  # Python, with the fields `file`, `folder` and `result`
    result: str = ".onnx"

    def advice(self, file: Path) -> str:
        if not self.script:
            return self.problem
        result = file.with_suffix(self.result)
        if os.path.lexists(result):
            result = result.with_stem(f"{result.stem}_exported")
        script = self.script.format(file=str(file), folder=str(file.parent), result=str(result))
        return f"{self.problem}\n\n{indent(script, '    ')}\n\nThen pass {str(result)!r} instead."


def _archive_of(member: bytes) -> Callable[[bytes], bool]:
    """A zip file spells out its members' names, and PyTorch's compress no pickle."""
    return lambda content: content.startswith(b"PK\x03\x04") and member in content


def _is_pickle(content: bytes) -> bool:
    return re.match(rb"\x80[\x02-\x05]", content) is not None


def _is_torch(content: bytes) -> bool:
    return _archive_of(b"/data.pkl")(content) or content.startswith(_OLD_TORCH)


# The first that recognizes a file speaks for it.
FOREIGN_FORMATS = (
    ForeignFormat(
        "this is a Git LFS pointer, and not the model itself; fetch that with `git lfs pull`",
        lambda content: content.startswith(b"version https://git-lfs."),
    ),
    ForeignFormat(
        "this is a web page, and not the model that it shows; download the raw file",
        re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)", re.IGNORECASE).match,
    ),
    ForeignFormat(
        "these are a Keras model's weights, without its layers. Export the model in Python:",
        lambda content: content.startswith(_HDF5) and b"model_config" not in content,
        (".weights.h5",),
        "import keras, tempfile, tensorflow as tf\n"
        "model = build_model()  # your own code\n"
        "model.load_weights({file!r})\n" + _FROM_KERAS,
        ".tflite",
    ),
    ForeignFormat(
        "this is a Keras model. Export it to TFLite in Python:",
        lambda content: content.startswith(_HDF5) or _archive_of(b"model.weights.")(content),
        (".keras", ".h5", ".hdf5"),
        "import keras, tempfile, tensorflow as tf\n"
        "model = keras.models.load_model({file!r}, compile=False)\n" + _FROM_KERAS,
        ".tflite",
    ),
    ForeignFormat(
        "this is a TensorFlow SavedModel. Export it to TFLite in Python:",
        lambda content: False,  # it begins as ONNX does, and is only of use under this name
        (SAVED_MODEL,),
        "import tensorflow as tf\n"
        "converter = tf.lite.TFLiteConverter.from_saved_model({folder!r})\n"
        'open({result!r}, "wb").write(converter.convert())',
        ".tflite",
    ),
    ForeignFormat(
        "this is a program from PyTorch's torch.export. Export it to ONNX in Python:",
        lambda content: any(
            _archive_of(member)(content)
            for member in (b"/archive_format", b"serialized_exported_program.json")
        ),
        (".pt2",),
        "import torch  # pip install onnxscript\n"
        f"program = torch.export.load({{file!r}})  {_TRUSTED}\n"
        "torch.onnx.export(program, (), {result!r})",
    ),
    ForeignFormat(
        "this is an ExecuTorch program, which cannot be converted. "
        "Export the PyTorch model that it came from to ONNX in Python:",
        re.compile(rb"....ET\d\d", re.DOTALL).match,
        (".pte",),
        f"import torch  # pip install onnxscript\n{_OWN_MODULE}, with its weights\n{_FROM_TORCH})",
    ),
    ForeignFormat(
        "this is a TorchScript model from PyTorch. Export it to ONNX in Python:",
        _archive_of(b"/constants.pkl"),
        (".ptl", ".torchscript"),
        "import torch\n"
        f"model = torch.jit.load({{file!r}})  {_TRUSTED}\n{_FROM_TORCH}, dynamo=False)",
    ),
    ForeignFormat(
        "this is a pickled PyTorch model. Export it to ONNX in Python, where its class is known:",
        lambda content: _is_torch(content) and b"_forward_hooks" in content,
        (),
        "import torch  # pip install onnxscript\n"
        f"model = torch.load({{file!r}}, 'cpu', weights_only=False)  {_TRUSTED}\n{_FROM_TORCH})",
    ),
    ForeignFormat(
        "these are a PyTorch model's weights, without its layers. Export the model in Python:",
        _is_torch,
        (".pt", ".pth"),
        f"import torch  # pip install onnxscript\n{_OWN_MODULE}\n"
        f"model.load_state_dict(torch.load({{file!r}}, 'cpu', weights_only=True))\n{_FROM_TORCH})",
    ),
    ForeignFormat(
        "these are safetensors weights, without their model's layers. Export the model in Python:",
        re.compile(rb'....\0\0\0\0\{"', re.DOTALL).match,
        (".safetensors",),
        f"import safetensors.torch, torch  # pip install onnxscript\n{_OWN_MODULE}\n"
        f"safetensors.torch.load_model(model, {{file!r}})\n{_FROM_TORCH})",
    ),
    ForeignFormat(
        "this is a Python pickle. If it holds a scikit-learn model, export that to ONNX in Python:",
        _is_pickle,
        (".joblib", ".pkl", ".pickle"),
        "import joblib, numpy, skl2onnx\n"
        f"model = joblib.load({{file!r}})  {_TRUSTED}\n"
        "example = numpy.zeros((1, model.n_features_in_), numpy.float32)\n"
        'open({result!r}, "wb").write(skl2onnx.to_onnx(model, example).SerializeToString())',
    ),
)


def export_advice(file: Path, content: bytes) -> str | None:
    """None for a model that can be read, whatever its name, and for any unknown file."""
    if marks.is_tflite(content) or marks.onnx_length(content):
        return None
    by_content = (x for x in FOREIGN_FORMATS if x.recognizes(content))
    by_name = (x for x in FOREIGN_FORMATS if file.name.lower().endswith(x.endings))
    found = next(by_content, None) or next(by_name, None)
    return found.advice(file) if found else None
