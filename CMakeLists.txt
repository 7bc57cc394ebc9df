cmake_minimum_required(VERSION 3.25)
project(opdiff VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Holds inference backends to bit-exact LSTM, GRU, Slice, Transpose and Resize")

option(OPDIFF_TESTS "Build the unit tests" OFF)
option(OPDIFF_FUZZERS "Build the libFuzzer programs, with everything under ASan and UBSan" OFF)
option(OPDIFF_UNITY "Compile each folder as one file, which halves the time of a whole build" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ${OPDIFF_UNITY})
# The shared libraries are made of the static ones, and export only what their headers declare.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/compilation.cmake)
include(cmake/modules.cmake)

add_subdirectory(reference_ops)
add_subdirectory(targets)
add_subdirectory(fuzz)
add_subdirectory(golden)
add_subdirectory(bench)
add_subdirectory(harness)
add_subdirectory(library)
add_subdirectory(packaging)
