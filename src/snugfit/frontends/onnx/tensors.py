"""ONNX's element types and stored tensors."""

import math
import stat
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import TensorProto, helper, numpy_helper

from snugfit.errors import InputError
from snugfit.frontends import limits
from snugfit.frontends.budget import Budget
from snugfit.ir.tensor import Array, DType, Shape, Tensor

DTYPES: dict[int, DType] = {helper.np_dtype_to_tensor_dtype(dtype.numpy): dtype for dtype in DType}


@dataclass(frozen=True, eq=False, kw_only=True)
class Foreign(Tensor):
    """Of a type that `DType` lacks, such as int4 or bfloat16, in a wider one that holds it."""

    type_name: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Dequantized(Tensor):
    """A float constant that remembers the int8 one that it came from."""

    stored: Tensor


def text(name: str | bytes) -> str:
    """Protobuf hands over a string as bytes when it is not UTF-8."""
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def type_name(code: int) -> str:
    known = code in TensorProto.DataType.values()
    return TensorProto.DataType.Name(code).lower() if known else f"type {code}"


def typed(name: str, shape: Shape, code: int, data: Array | None = None) -> Tensor:
    """A tensor of one of ONNX's types."""
    dtype = DTYPES.get(code) or (DType.INT8 if "int" in type_name(code) else DType.FLOAT32)
    limits.check_tensor(f"tensor {name!r}", shape, dtype)
    data = None if data is None else data.astype(dtype.numpy, copy=False)
    if code in DTYPES:
        return Tensor(name, shape, dtype, data=data)
    return Foreign(name, shape, dtype, data=data, type_name=type_name(code))


def type_of(tensor: Tensor) -> onnx.TypeProto:
    code = helper.np_dtype_to_tensor_dtype(tensor.dtype.numpy)
    if isinstance(tensor, Foreign):
        code = dict(TensorProto.DataType.items()).get(tensor.type_name.upper(), code)
    return helper.make_tensor_type_proto(code, tensor.shape)


class Storage:
    """Decodes a model's constants. External files add to the budget, once each."""

    def __init__(self, folder: Path, budget: Budget) -> None:
        self._folder = folder.resolve()
        self._budget = budget
        self._files: set[Path] = set()

    def read(self, name: str, stored: TensorProto) -> Tensor:
        shape = tuple(stored.dims)
        tensor = typed(name, shape, stored.data_type)
        if stored.data_type == TensorProto.STRING:
            return tensor
        try:
            if stored.data_location == TensorProto.EXTERNAL:
                content = self._external(tensor, stored)
                stored = TensorProto(dims=shape, data_type=stored.data_type, raw_data=content)
            else:
                self._pay_for(tensor)
            return typed(name, shape, stored.data_type, numpy_helper.to_array(stored))
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(
                f"the data of {name!r} is not that of a {type_name(stored.data_type)} tensor "
                f"of shape {list(shape)}; export the model again"
            ) from error

    def _pay_for(self, tensor: Tensor) -> None:
        self._budget.memory.spend(tensor.size, f"tensor {tensor.describe()}")

    def _external(self, tensor: Tensor, stored: TensorProto) -> bytes:
        entries = {entry.key: text(entry.value) for entry in stored.external_data}
        location = Path(entries.get("location", ""))
        label = f"{str(location)!r}, the external data of {tensor.name!r}"
        size = math.prod(stored.dims) * helper.tensor_dtype_to_np_dtype(stored.data_type).itemsize
        try:
            path = (self._folder / location).resolve()
            escapes = location.is_absolute() or ".." in location.parts
            if escapes or not path.is_relative_to(self._folder):
                raise InputError(
                    f"{label}, must be a relative path within the model's folder, with no '..' "
                    "or link that leads out; save the data beside the model"
                )
            if not stat.S_ISREG(path.stat().st_mode):
                raise InputError(f"{label}, is not a regular file")
            if path not in self._files:
                self._files.add(path)
                self._budget.add_file(path.stat().st_size)
            self._pay_for(tensor)
            with path.open("rb") as file:
                file.seek(int(entries.get("offset", 0)))
                return file.read(min(size, abs(int(entries.get("length", size)))))
        except (OSError, RuntimeError) as error:  # the second is a loop of links
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {label}: {cause}; copy it with the model") from error
