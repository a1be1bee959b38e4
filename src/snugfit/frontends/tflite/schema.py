"""The facts of TFLite's schema, as of LiteRT 2.4. A test holds them against LiteRT's own.

Whatever a file sets that is not declared here is refused, so the schema may grow without harm.
"""

import re
from typing import NamedTuple

# In the order of their codes, each with its newest version if that is not 1.
_OPERATORS = """
    ADD:6 AVERAGE_POOL_2D:3 CONCATENATION:7 CONV_2D:8 DEPTHWISE_CONV_2D:7 DEPTH_TO_SPACE:2
    DEQUANTIZE:10 EMBEDDING_LOOKUP:6 FLOOR FULLY_CONNECTED:17 HASHTABLE_LOOKUP L2_NORMALIZATION:2
    L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC:3 LSH_PROJECTION LSTM:4 MAX_POOL_2D:3 MUL:8
    RELU:3 RELU_N1_TO_1 RELU6:3 RESHAPE RESIZE_BILINEAR:4 RNN:3 SOFTMAX:4 SPACE_TO_DEPTH:2 SVDF:4
    TANH:3 CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD:6
    UNIDIRECTIONAL_SEQUENCE_RNN:3 GATHER:8 BATCH_TO_SPACE_ND:4 SPACE_TO_BATCH_ND:4 TRANSPOSE:9
    MEAN:3 SUB:5 DIV:2 SQUEEZE:2 UNIDIRECTIONAL_SEQUENCE_LSTM:4 STRIDED_SLICE:8
    BIDIRECTIONAL_SEQUENCE_RNN:3 EXP:2 TOPK_V2:3 SPLIT:5 LOG_SOFTMAX:2 DELEGATE
    BIDIRECTIONAL_SEQUENCE_LSTM:3 CAST:10 PRELU MAXIMUM:4 ARG_MAX:3 MINIMUM:4 LESS:3 NEG PADV2:6
    GREATER:3 GREATER_EQUAL:3 LESS_EQUAL:2 SELECT:4 SLICE:8 SIN:2 TRANSPOSE_CONV:5 SPARSE_TO_DENSE:3
    TILE:3 EXPAND_DIMS EQUAL:5 NOT_EQUAL:4 LOG:2 SUM:2 SQRT:2 RSQRT:3 SHAPE POW ARG_MIN:3
    FAKE_QUANT:2 REDUCE_PROD:2 REDUCE_MAX:3 PACK:5 LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT
    UNPACK:6 REDUCE_MIN:3 FLOOR_DIV:3 REDUCE_ANY SQUARE ZEROS_LIKE FILL:5 FLOOR_MOD:2 RANGE:2
    RESIZE_NEAREST_NEIGHBOR:4 LEAKY_RELU:2 SQUARED_DIFFERENCE:2 MIRROR_PAD:3 ABS:5 SPLIT_V:3 UNIQUE
    CEIL REVERSE_V2:4 ADD_N GATHER_ND:6 COS:2 WHERE:2 RANK ELU REVERSE_SEQUENCE MATRIX_DIAG
    QUANTIZE:6 MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4
    NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2:2 DENSIFY SEGMENT_SUM BATCH_MATMUL:5
    PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO:5 RFFT2D CONV_3D IMAG REAL
    COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL
    CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL
    BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU:3 DYNAMIC_UPDATE_SLICE:6 RELU_0_TO_1
    UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN
    SIGN:2 BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE
    STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE
    STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL
    STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL
    STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER
    STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH
    STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE
    STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL
    STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE
    DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT
    STABLEHLO_CBRT STABLEHLO_CASE
"""
_OPTIONS = """
    Conv2D DepthwiseConv2D ConcatEmbeddings LSHProjection Pool2D SVDF RNN FullyConnected Softmax
    Concatenation Add L2Norm LocalResponseNormalization LSTM ResizeBilinear Call Reshape SkipGram
    SpaceToDepth EmbeddingLookupSparse Mul Pad Gather BatchToSpaceND SpaceToBatchND Transpose
    Reducer Sub Div Squeeze SequenceRNN StridedSlice Exp TopKV2 Split LogSoftmax Cast Dequantize
    MaximumMinimum ArgMax Less Neg PadV2 Greater GreaterEqual LessEqual Select Slice TransposeConv
    SparseToDense Tile ExpandDims Equal NotEqual Shape Pow ArgMin FakeQuant Pack LogicalOr OneHot
    LogicalAnd LogicalNot Unpack FloorDiv Square ZerosLike Fill BidirectionalSequenceLSTM
    BidirectionalSequenceRNN UnidirectionalSequenceLSTM FloorMod Range ResizeNearestNeighbor
    LeakyRelu SquaredDifference MirrorPad Abs SplitV Unique ReverseV2 AddN GatherNd Cos Where Rank
    ReverseSequence MatrixDiag Quantize MatrixSetDiag HardSwish If While DepthToSpace
    NonMaxSuppressionV4 NonMaxSuppressionV5 ScatterNd SelectV2 Densify SegmentSum BatchMatMul Cumsum
    CallOnce BroadcastTo Rfft2d Conv3D Hashtable HashtableFind HashtableImport HashtableSize
    VarHandle ReadVariable AssignVariable Random Bucketize Gelu DynamicUpdateSlice
    UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentSum ATan2 Sign Bitcast
    BitwiseXor RightShift
"""
# These options have fields, but their operators have no rules. The others are all declared below.
_UNREAD = """
    ConcatEmbeddings LSHProjection RNN LocalResponseNormalization LSTM Call SkipGram
    EmbeddingLookupSparse SequenceRNN SparseToDense FakeQuant OneHot BidirectionalSequenceLSTM
    BidirectionalSequenceRNN Unique ReverseSequence Conv3D Hashtable Random Bucketize
"""
_TYPES = """
    FLOAT32 FLOAT16 INT32 UINT8 INT64 STRING BOOL INT16 COMPLEX64 INT8 FLOAT64 COMPLEX128 UINT64
    RESOURCE VARIANT UINT32 UINT16 INT4 BFLOAT16 INT2 UINT4 FLOAT8_E4M3FN FLOAT8_E5M2
"""

