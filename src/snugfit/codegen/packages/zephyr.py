"""A module for Zephyr."""

from collections.abc import Mapping
from typing import ClassVar

from snugfit.board import Pool
from snugfit.codegen import cmake
from snugfit.codegen.packages.package import Package


class Zephyr(Package):
    name = "zephyr"
    build_files: ClassVar[Mapping[str, str]] = {
        cmake.FILE_NAME: "packages/zephyr.cmake",
        "Kconfig": "packages/Kconfig",
        "zephyr/module.yml": "packages/module.yml",
    }
    owns_script = True

    def region(self, pool: Pool) -> str | None:
        return pool.zephyr_region or pool.region
