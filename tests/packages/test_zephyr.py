"""Zephyr itself is too large to fetch. CMake builds the module within a stand-in for its build."""

import subprocess

import pytest

import snugfit
from tests.board.chips import Chip, K, link, region
from tests.packages.projects import ZEPHYR, cmake, optimization, save_project

pytestmark = [pytest.mark.slow, pytest.mark.needs_tflm]

PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(firmware C)
{ZEPHYR}
add_subdirectory(module)
add_executable(firmware main.c)
get_property(libraries GLOBAL PROPERTY ZEPHYR_LIBS)
target_link_libraries(firmware PRIVATE zephyr_interface ${{libraries}})
"""


@pytest.fixture
def model(tmp_path):
    return save_project(tmp_path, PROJECT)


def test_the_module_is_built_optimized_if_its_option_is_on(model, tmp_path):
    snugfit.compile(model, package="zephyr", board="stm32h743").write(tmp_path / "module")
    assert optimization(tmp_path) == {"main.c": "-Os"}
    levels = optimization(tmp_path, "-DCONFIG_SNUGFIT_M=y")
    assert levels == {"m.c": "-O2", "m_constants.c": "-O2", "main.c": "-Os"}
    assert (tmp_path / "build/RAM_SECTIONS").read_text() == str(tmp_path / "module/m.ld")
    cmake(tmp_path)
    assert subprocess.run([tmp_path / "build/firmware"]).returncode == 0


@pytest.mark.needs_arm
def test_the_snippet_takes_zephyrs_regions_and_survives_its_preprocessor(model, tmp_path):
    library = snugfit.compile(model, package="zephyr", board="stm32h743")
    preprocess = ["arm-none-eabi-gcc", "-x", "assembler-with-cpp", "-undef", "-E", "-P", "-"]
    snippet = library.files["m.ld"]
    library.files["m.ld"] = subprocess.check_output(preprocess, input=snippet, text=True)
    del library.files["zephyr/module.yml"]
    rams = {"RAM": region(0x2400_0000, 512 * K), "DTCM": region(0x2000_0000, 128 * K)}
    roms = {"FLASH": region(0x0800_0000, 2048 * K)}
    chip = Chip("st.ld", "cortex-m7", roms, rams, {"code": "FLASH", "data": "RAM"})
    firmware = link(chip, tmp_path, [library], "int main(void) { return m_run(); }")
    homes = [chip.region_of(*firmware.symbols()[f"m_{x}_pool"]) for x in ("dtcmram", "ram_d1")]
    assert homes == ["DTCM", "RAM"]
