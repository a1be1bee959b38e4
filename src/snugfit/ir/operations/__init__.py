"""What operators compute, free of any file format.

Images are NHWC. Whatever a shape or a constant argument decides is resolved to numbers here, so
an operator's inputs are only the tensors that its kernel reads.
"""

from snugfit.ir.operations.arithmetic import ArgExtreme as ArgExtreme
from snugfit.ir.operations.arithmetic import Arithmetic as Arithmetic
from snugfit.ir.operations.arithmetic import Cast as Cast
from snugfit.ir.operations.arithmetic import Convert as Convert
from snugfit.ir.operations.arithmetic import CumulativeSum as CumulativeSum
from snugfit.ir.operations.arithmetic import Elementwise as Elementwise
from snugfit.ir.operations.arithmetic import LookUp as LookUp
from snugfit.ir.operations.arithmetic import Normalize as Normalize
from snugfit.ir.operations.arithmetic import Reduce as Reduce
from snugfit.ir.operations.arithmetic import Select as Select
from snugfit.ir.operations.arithmetic import Softmax as Softmax
from snugfit.ir.operations.arithmetic import Standardize as Standardize
from snugfit.ir.operations.arithmetic import Statistic as Statistic
from snugfit.ir.operations.arithmetic import Unary as Unary
from snugfit.ir.operations.arithmetic import UnaryFunction as UnaryFunction
from snugfit.ir.operations.base import Clamp as Clamp
from snugfit.ir.operations.base import External as External
from snugfit.ir.operations.base import InferenceError as InferenceError
from snugfit.ir.operations.base import Operation as Operation
from snugfit.ir.operations.base import broadcast_shapes as broadcast_shapes
from snugfit.ir.operations.control import Assign as Assign
from snugfit.ir.operations.control import Custom as Custom
from snugfit.ir.operations.control import DeviceCopy as DeviceCopy
from snugfit.ir.operations.control import If as If
from snugfit.ir.operations.control import OnDevice as OnDevice
from snugfit.ir.operations.control import Opaque as Opaque
from snugfit.ir.operations.control import ReadRows as ReadRows
from snugfit.ir.operations.control import VaryingShapeError as VaryingShapeError
from snugfit.ir.operations.control import While as While
from snugfit.ir.operations.control import WriteRows as WriteRows
from snugfit.ir.operations.layers import Cell as Cell
from snugfit.ir.operations.layers import Clamping as Clamping
from snugfit.ir.operations.layers import Convolution as Convolution
from snugfit.ir.operations.layers import FullyConnected as FullyConnected
from snugfit.ir.operations.layers import Margin as Margin
from snugfit.ir.operations.layers import MatrixProduct as MatrixProduct
from snugfit.ir.operations.layers import Pooling as Pooling
from snugfit.ir.operations.layers import Recurrent as Recurrent
from snugfit.ir.operations.layers import Svdf as Svdf
from snugfit.ir.operations.layers import TransposedConvolution as TransposedConvolution
from snugfit.ir.operations.layers import Weighted as Weighted
from snugfit.ir.operations.layers import Window as Window
from snugfit.ir.operations.movement import BatchToSpace as BatchToSpace
from snugfit.ir.operations.movement import Broadcast as Broadcast
from snugfit.ir.operations.movement import Concatenate as Concatenate
from snugfit.ir.operations.movement import Gather as Gather
from snugfit.ir.operations.movement import GatherNd as GatherNd
from snugfit.ir.operations.movement import MirrorPad as MirrorPad
from snugfit.ir.operations.movement import Pad as Pad
from snugfit.ir.operations.movement import PutTile as PutTile
from snugfit.ir.operations.movement import Reshape as Reshape
from snugfit.ir.operations.movement import ResizeLinear as ResizeLinear
from snugfit.ir.operations.movement import ResizeNearest as ResizeNearest
from snugfit.ir.operations.movement import ScatterNd as ScatterNd
from snugfit.ir.operations.movement import Slice as Slice
from snugfit.ir.operations.movement import SpaceToBatch as SpaceToBatch
from snugfit.ir.operations.movement import TakeSlice as TakeSlice
from snugfit.ir.operations.movement import Transpose as Transpose
from snugfit.ir.operations.movement import TransposingConvert as TransposingConvert
from snugfit.ir.operations.movement import UpdateSlice as UpdateSlice
