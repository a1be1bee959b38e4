"""A small model, and a firmware that holds its library to TFLite Micro's result."""

import json
import shutil
import subprocess
import sysconfig

from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network

CMAKE = shutil.which("cmake", path=sysconfig.get_path("scripts")) or "cmake"

MAIN = """
#include <string.h>
#include "m.h"
static const int8_t image[] = {%s}, expected[] = {%s};
int main(void) {
  memcpy(m_map_inputs().image, image, sizeof image);
  return m_run() != 0 || memcmp(m_map_outputs().scores, expected, sizeof expected) != 0;
}
"""
# What Zephyr's commands do for a module. Its flags reach each library through an interface.
ZEPHYR = """
add_library(zephyr_interface INTERFACE)
target_compile_options(zephyr_interface INTERFACE -Os)
macro(zephyr_library_named name)
  add_library(${name} STATIC "")
  set_property(GLOBAL APPEND PROPERTY ZEPHYR_LIBS ${name})
  target_link_libraries(${name} PUBLIC zephyr_interface)
endmacro()
function(zephyr_include_directories folder)
  target_include_directories(zephyr_interface INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
endfunction()
function(zephyr_linker_sources place file)
  file(WRITE "${CMAKE_BINARY_DIR}/${place}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
endfunction()
"""


def save_model(path, seed=0, names=("image", "scores")):
    """Another seed gives the same layers with other weights."""
    net = Network(seed)
    x = net.conv(net.input((1, 10, 10, 2), name=names[0]), 8)
    net.fully_connected(net.mean(net.depthwise(x)), 5, name=names[1])
    return net.save(path)


def main_for(model):
    (image,) = random_inputs(model)
    (scores,) = run_tflm(model, [image])
    return MAIN % tuple(", ".join(map(str, values.ravel())) for values in (image, scores))


def save_project(folder, text):
    """Returns its model."""
    model = save_model(folder / "m.tflite")
    (folder / "main.c").write_text(main_for(model))
    (folder / "CMakeLists.txt").write_text(text)
    return model


def run_cmake(*arguments, succeeds=True):
    """What it printed."""
    result = subprocess.run([CMAKE, *arguments], capture_output=True, text=True)
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout + result.stderr


def cmake(folder, *settings):
    run_cmake("-S", folder, "-B", folder / "build", *settings)
    run_cmake("--build", folder / "build")


def flags(folder, *settings):
    """The compiler's arguments for each source."""
    run_cmake("-S", folder, "-B", folder / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1", *settings)
    entries = json.loads((folder / "build/compile_commands.json").read_text())
    return {entry["file"].rpartition("/")[2]: entry["command"].split() for entry in entries}


def optimization(folder, *settings):
    """The -O that takes effect for each source."""
    return {
        source: ["-O0", *(flag for flag in given if flag.startswith("-O"))][-1]
        for source, given in flags(folder, *settings).items()
    }
