"""Lists, in a JSON file, the OpenCL devices of this machine that have images.

It runs as a process of its own, with the standard library alone: a driver may crash, or need
another C++ runtime than the one that NumPy has loaded.
"""

import ctypes
import ctypes.util
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MOST_HANDLES = 16  # platforms, or devices of one, that are looked at

# From CL/cl.h.
_TYPE, _GPU, _ANY_TYPE = 0x1000, 1 << 2, 0xFFFFFFFF
_IMAGE_WIDTH, _IMAGE_HEIGHT, _IMAGE_SUPPORT = 0x1011, 0x1012, 0x1016
_BASE_ALIGNMENT_IN_BITS, _NAME = 0x1019, 0x102B
_PITCH_ALIGNMENT, _IMAGE_BASE_ALIGNMENT = 0x104A, 0x104B


def _devices(loader: ctypes.CDLL) -> Iterator[dict[str, Any]]:
    for platform_number, platform in enumerate(_handles(loader.clGetPlatformIDs)):
        handles = _handles(loader.clGetDeviceIDs, platform, ctypes.c_uint64(_ANY_TYPE))
        for number, handle in enumerate(handles):
            if facts := _facts(loader, handle):
                yield {"platform": platform_number, "number": number, **facts}


def _handles(function: Any, *arguments: object) -> list[ctypes.c_void_p]:
    handles, count = (ctypes.c_void_p * MOST_HANDLES)(), ctypes.c_uint32()
    failed = function(*arguments, MOST_HANDLES, handles, ctypes.byref(count))
    return [] if failed else [ctypes.c_void_p(handle) for handle in handles[: count.value]]


def _facts(loader: ctypes.CDLL, handle: ctypes.c_void_p) -> dict[str, Any]:
    def ask(question: int, answer: Any) -> Any:
        """A question that the device does not know leaves the answer zero."""
        size = ctypes.c_size_t(ctypes.sizeof(answer))
        loader.clGetDeviceInfo(handle, question, size, ctypes.byref(answer), None)
        return answer.value

    if not ask(_IMAGE_SUPPORT, ctypes.c_uint32()):
        return {}
    return {
        "name": ask(_NAME, ctypes.create_string_buffer(1024)).decode(errors="replace").strip(),
        "is_gpu": bool(ask(_TYPE, ctypes.c_uint64()) & _GPU),
        "spatial_limit": min(ask(way, ctypes.c_size_t()) for way in (_IMAGE_WIDTH, _IMAGE_HEIGHT)),
        "buffer_alignment": ask(_BASE_ALIGNMENT_IN_BITS, ctypes.c_uint32()) // 8,
        "pitch_alignment": ask(_PITCH_ALIGNMENT, ctypes.c_uint32()),
        "image_alignment": ask(_IMAGE_BASE_ALIGNMENT, ctypes.c_uint32()),
    }


if __name__ == "__main__":
    library = ctypes.CDLL(ctypes.util.find_library("OpenCL") or "libOpenCL.so.1")
    # To a file, since drivers print what they like.
    Path(sys.argv[1]).write_text(json.dumps(list(_devices(library))), encoding="utf-8")
