cmake_minimum_required(VERSION 3.18...3.31)
project(snugfit LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/snugfit/solver/core/*.cc)
# NOMINSIZE: the hot loops are in this target, and nanobind would optimise them for size.
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${core_sources})
target_include_directories(_core PRIVATE src/snugfit/solver/core)
target_link_libraries(_core PRIVATE Threads::Threads)
if(NOT MSVC)
  # A fused multiply-add rounds differently, and the search must go the same way on every machine.
  target_compile_options(_core PRIVATE -Wall -Wextra -ffp-contract=off)
endif()

install(TARGETS _core LIBRARY DESTINATION snugfit/solver)
