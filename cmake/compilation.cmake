# Integer profiles follow float32 formulas operation by operation. Eigen still fuses its products.
set(OPDIFF_FLOAT_OPTIONS -fno-fast-math -ffp-contract=off)
# GCC packs the two ends of an interval into a vector by way of the stack, and the load then stalls.
list(APPEND OPDIFF_FLOAT_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

set(OPDIFF_UNIT_BYTES 180000 CACHE STRING "How much source a unity build puts in one unit, at most about")

# Divides the sources of `target` into unity units of about equal size, in the order of their paths.
# Each unit parses the headers and compiles their templates anew, so few large units build fastest.
# Any two files of a target may share a unit, so their local names must differ.
function(opdiff_group_by_size target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  set(total 0)
  foreach(source IN LISTS ARGN)
    file(SIZE ${source} bytes)
    list(APPEND offsets ${total})
    math(EXPR total "${total} + ${bytes}")
  endforeach()
  math(EXPR units "${total} / ${OPDIFF_UNIT_BYTES} + 1")
  foreach(source offset IN ZIP_LISTS ARGN offsets)
    math(EXPR unit "${offset} * ${units} / ${total}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()

# Adds the *_simd.cc files to `target`, once for each width in reference_ops/simd/dispatch.h.
# Further arguments are compiler options.
function(opdiff_add_simd target)
  cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/..)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/reference_ops/*_simd.cc)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set(tuning -mtune=icelake-server -mprefer-vector-width=512)
  endif()
  set(x86_4 -mavx2 -mfma)
  set(x86_8 -mavx512bw -mavx512dq -mavx512vl -mfma ${tuning})
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__x86_64__ "" OPDIFF_X86_64)
  foreach(lanes IN ITEMS 2 4 8)
    set(objects ${target}_lanes${lanes})
    add_library(${objects} OBJECT ${sources})
    set_target_properties(${objects} PROPERTIES UNITY_BUILD ON CXX_STANDARD 20)
    target_include_directories(${objects} PRIVATE ${root})
    target_compile_definitions(${objects} PRIVATE OPDIFF_LANES=${lanes})
    # Their error bounds hold with or without fused multiply-add.
    target_compile_options(${objects} PRIVATE -Wall -Wextra -Wno-psabi -fno-fast-math -ffp-contract=fast
      -ftree-vectorize ${ARGN} "$<$<BOOL:${OPDIFF_X86_64}>:${x86_${lanes}}>")
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}>)
  endforeach()
endfunction()
