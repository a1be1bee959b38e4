"""The texture scopes, and the image that holds a tensor in each.

An NHWC tensor is packed as [a, b, c, d, 4] = [batch, channels / 4, height, width, 4], with zeros in
the lanes past the last channel. The scopes differ only in where they break that sequence of pixels
into rows and layers. Layers are folded into the height, as OpenCL has no image arrays over buffers.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from snugfit.backends.opencl.properties import LANES, Properties
from snugfit.ir.tensor import GLOBAL_SCOPE, Array, DType, Shape, Tensor, padded
from snugfit.sizes import align_up

WEIGHT, NHWC, TEXTURE = "global.texture-weight", "global.texture-nhwc", "global.texture"
# In order of preference: how many of the packed axes count layers. The next one counts rows.
_LAYER_AXES = {WEIGHT: 0, NHWC: 1, TEXTURE: 2}
SCOPES = tuple(_LAYER_AXES)


@dataclass(frozen=True)
class Image:
    width: int  # in pixels
    height: int
    pitch: int  # in bytes

    @property
    def size(self) -> int:
        return self.pitch * self.height


def blocks(channels: int) -> int:
    return -(-channels // LANES)


def preferred_scope(tensor: Tensor, properties: Properties) -> str:
    if tensor.data is not None and not storable([tensor.data], properties):
        return GLOBAL_SCOPE
    return next((scope for scope in SCOPES if fits(tensor, scope, properties)), GLOBAL_SCOPE)


def storable(arrays: Iterable[Array], properties: Properties) -> bool:
    """Whether the type of textures and weights holds the largest value with all of its precision.

    No smaller value is then off by more than the largest may be.
    """
    limits = np.finfo(properties.storage)
    peak = max(float(np.fmax.reduce(np.abs(each), axis=None, initial=0)) for each in arrays)
    return peak == 0 or float(limits.smallest_normal) <= peak <= float(limits.max)


def fits(tensor: Tensor, scope: str, properties: Properties) -> bool:
    if scope not in SCOPES or tensor.dtype is not DType.FLOAT32 or len(tensor.shape) != 4:
        return False
    axes = _packed(tensor.shape)[: _LAYER_AXES[scope]]
    if not tensor.count or (axes and math.prod(axes) >= properties.texture_depth_limit):
        return False
    image = image_of(tensor.shape, scope, properties)
    return max(image.width, image.height) < properties.texture_spatial_limit


def image_of(shape: Shape, scope: str, properties: Properties) -> Image:
    packed, cut = _packed(shape), _LAYER_AXES[scope] + 1
    width = math.prod(packed[cut:])
    # The rows of an image that has its own memory are the driver's affair.
    alignment = properties.pitch_alignment if properties.images_over_buffers else 1
    return Image(width, math.prod(packed[:cut]), align_up(width, alignment) * properties.pixel_size)


def texture_bytes(values: Array, scope: str, properties: Properties) -> bytes:
    """A constant as its image stores it."""
    image = image_of(values.shape, scope, properties)
    pixels = padded(values, -1, LANES).reshape(*values.shape[:3], -1, LANES)
    rows = np.zeros((image.height, image.pitch // properties.element.size), properties.storage)
    rows[:, : image.width * LANES] = pixels.transpose(0, 3, 1, 2, 4).reshape(image.height, -1)
    return rows.tobytes()


def dense_bytes(tensor: Tensor, stored: bytes, properties: Properties) -> bytes:
    """Undoes `texture_bytes`, if the tensor is a texture."""
    if tensor.scope not in SCOPES:
        return stored
    image = image_of(tensor.shape, tensor.scope, properties)
    rows = np.frombuffer(stored, properties.storage).reshape(image.height, -1)
    pixels = rows[:, : image.width * LANES].reshape(*_packed(tensor.shape), LANES)
    values = pixels.transpose(0, 2, 3, 1, 4).reshape(*tensor.shape[:3], -1)
    return values[..., : tensor.shape[3]].astype(tensor.dtype.numpy).tobytes()


def _packed(shape: Shape) -> Shape:
    batch, height, width, channels = shape
    return batch, blocks(channels), height, width
