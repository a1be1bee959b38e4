"""A library in revision 2.2 of Arduino's 1.5 format, which PlatformIO reads too."""

from collections.abc import Mapping
from typing import ClassVar

from snugfit.codegen.interface import interfaces_of
from snugfit.codegen.packages.package import Package
from snugfit.errors import InputError
from snugfit.planned import PlannedModels


class Arduino(Package):
    name = "arduino"
    source_folder = "src/"
    build_files: ClassVar[Mapping[str, str]] = {}
    starters: ClassVar[Mapping[str, str]] = {
        "library.properties": "packages/library.properties",
        "examples/RunModel/RunModel.ino": "packages/sketch.ino",
    }
    sets_flags = False
    reads_fragment = False
    has_short_macros = True

    def require_buildable(self, plan: PlannedModels) -> None:
        super().require_buildable(plan)
        for interface in interfaces_of(plan):
            if devices := interface.devices:
                raise InputError(
                    f"the device {min(devices)!r} needs a driver, which an Arduino sketch lacks; "
                    "drop --package, or choose a board without that device"
                )
            if interface.name.lower() == self.name:
                raise InputError(f"{interface.name}.h would hide Arduino.h; choose another --name")
