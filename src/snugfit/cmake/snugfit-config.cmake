# What find_package(Snugfit) loads. See docs/firmware-builds.md.
#
#   snugfit_add_library(NAME MODELS file... [OPTIONS flag...] [DEPENDS file...])
#
# The models are compiled while CMake configures, which it does again when an input changes. So the
# headers exist before anything is built or indexed, and a linker snippet can still join the link.

if(CMAKE_VERSION VERSION_LESS 3.13)
  message(FATAL_ERROR "Snugfit needs CMake 3.13 or later")
endif()
cmake_policy(VERSION 3.13...3.31)

# The command that was installed with this file, in Windows' layout of an environment or the others'.
find_program(SNUGFIT_EXECUTABLE snugfit
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../.." "${CMAKE_CURRENT_LIST_DIR}/../../../../.."
  PATH_SUFFIXES bin Scripts
  NO_CMAKE_FIND_ROOT_PATH
  DOC "The snugfit command")
if(NOT SNUGFIT_EXECUTABLE)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE
    "The snugfit command is not on the PATH. Set SNUGFIT_EXECUTABLE to it.")
  return()
endif()

function(snugfit_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "MODELS;OPTIONS;DEPENDS")
  if(NOT given_MODELS OR DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "Write snugfit_add_library(NAME MODELS file... [OPTIONS flag...] [DEPENDS file...])")
  endif()
  if(given_OPTIONS MATCHES "(^|;)(-o|--output|--package|--name)(=|;|$)")
    message(FATAL_ERROR "snugfit_add_library sets ${CMAKE_MATCH_2} itself; drop it from OPTIONS")
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/snugfit/${name}")
  set(arguments compile "--name=${name}" ${given_OPTIONS})
  if(TARGET zephyr_interface)
    list(APPEND arguments --package=zephyr)
  endif()
  set(inputs "${SNUGFIT_EXECUTABLE}")
  foreach(file IN LISTS given_MODELS given_DEPENDS)
    get_filename_component(file "${file}" ABSOLUTE)
    if(NOT EXISTS "${file}")
      # FILE:ARRAY names one of the models in a C file.
      string(REGEX REPLACE ":[A-Za-z0-9_:]+$" "" file "${file}")
    endif()
    if(NOT EXISTS "${file}")
      message(FATAL_ERROR "The library ${name} needs ${file}, which does not exist")
    endif()
    # Where PyTorch puts an ONNX model's weights.
    list(APPEND inputs "${file}" "${file}.data")
  endforeach()
  # Any option may name a file, as --board does.
  foreach(option IN LISTS given_OPTIONS)
    string(REGEX REPLACE "^--[a-z-]+=" "" option "${option}")
    get_filename_component(file "${option}" ABSOLUTE)
    list(APPEND inputs "${file}")
  endforeach()
  list(APPEND arguments -- ${given_MODELS})

  # CMake configures for many reasons. Only a change in this record needs a compile.
  set(record "${arguments}\n")
  foreach(file IN LISTS inputs)
    if(EXISTS "${file}" AND NOT IS_DIRECTORY "${file}")
      file(SHA256 "${file}" digest)
      file(TIMESTAMP "${file}" time UTC)
      string(APPEND record "${digest} ${time} ${file}\n")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    endif()
  endforeach()
  set(earlier "")
  if(EXISTS "${folder}/inputs.txt" AND EXISTS "${folder}/CMakeLists.txt")
    file(READ "${folder}/inputs.txt" earlier)
  endif()

  if(NOT record STREQUAL earlier)
    message(STATUS "Snugfit: compiling ${name}")
    file(REMOVE "${folder}/inputs.txt")
    list(INSERT arguments 1 "--output=${folder}")
    execute_process(COMMAND "${SNUGFIT_EXECUTABLE}" ${arguments}
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      RESULT_VARIABLE status)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "Snugfit could not compile ${name} (${status}); see its message above")
    endif()
    file(WRITE "${folder}/inputs.txt" "${record}")
  endif()

  # The folder then defines an ordinary target, and no component or module.
  set(snugfit_within_application TRUE)
  add_subdirectory("${folder}" "${folder}.build")
  get_property(target DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  if(NOT target STREQUAL name)
    add_library(${name} ALIAS ${target})
  endif()
endfunction()
