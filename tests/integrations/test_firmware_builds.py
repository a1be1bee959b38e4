import platform
import subprocess
from pathlib import Path

import pytest

import snugfit
from snugfit.board import Board, Device, Pool, PoolKind
from snugfit.verification.targets import target_named
from tests.packages.projects import CMAKE, cmake, flags, optimization, save_project

PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(firmware C)
add_subdirectory(model)
if(CMAKE_CROSSCOMPILING)
  add_library(firmware OBJECT main.c)
else()
  add_executable(firmware main.c)
endif()
target_link_libraries(firmware PRIVATE m)
"""
# What ESP-IDF does with a component. It runs the file as a script, in which registering returns,
# and then builds it under the options of its configuration.
IDF_SCRIPT = """
set(CMAKE_BUILD_EARLY_EXPANSION 1)
macro(idf_component_register)
  message("registered")
  return()
endmacro()
include(model/CMakeLists.txt)
"""
IDF_BUILD = """
function(idf_component_register)
  cmake_parse_arguments(GIVEN "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  add_compile_options("$<1:-Og>")
  add_library(component STATIC ${GIVEN_SRCS})
  target_include_directories(component PUBLIC ${GIVEN_INCLUDE_DIRS})
  set(COMPONENT_LIB component PARENT_SCOPE)
endfunction()
"""
LINKER_SCRIPT = """
MEMORY { TCM : ORIGIN = 0x20000000, LENGTH = 64K  FLASH : ORIGIN = 0x28000000, LENGTH = 1M }
REGION_ALIAS("DTCM", TCM)
SECTIONS { INCLUDE "%s" }
"""


@pytest.fixture
def model(tmp_path):
    return save_project(tmp_path, PROJECT)


def as_idf_project(folder):
    project = PROJECT.replace("add_subdirectory", IDF_BUILD + "add_subdirectory")
    (folder / "CMakeLists.txt").write_text(project.replace("PRIVATE m", "PRIVATE component -lm"))


@pytest.mark.needs_tflm
@pytest.mark.parametrize("idf", [False, True], ids=["add_subdirectory", "ESP-IDF"])
def test_cmake_builds_both_libraries_of_a_folder(model, tmp_path, idf):
    for name in ("m", "second"):
        snugfit.compile(model, name=name).write(tmp_path / "model")
    main = (tmp_path / "main.c").read_text().replace("return ", "return second_run() || ")
    (tmp_path / "main.c").write_text('#include "second.h"' + main)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT.replace("PRIVATE m", "PRIVATE m second"))
    if idf:
        as_idf_project(tmp_path)
        (tmp_path / "early.cmake").write_text(IDF_SCRIPT)
        early = subprocess.run([CMAKE, "-P", "early.cmake"], cwd=tmp_path, capture_output=True)
        assert (early.returncode, early.stderr) == (0, b"registered\n")
    cmake(tmp_path)
    assert subprocess.run([tmp_path / "build/firmware"]).returncode == 0


@pytest.mark.needs_tflm
@pytest.mark.parametrize("idf", [False, True], ids=["add_subdirectory", "ESP-IDF"])
def test_the_library_alone_is_optimized_unless_the_user_says_otherwise(model, tmp_path, idf):
    snugfit.compile(model).write(tmp_path / "model")
    if idf:
        as_idf_project(tmp_path)
    for setting, library, firmware in (
        ("CMAKE_BUILD_TYPE=", "-O2", "-O0"),
        ("CMAKE_BUILD_TYPE=Debug", "-O2", "-O0"),
        ("CMAKE_BUILD_TYPE=MinSizeRel", "-O2", "-Os"),
        ("SNUGFIT_OPTIMIZATION=-O3 -g", "-O3", "-Os"),
        ("SNUGFIT_OPTIMIZATION=", "-Og" if idf else "-Os", "-Os"),
    ):
        levels = optimization(tmp_path, f"-D{setting}")
        assert levels == {"m.c": library, "m_constants.c": library, "main.c": firmware}


@pytest.mark.needs_tflm
@pytest.mark.parametrize("idf", [False, True], ids=["add_subdirectory", "ESP-IDF"])
def test_an_inherited_option_does_not_beat_the_librarys(model, tmp_path, idf):
    snugfit.compile(model).write(tmp_path / "model")
    if idf:
        as_idf_project(tmp_path)
    shared = "add_library(o INTERFACE)\ntarget_compile_options(o INTERFACE -O1)\nlink_libraries(o)"
    project = tmp_path / "CMakeLists.txt"
    project.write_text(project.read_text().replace("add_subd", f"{shared}\nadd_subd"))
    assert optimization(tmp_path) == {"m.c": "-O2", "m_constants.c": "-O2", "main.c": "-O1"}
    assert optimization(tmp_path, "-DSNUGFIT_OPTIMIZATION=-g;-O3")["m.c"] == "-O3"


@pytest.mark.slow
@pytest.mark.needs_tflm
@pytest.mark.skipif(platform.machine() != "x86_64", reason="builds for this computer")
def test_only_a_library_for_avx2_gets_its_flags_and_only_if_the_host_has_it(model, tmp_path):
    for name, cpu in (("m", "x86-avx2"), ("plain", None)):
        snugfit.compile(model, name=name, cpu=cpu).write(tmp_path / "model")

    def given(*settings):
        found = flags(tmp_path, *settings).items()
        return {source for source, each in found if {"-mavx2", "-mfma"} <= {*each}}

    has_them = {"avx2", "fma"} <= {*Path("/proc/cpuinfo").read_text().split()}
    assert given() == ({"m.c", "m_constants.c"} if has_them else set())
    cmake(tmp_path)
    assert subprocess.run([tmp_path / "build/firmware"]).returncode == 0
    assert given("-DSNUGFIT_HOST_HAS_AVX2=OFF") == set()


@pytest.mark.needs_tflm
def test_a_library_may_have_a_name_that_cmake_reserves(model, tmp_path):
    snugfit.compile(model, name="test").write(tmp_path / "model")
    (tmp_path / "main.c").write_text('#include "test.h"\nint main(void) { return test_run(); }')
    project = PROJECT.replace("add_subdirectory", "enable_testing()\nadd_subdirectory")
    (tmp_path / "CMakeLists.txt").write_text(project.replace("PRIVATE m", "PRIVATE test_model"))
    cmake(tmp_path)


@pytest.mark.needs_tflm
@pytest.mark.needs_arm
def test_cmake_builds_for_the_cortex_m4(model, tmp_path):
    core = target_named("cortex-m4")
    snugfit.compile(model, cpu="cortex-m4").write(tmp_path / "model")
    cmake(
        tmp_path,
        "-DCMAKE_SYSTEM_NAME=Generic",
        f"-DCMAKE_C_COMPILER={core.compiler[0]}",
        f"-DCMAKE_C_FLAGS={' '.join(core.compiler[1:])}",
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    )
    built = [
        *tmp_path.glob("build/CMakeFiles/firmware.dir/main.c.o*j"),
        tmp_path / "build/model/libm.a",
    ]
    outcome = core.run(core.link(built, tmp_path / "firmware.elf"), timeout=60)
    assert outcome.status == 0, outcome.explain()


@pytest.mark.needs_tflm
def test_the_linker_fragment_exists_though_the_model_uses_no_section(model):
    assert "m.ld" in snugfit.compile(model, board="imxrt1062").files


@pytest.mark.needs_tflm
@pytest.mark.needs_arm
@pytest.mark.parametrize(
    ("weights", "addresses"),
    [(".weights", ["20000000 B m_dtcm_pool", "28000000 R m_flash_pool"]), (".dtcm", [])],
)
def test_the_linker_fragment_places_the_sections(model, tmp_path, weights, addresses):
    board = Board(
        (Device("cpu", "cortex-m55"),),
        (Pool("dtcm", section=".dtcm"),),
        (Pool("flash", PoolKind.CONSTANT, section=weights),),
    )
    snugfit.compile(model, board=board).write(tmp_path / "model")
    core = target_named("cortex-m55")
    sources = [tmp_path / "main.c", *tmp_path.glob("model/*.c")]
    objects = [core.compile(c, c.with_suffix(".o"), f"-I{tmp_path}/model") for c in sources]
    program = core.link(
        objects, tmp_path / "firmware.elf", LINKER_SCRIPT % (tmp_path / "model/m.ld")
    )
    assert core.run(program, timeout=60).status == 0
    symbols = subprocess.run(["arm-none-eabi-nm", program], capture_output=True, text=True).stdout
    assert all(address in symbols for address in addresses)
