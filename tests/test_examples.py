import re
import subprocess
import sys
from pathlib import Path

import pytest

import snugfit

EXAMPLES = Path(__file__).parent.parent / "examples"
ON_HOST = ("simplest", "pooled_io", "streamed_input", "two_models", "microtvm", "custom_algorithm")

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("examples")]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("examples")


def run_example(name, out):
    settings = [f"OUT={out}", f"PYTHON='{sys.executable}'", "CFLAGS=-O1 -Wall -Wextra -Werror"]
    result = subprocess.run(
        ["make", "-C", EXAMPLES, name, *settings], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    right, count = map(int, re.search(r"(\d+) of (\d+) pictures right", result.stdout).groups())
    assert count == 100
    assert right >= 95
    return result.stdout


@pytest.mark.parametrize("name", ON_HOST)
def test_an_example_classifies(name, out):
    printed = run_example(name, out)
    if name == "two_models":
        alone = [snugfit.plan(out / f"{model}.tflite").ram for model in ("shapes", "ink")]
        assert f"both models in {max(alone)} bytes" in printed


@pytest.mark.needs_arm
def test_each_pool_lies_in_its_own_section(out):
    run_example("sections", out)
    command = ["arm-none-eabi-objdump", "--syms", out / "sections/program.elf"]
    symbols = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    header = (out / "sections/shapes.h").read_text()
    origins = {"itcm": 0x60000, "dtcm": 0x20000000, "sram": 0x21200000, "flash": 0x28000000}
    for pool, origin in origins.items():
        size = int(re.search(rf"SHAPES_{pool.upper()}_\w+_POOL_SIZE (\d+)", header)[1])
        assert size > 0
        assert re.search(rf"{origin:08x} g +O \.{pool}\s+{size:08x} shapes_{pool}_pool", symbols)
