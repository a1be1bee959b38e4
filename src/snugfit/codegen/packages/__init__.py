"""The layouts of an output folder. To add one, add a `Package` to `PACKAGES`."""

from snugfit.board.model import canonical
from snugfit.codegen.packages.arduino import Arduino
from snugfit.codegen.packages.esp_idf import EspIdf
from snugfit.codegen.packages.package import Package
from snugfit.codegen.packages.zephyr import Zephyr
from snugfit.errors import InputError

__all__ = ["PACKAGES", "PLAIN", "Package", "package_named"]

PLAIN = Package()
PACKAGES = (Arduino(), Zephyr(), EspIdf())


def package_named(name: str | None) -> Package:
    if name is None:
        return PLAIN
    for package in PACKAGES:
        if canonical(package.name) == canonical(name):
            return package
    names = ", ".join(package.name for package in PACKAGES)
    raise InputError(f"--package is one of {names}, not {name!r}; PlatformIO reads the first")