NEWEST_VERSIONS = {
    name: int(version or 1) for name, version in re.findall(r"(\w+):?(\d*)", _OPERATORS)
}

# Each value's name, from 0. A union's enum names its tables.
ENUMS = {
    "ActivationFunctionType": ["NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"],
    "BuiltinOperator": list(NEWEST_VERSIONS),
    "BuiltinOptions": ["NONE", *(f"{name}Options" for name in _OPTIONS.split())],
    "CustomOptionsFormat": ["FLEXBUFFERS"],
    "DimensionType": ["DENSE", "SPARSE_CSR"],
    "FullyConnectedOptionsWeightsFormat": ["DEFAULT", "SHUFFLED4x16INT8"],
    "MirrorPadMode": ["REFLECT", "SYMMETRIC"],
    "Padding": ["SAME", "VALID"],
    "QuantizationDetails": [
        "NONE",
        "CustomQuantization",
        "BlockwiseQuantization",
        "MultiAxisQuantization",
    ],
    "SparseIndexVector": ["NONE", "Int32Vector", "Uint16Vector", "Uint8Vector"],
    "TensorType": _TYPES.split(),
}

# Fields in the order of their slots, as name:type=default. A type in brackets is a vector's, and
# `table` is one that is never opened. A field after "!" can change results in a way that Snugfit
# does not know. One after "~" cannot change them.
_ACTIVATION = "fused_activation_function:ActivationFunctionType"
_STRIDES = "padding:Padding stride_w:int32 stride_h:int32"
_DILATIONS = "dilation_w_factor:int32=1 dilation_h_factor:int32=1"
_BIAS_TYPE = "quantized_bias_type:TensorType"
# How an interpreter approximates float inputs to integer weights. Snugfit keeps them floats.
_HYBRID = "~asymmetric_quantize_inputs:bool"
# Whether an interpreter may scale by shifts alone, which only rounds otherwise.
_SHIFTS = "~pot_scale_int16:bool=1"
_TABLES = {
    "Model": """version:uint32 operator_codes:[OperatorCode] subgraphs:[SubGraph]
        ~description:string buffers:[Buffer] ~metadata_buffer:[int32] metadata:[Metadata]
        signature_defs:[SignatureDef] ~external_buffer_groups:[table] ~external_buffers:[table]""",
    "OperatorCode": """deprecated_builtin_code:int8 custom_code:string version:int32=1
        builtin_code:int32""",
    "SubGraph": """tensors:[Tensor] inputs:[int32] outputs:[int32] operators:[Operator]
        ~name:string ~debug_metadata_index:int32=-1""",
    "Buffer": "data:[uint8] offset:uint64 size:uint64",
    "Metadata": "name:string buffer:uint32",
    "SignatureDef": """~inputs:[TensorMap] ~outputs:[TensorMap] signature_key:string
        ~deprecated_tag:string subgraph_index:uint32""",
    "TensorMap": "name:string tensor_index:uint32",
    "Tensor": """shape:[int32] type:TensorType buffer:uint32 name:string
        quantization:QuantizationParameters is_variable:bool sparsity:SparsityParameters
        shape_signature:[int32] has_rank:bool ~variant_tensors:[table] external_buffer:uint32""",
    "QuantizationParameters": """~min:[float32] ~max:[float32] scale:[float32] zero_point:[int64]
        !details_type:QuantizationDetails details:union quantized_dimension:int32""",
    "SparsityParameters": """traversal_order:[int32] block_map:[int32]
        dim_metadata:[DimensionMetadata]""",
    "DimensionMetadata": """format:DimensionType dense_size:int32
        array_segments_type:SparseIndexVector array_segments:union
        array_indices_type:SparseIndexVector array_indices:union""",
    **{f"{name}Vector": f"values:[{name.lower()}]" for name in ("Int32", "Uint16", "Uint8")},
    "Operator": """opcode_index:uint32 inputs:[int32] outputs:[int32]
        builtin_options_type:BuiltinOptions builtin_options:union custom_options:[uint8]
        custom_options_format:CustomOptionsFormat mutating_variable_inputs:[bool]
        intermediates:[int32] large_custom_options_offset:uint64 large_custom_options_size:uint64
        builtin_options_2_type:uint8 builtin_options_2:table ~debug_metadata_index:int32=-1""",
    # Most options have no fields.
    **{f"{name}Options": "" for name in _OPTIONS.split() if name not in _UNREAD.split()},
    "AddOptions": f"{_ACTIVATION} {_SHIFTS}",
    "ArgMaxOptions": "output_type:TensorType",
    "ArgMinOptions": "output_type:TensorType",
    "BatchMatMulOptions": f"adj_x:bool adj_y:bool {_HYBRID}",
    "CallOnceOptions": "init_subgraph_index:int32",
    "CastOptions": "in_data_type:TensorType out_data_type:TensorType",
    "ConcatenationOptions": f"axis:int32 {_ACTIVATION}",
    "Conv2DOptions": f"{_STRIDES} {_ACTIVATION} {_DILATIONS} {_BIAS_TYPE}",
    "CumsumOptions": "exclusive:bool reverse:bool",
    "DepthToSpaceOptions": "block_size:int32",
    # The schema calls the multiplier redundant: the shapes give it.
    "DepthwiseConv2DOptions": f"{_STRIDES} ~depth_multiplier:int32 {_ACTIVATION} {_DILATIONS}",
    "DivOptions": _ACTIVATION,
    "FullyConnectedOptions": f"""{_ACTIVATION} weights_format:FullyConnectedOptionsWeightsFormat
        keep_num_dims:bool {_HYBRID} {_BIAS_TYPE} !quant_spec:[uint8]""",
    "GatherOptions": "axis:int32 batch_dims:int32",
    "GeluOptions": "approximate:bool",
    "IfOptions": "then_subgraph_index:int32 else_subgraph_index:int32",
    "L2NormOptions": _ACTIVATION,
    "LeakyReluOptions": "alpha:float32",
    "MirrorPadOptions": "mode:MirrorPadMode",
    "MulOptions": _ACTIVATION,
    "PackOptions": "values_count:int32 axis:int32",
    "Pool2DOptions": f"{_STRIDES} filter_width:int32 filter_height:int32 {_ACTIVATION}",
    # These two only label the same elements, as the output's shape does.
    "ReducerOptions": "~keep_dims:bool",
    "ReshapeOptions": "~new_shape:[int32]",
    "ResizeBilinearOptions": """~new_height:int32 ~new_width:int32 align_corners:bool
        half_pixel_centers:bool""",
    "ResizeNearestNeighborOptions": "align_corners:bool half_pixel_centers:bool",
    "SVDFOptions": f"rank:int32 {_ACTIVATION} {_HYBRID}",
    "ShapeOptions": "out_type:TensorType",
    "SoftmaxOptions": "beta:float32",
    "SpaceToDepthOptions": "block_size:int32",
    "SplitOptions": "num_splits:int32",
    "SplitVOptions": "num_splits:int32",
    "SqueezeOptions": "squeeze_dims:[int32]",
    "StridedSliceOptions": """begin_mask:int32 end_mask:int32 ellipsis_mask:int32
        new_axis_mask:int32 shrink_axis_mask:int32 offset:bool""",
    "SubOptions": f"{_ACTIVATION} {_SHIFTS}",
    "TransposeConvOptions": f"{_STRIDES} {_ACTIVATION} {_BIAS_TYPE}",
    # The clip is of a projection, which the rule refuses.
    "UnidirectionalSequenceLSTMOptions": f"""{_ACTIVATION} cell_clip:float32 ~proj_clip:float32
        time_major:bool {_HYBRID} diagonal_recurrent_tensors:bool""",
    "UnpackOptions": "num:int32 axis:int32",
    "VarHandleOptions": "container:string shared_name:string",
    "WhileOptions": "cond_subgraph_index:int32 body_subgraph_index:int32",
}


class Field(NamedTuple):
    slot: int
    type: str  # of the elements, for a vector
    vector: bool
    default: int
    inert: bool  # it cannot change results
    refused: bool


def _fields(declaration: str) -> dict[str, Field]:
    parts = re.findall(r"([~!]?)(\w+):(\[?)(\w+)]?=?(\S*)", declaration)
    return {
        name: Field(slot, kind, bool(bracket), int(default or 0), mark == "~", mark == "!")
        for slot, (mark, name, bracket, kind, default) in enumerate(parts)
    }


TABLES = {name: _fields(declaration) for name, declaration in _TABLES.items()}
# TFLite Micro's own flatbuffer, in the metadata of a model that its earlier tools compressed.
COMPRESSION_TABLES = {
    "Compression": _fields("schema_version:uint32=1 subgraphs:[CompressedSubgraph]"),
    "CompressedSubgraph": _fields("lut_tensors:[LutTensor]"),
    "LutTensor": _fields("tensor:int32 value_buffer:uint32 index_bitwidth:uint8"),
}
