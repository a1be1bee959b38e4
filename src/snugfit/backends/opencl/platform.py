"""Asks the OpenCL platforms of this machine for a device, on which `verify` then runs."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from snugfit.backends.opencl.properties import Properties
from snugfit.errors import MissingToolError

_REMEDY = "install one, such as Debian's pocl-opencl-icd, and ocl-icd-opencl-dev"
MOST_HANDLES = 16  # platforms, or devices of one, that are looked at

# From CL/cl.h.
_TYPE, _GPU, _ANY_TYPE = 0x1000, 1 << 2, 0xFFFFFFFF
_IMAGE_WIDTH, _IMAGE_HEIGHT, _IMAGE_SUPPORT = 0x1011, 0x1012, 0x1016
_BASE_ALIGNMENT_IN_BITS, _NAME = 0x1019, 0x102B
_PITCH_ALIGNMENT, _IMAGE_BASE_ALIGNMENT = 0x104A, 0x104B


@dataclass(frozen=True)
class PresentDevice:
    platform: int  # positions in OpenCL's lists
    number: int
    name: str
    is_gpu: bool
    spatial_limit: int
    buffer_alignment: int  # bytes
    pitch_alignment: int  # pixels; 0 if images cannot lie over buffers
    image_alignment: int  # pixels

    def tightened(self, board: Properties) -> Properties:
        """What both the board and this device allow."""
        return replace(
            board,
            texture_spatial_limit=min(board.texture_spatial_limit, self.spatial_limit),
            pitch_alignment=max(board.pitch_alignment, self.pitch_alignment),
            images_over_buffers=board.images_over_buffers and self.pitch_alignment > 0,
        )

    def base_alignment(self, properties: Properties) -> int:
        images = self.image_alignment * properties.pixel_size * properties.images_over_buffers
        return max(self.buffer_alignment, images)


@cache
def present_device() -> PresentDevice:
    """The first GPU that has images, or else the first device that has."""
    try:
        loader = ctypes.CDLL(ctypes.util.find_library("OpenCL") or "libOpenCL.so.1")
    except OSError:
        raise MissingToolError(f"there is no OpenCL library; {_REMEDY}") from None
    device = max(_devices(loader), key=lambda device: device.is_gpu, default=None)
    if device is None:
        raise MissingToolError(f"no OpenCL platform has a device with images; {_REMEDY}")
    return device


def present_name() -> str:
    return present_device().name


def rig_source(library: str, model: str, field: str) -> str:
    """C that gives a library the device present. `field` is its name in the devices struct."""
    device = present_device()
    text = (files("snugfit.backends.opencl") / "host" / "rig.c").read_text(encoding="utf-8")
    macros = {
        "HEADER": f'"{model}.h"',
        "SESSION": f"struct {library}_opencl",
        "DEVICES": f"struct {model}_devices",
        "FIELD": field,
        "INIT": f"{model}_init",
        "PLATFORM": device.platform,
        "DEVICE": device.number,
    }
    return "".join(f"#define RIG_{name} {value}\n" for name, value in macros.items()) + text


def _devices(loader: ctypes.CDLL) -> Iterator[PresentDevice]:
    for platform_number, platform in enumerate(_handles(loader.clGetPlatformIDs)):
        handles = _handles(loader.clGetDeviceIDs, platform, ctypes.c_uint64(_ANY_TYPE))
        for number, handle in enumerate(handles):
            if device := _described(loader, handle, platform_number, number):
                yield device


def _handles(function: Any, *arguments: object) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * MOST_HANDLES)(), ctypes.c_uint32()
    failed = function(*arguments, MOST_HANDLES, handles, ctypes.byref(count))
    return [] if failed else [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _described(
    loader: ctypes.CDLL, handle: ctypes.c_void_p, platform: int, number: int
) -> PresentDevice | None:
    def ask(question: int, answer: Any) -> Any:
        """A question that the device does not know leaves the answer zero."""
        size = ctypes.c_size_t(ctypes.sizeof(answer))
        loader.clGetDeviceInfo(handle, question, size, ctypes.byref(answer), None)
        return answer.value

    if not ask(_IMAGE_SUPPORT, ctypes.c_uint32()):
        return None
    return PresentDevice(
        platform,
        number,
        name=ask(_NAME, ctypes.create_string_buffer(1024)).decode(errors="replace"),
        is_gpu=bool(ask(_TYPE, ctypes.c_uint64()) & _GPU),
        spatial_limit=min(ask(side, ctypes.c_size_t()) for side in (_IMAGE_WIDTH, _IMAGE_HEIGHT)),
        buffer_alignment=ask(_BASE_ALIGNMENT_IN_BITS, ctypes.c_uint32()) // 8,
        pitch_alignment=ask(_PITCH_ALIGNMENT, ctypes.c_uint32()),
        image_alignment=ask(_IMAGE_BASE_ALIGNMENT, ctypes.c_uint32()),
    )
