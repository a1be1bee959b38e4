"""snugfit_add_library, under real CMake with both of its usual generators."""

import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.packages.projects import ZEPHYR, cmake, main_for, optimization, run_cmake, save_model

pytestmark = [pytest.mark.slow, pytest.mark.needs_tflm]

PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(firmware C)
find_package(Snugfit REQUIRED)
%s
add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE m)
"""
CALL = 'snugfit_add_library(m MODELS "my models/a $net.tflite" OPTIONS %s)'
BOARD = '[[workspace_pool]]\nname = "%s"\n'
COMPILED = "Snugfit: compiling m"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project"
    (folder / "my models").mkdir(parents=True)
    retrain(folder, 0)
    return folder


@pytest.fixture
def found(command):
    """The settings with which CMake finds this checkout's Snugfit."""
    executable = Path(sysconfig.get_path("scripts"), "snugfit")
    folder = command("cmake-dir")[1].out.strip()
    return f"-DSnugfit_DIR={folder}", f"-DSNUGFIT_EXECUTABLE={executable}"


def retrain(project, seed):
    model = save_model(project / "my models/a $net.tflite", seed)
    (project / "main.c").write_text(main_for(model))
    return model


def call(project, text):
    (project / "CMakeLists.txt").write_text(PROJECT % text)


def gives_the_result(project):
    return subprocess.run([project / "build/firmware"]).returncode == 0


@pytest.mark.parametrize(
    "generator", ["Unix Makefiles", pytest.param("Ninja", marks=pytest.mark.needs_ninja)]
)
def test_the_library_follows_its_inputs(project, found, generator):
    def build(succeeds=True):
        return run_cmake("--build", project / "build", succeeds=succeeds)

    header, board = project / "build/snugfit/m/m.h", project / "my board.toml"
    board.write_text(BOARD % "first")
    call(project, CALL % '--board "my board.toml"')
    cmake(project, "-G", generator, *found)
    assert gives_the_result(project)

    assert "Building" not in build()
    assert COMPILED not in run_cmake(project / "build")
    assert "Building" not in build()

    model = retrain(project, 1)
    assert COMPILED in build()
    assert gives_the_result(project)

    board.write_text(BOARD % "second")
    build()
    assert "M_SECOND_WORKSPACE_POOL_SIZE" in header.read_text()

    call(project, CALL % "--optimize speed")
    build()
    assert "--optimize speed" in header.read_text()

    model.write_bytes(model.read_bytes()[:100])
    for _ in range(2):
        assert "could not compile m" in build(succeeds=False)
    retrain(project, 2)
    build()
    assert gives_the_result(project)

    shutil.rmtree(header.parent)
    assert COMPILED in run_cmake(project / "build")


def test_files_beside_the_model_are_watched(project, found):
    beside = project / "my models/a $net.tflite.data", project / "weights"
    for path in beside:
        path.write_text("old")
    call(project, CALL % "DEPENDS weights")
    run_cmake("-S", project, "-B", project / "build", *found)
    for path in beside:
        path.write_text("new")
        assert COMPILED in run_cmake("--build", project / "build", "--target", "m")


def test_within_a_zephyr_application_it_takes_zephyrs_flags_and_snippet(project, found):
    call(project, ZEPHYR + CALL % "--board stm32h743")
    cmake(project, *found)
    assert gives_the_result(project)
    assert (project / "build/RAM_SECTIONS").read_text().endswith("snugfit/m/m.ld")
    assert optimization(project, "-DSNUGFIT_OPTIMIZATION=")["m.c"] == "-Os"


def test_within_an_esp_idf_component_it_registers_no_second_one(project, found):
    register = "function(idf_component_register)\nmessage(FATAL_ERROR)\nendfunction()\n"
    call(project, f"{register}add_compile_options(-Og)\n{CALL % ''}")
    cmake(project, *found)
    assert gives_the_result(project)
    assert optimization(project) == {"m.c": "-O2", "m_constants.c": "-O2", "main.c": "-Og"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("snugfit_add_library(m model.tflite)", "Write snugfit_add_library(NAME MODELS"),
        ("snugfit_add_library(m MODELS absent.tflite)", "does not exist"),
        (CALL % "--package arduino", "sets --package itself"),
    ],
)
def test_a_wrong_call_is_explained(project, found, text, message):
    call(project, text)
    printed = run_cmake("-S", project, "-B", project / "build", *found, succeeds=False)
    assert message in " ".join(printed.split())


def test_one_array_of_a_c_file(project, found):
    elements = ", ".join(map(str, retrain(project, 1).read_bytes()))
    arrays = (f"unsigned char {name}[] = {{{elements}}};" for name in ("one", "other"))
    (project / "models.cc").write_text("\n".join(arrays))
    call(project, "snugfit_add_library(m MODELS models.cc:other)")
    cmake(project, *found)
    assert gives_the_result(project)
