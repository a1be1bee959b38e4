"""What keeps TFLite Micro from running a file. A test holds these tables against its own kernels.

They list only what is sure to stop it. So a custom operator is none: firmware can register one.
"""

from collections.abc import Sequence

from snugfit.frontends.imported import ImportedModel
from snugfit.frontends.tflite.compression import Narrow
from snugfit.frontends.tflite.reader import Origin
from snugfit.frontends.tflite.schema import NEWEST_VERSIONS
from snugfit.frontends.tflite.sparsity import Sparse
from snugfit.ir.tensor import DType, Tensor
from snugfit.tflm.faults import is_too_fine

# The built-in operators in its resolver, under the types of data that their kernels take.
_BY_TYPES = {
    "": """ASSIGN_VARIABLE BROADCAST_ARGS BROADCAST_TO CALL_ONCE EMBEDDING_LOOKUP IF
        LOGICAL_AND LOGICAL_NOT LOGICAL_OR READ_VARIABLE REDUCE_ALL RESHAPE SELECT_V2 SHAPE SQUEEZE
        SVDF UNIDIRECTIONAL_SEQUENCE_LSTM VAR_HANDLE WHILE""",
    "float32": "CEIL COS EXP FLOOR FLOOR_DIV FLOOR_MOD L2_POOL_2D LOG NEG ROUND SIN SQRT SQUARE",
    "float32 int8": """ADD_N ARG_MAX ARG_MIN BATCH_TO_SPACE_ND CUMSUM DEPTH_TO_SPACE ELU GATHER
        GATHER_ND HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX MIRROR_PAD PRELU REDUCE_MAX REDUCE_MIN
        RESIZE_BILINEAR SPACE_TO_BATCH_ND SPACE_TO_DEPTH""",
    "float32 int8 int16": """ABS AVERAGE_POOL_2D BATCH_MATMUL CONV_2D DEPTHWISE_CONV_2D EXPAND_DIMS
        FULLY_CONNECTED LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN RELU RELU6 RESIZE_NEAREST_NEIGHBOR
        RSQRT SOFTMAX SUM TANH TRANSPOSE TRANSPOSE_CONV""",
    "float32 int8 int16 int32": """ADD DYNAMIC_UPDATE_SLICE MUL PAD PADV2 SPLIT SPLIT_V
        SQUARED_DIFFERENCE SUB UNPACK""",
    "float32 int8 int16 int32 bool": "SLICE STRIDED_SLICE",
    "float32 int8 int16 int32 bool uint32": "CAST",
    "float32 int8 int16 int32 uint8": "QUANTIZE",
    "float32 int8 int16 int32 int64": "GREATER MAXIMUM MINIMUM PACK",
    "float32 int8 int16 int32 int64 bool": "CONCATENATION",
    "float32 int8 int16 int32 int64 bool uint8": "REVERSE_V2",
    "float32 int8 int32": "DIV FILL",
    "float32 int8 int32 int64": "GREATER_EQUAL LESS LESS_EQUAL ZEROS_LIKE",
    "float32 int8 int32 int64 bool": "EQUAL NOT_EQUAL",
    "int8 int16 uint8": "DEQUANTIZE",
}
# No types stand for any.
_TYPES = {
    name: frozenset(map(DType, types.split()))
    for types, names in _BY_TYPES.items()
    for name in names.split()
}
_BUILT_IN = NEWEST_VERSIONS.keys() - {"CUSTOM"}
_DATA_POSITIONS = {"FILL": 1, "SPLIT": 1, "TRANSPOSE_CONV": 2}  # otherwise the data comes first
# The positions of the inputs that give a shape, and that it takes only from the file.
_CONSTANTS = {
    **dict.fromkeys(("BROADCAST_TO", "EXPAND_DIMS", "PAD", "PADV2", "TRANSPOSE"), (1,)),
    **dict.fromkeys(("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"), (1,)),
    **dict.fromkeys(("FILL", "SPLIT"), (0,)),
    "SPLIT_V": (2,),
    "STRIDED_SLICE": (1, 2, 3),
}
_WITH_INT4 = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED")
_WEIGHTED = (
    *("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "TRANSPOSE_CONV"),
    *("SVDF", "UNIDIRECTIONAL_SEQUENCE_LSTM"),
)


def tflm_lacks(model: ImportedModel) -> list[str]:
    """The kernels that it would need for a TFLite file, and does not have."""
    built_in = (each for each in model.filed_operators if each.source.type in _BUILT_IN)
    lacking = [_lacking(each.source.type, each.inputs) for each in built_in]
    nodes = (each.origin.node for each in model.graph.walk() if isinstance(each.origin, Origin))
    lacking += ("Flex operators" for x in nodes if (x.custom_name or "").startswith("Flex"))
    lacking += ("SOFTMAX at so fine a scale" for x in model.graph.walk() if is_too_fine(x))
    return list(dict.fromkeys(filter(None, lacking)))


def _lacking(name: str, inputs: Sequence[Tensor]) -> str | None:
    if name not in _TYPES:
        return name
    if any(isinstance(each, Sparse) for each in inputs):
        return f"{name} with sparse weights"
    if (position := _DATA_POSITIONS.get(name, 0)) >= len(inputs):
        return None
    dtype = inputs[position].dtype
    if _TYPES[name] and dtype not in _TYPES[name]:
        return f"{name} on {dtype.value}"
    if any(t.data is None for n, t in enumerate(inputs) if n in _CONSTANTS.get(name, ())):
        return f"{name} with a computed shape"
    if name == "BATCH_MATMUL" and inputs[-1].dtype is not dtype:
        return f"{name} on two types"
    for weights in inputs if name in _WEIGHTED else ():
        if isinstance(weights, Narrow) and not _takes_narrow(name, dtype, weights):
            return f"{name} on {dtype.value} with such int{weights.bits} weights"
    is_hybrid = dtype is DType.FLOAT32 and any(t.dtype.size == 1 for t in inputs)
    return f"{name} on float32 with integer weights" if is_hybrid and name in _WEIGHTED else None


def _takes_narrow(name: str, values: DType, weights: Narrow) -> bool:
    if name == "FULLY_CONNECTED" and weights.quantization and weights.quantization.per_channel:
        return False
    return name in _WITH_INT4 and values is DType.INT8 and weights.bits == 4
