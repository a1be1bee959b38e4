"""A component for ESP-IDF."""

from collections.abc import Mapping
from typing import ClassVar

from snugfit.codegen.packages.package import Package


class EspIdf(Package):
    name = "esp-idf"
    starters: ClassVar[Mapping[str, str]] = {"idf_component.yml": "packages/idf_component.yml"}
    reads_fragment = False  # its scripts are generated, and place the sections of all its memories
