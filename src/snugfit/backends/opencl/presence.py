"""Asks the OpenCL platforms of this machine for a device, on which `verify` then runs."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from snugfit.backends.opencl.properties import Properties
from snugfit.errors import MissingToolError

_REMEDY = "install a driver, such as Debian's pocl-opencl-icd, and ocl-icd-opencl-dev"
PROBE_SECONDS = 120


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
    with TemporaryDirectory(prefix="snugfit-") as folder:
        answer = Path(folder, "devices.json")
        command = [sys.executable, "-I", str(Path(__file__).with_name("probe.py")), str(answer)]
        try:
            subprocess.run(command, capture_output=True, check=True, timeout=PROBE_SECONDS)
        except subprocess.SubprocessError:
            raise MissingToolError(f"no OpenCL library answers; {_REMEDY}") from None
        devices = [PresentDevice(**each) for each in json.loads(answer.read_bytes())]
    device = max(devices, key=lambda device: device.is_gpu, default=None)
    if device is None:
        raise MissingToolError(f"no OpenCL platform has a device with images; {_REMEDY}")
    return device


def harness_source(library: str, model: str, field: str) -> str:
    """C that gives a library the device present. `field` is its name in the devices struct."""
    device = present_device()
    text = (files("snugfit.backends.opencl") / "host" / "harness.c").read_text(encoding="utf-8")
    macros = {
        "HEADER": f'"{model}.h"',
        "SESSION": f"struct {library}_opencl",
        "DEVICES": f"struct {model}_devices",
        "FIELD": field,
        "INIT": f"{model}_init",
        "PLATFORM": device.platform,
        "DEVICE": device.number,
    }
    return "".join(f"#define HARNESS_{name} {value}\n" for name, value in macros.items()) + text
