"""What a board file says of an OpenCL device."""

from dataclasses import dataclass, fields

from snugfit.board import Device
from snugfit.errors import InputError, unknown_name
from snugfit.ir.tensor import DType

LANES = 4  # channels in a pixel
MAX_NUMBER = 1 << 20
_STORAGES = (DType.FLOAT32.value, DType.FLOAT16.value)


@dataclass(frozen=True)
class Properties:
    """The keys of its `properties` table. Base alignment is that of its pools."""

    texture_spatial_limit: int = 16384  # an image's width and height stay below it
    texture_depth_limit: int = 2048  # and its layers below this
    pitch_alignment: int = 64  # in pixels, as OpenCL counts it
    images_over_buffers: bool = False
    storage: str = DType.FLOAT32.value  # of textures and weights

    @property
    def element(self) -> DType:
        return DType(self.storage)

    @property
    def pixel_size(self) -> int:
        return LANES * self.element.size


def properties_of(device: Device) -> Properties:
    """Raises `InputError` for an unknown key or a bad value."""
    defaults = {field.name: field.default for field in fields(Properties)}
    for key, value in device.properties:
        if key not in defaults:
            raise InputError(f"device {device.name!r}: {unknown_name('property', key, defaults)}")
        if expected := _expectation(key, value, defaults[key]):
            raise InputError(f"device {device.name!r} has {key} = {value!r}; use {expected}")
    return Properties(**dict(device.properties))  # type: ignore[arg-type]


def _expectation(key: str, value: object, default: object) -> str | None:
    """What the value should be, if it is not."""
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "true or false"
    if isinstance(default, str):
        return None if value in _STORAGES else " or ".join(f'"{name}"' for name in _STORAGES)
    if type(value) is not int or not 0 < value <= MAX_NUMBER:
        return f"a whole number from 1 to {MAX_NUMBER}"
    return "a power of two" if key == "pitch_alignment" and value.bit_count() != 1 else None
