add_library(opdiff_options INTERFACE)
target_include_directories(opdiff_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(opdiff_options SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/generated)
target_compile_options(opdiff_options INTERFACE -Wall -Wextra)
target_compile_options(opdiff_options INTERFACE ${OPDIFF_FLOAT_OPTIONS})
target_link_libraries(opdiff_options INTERFACE fmt::fmt)
if(OPDIFF_FUZZERS)
  set(OPDIFF_SANITIZERS -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  target_compile_options(opdiff_options INTERFACE ${OPDIFF_SANITIZERS})
  target_compile_definitions(opdiff_options INTERFACE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  target_link_options(opdiff_options INTERFACE -fsanitize=address,undefined)
endif()

# A precompiled header serves only the targets that have its flags. This one gives programs the
# same flag as libraries.
target_compile_options(opdiff_options INTERFACE -fPIC)
# Without optimisation, fmt switches it on by a pragma. g++ keeps half of that after a precompiled
# header, and then cannot compile Eigen's intrinsics.
target_compile_options(opdiff_options INTERFACE
  "$<$<NOT:$<CONFIG:Release,RelWithDebInfo,MinSizeRel>>:-DFMT_GCC_PRAGMA(text)=>")
if(OPDIFF_QUICK_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # g++ then collects its garbage less often, which saves a tenth of its time.
  target_compile_options(opdiff_options INTERFACE --param=ggc-min-heapsize=1000000)
endif()

# Makes the target `name`, which precompiles the headers that nearly every file includes and those
# given after the name.
function(opdiff_precompiled_header name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PRIVATE opdiff_options)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem>
    <functional> <map> <memory> <optional> <set> <span> <string> <variant> <vector> <fmt/core.h>
    ${ARGN})
endfunction()
opdiff_precompiled_header(opdiff_headers)
if(OPDIFF_TESTS)
  opdiff_precompiled_header(opdiff_test_headers <gmock/gmock.h>)
  target_link_libraries(opdiff_test_headers PRIVATE GTest::gmock)
  target_compile_options(opdiff_test_headers PRIVATE -O0)
endif()

# Marks a target that a run spends little time in. A quick build compiles it with -Og, which takes
# g++ no longer than -O0 and gives much faster code.
function(opdiff_cold target)
  target_precompile_headers(${target} REUSE_FROM opdiff_headers)
  if(OPDIFF_QUICK_BUILD)
    # At this level, g++ raises false alarms about <regex>.
    target_compile_options(${target} PRIVATE -Og $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  endif()
endfunction()

# Sets `result` to those `sources` whose path in the current folder starts with a further argument.
function(opdiff_select result sources)
  list(JOIN ARGN | starts)
  set(selected "")
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    if(path MATCHES "^(${starts})")
      list(APPEND selected ${source})
    endif()
  endforeach()
  set(${result} ${selected} PARENT_SCOPE)
endfunction()

# Makes the library opdiff_NAME from the sources below the current folder, and a test program from
# its *_test.cc and *examples.cc files. Each *_fuzzer.cc, *_simd.cc, main.cc and backend's source is
# built apart.
#   PUBLIC, PRIVATE, TEST   The libraries to link.
#   COLD     The starts of the paths that a run spends little time in. See opdiff_cold.
#   FUZZED   The starts of the paths that the fuzzers link, if they do not need the whole library.
function(opdiff_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "PUBLIC;PRIVATE;TEST;COLD;FUZZED")
  set(library opdiff_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "(_test|examples)\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|examples|_fuzzer|_simd|/main|/targets/backends/.*)\\.cc$")
  if(OPDIFF_FUZZERS AND module_FUZZED)
    opdiff_select(sources "${sources}" ${module_FUZZED})
  endif()

  add_library(${library} STATIC)
  target_link_libraries(${library} PUBLIC opdiff_options ${module_PUBLIC} PRIVATE ${module_PRIVATE})
  target_precompile_headers(${library} REUSE_FROM opdiff_headers)

  if(OPDIFF_QUICK_BUILD AND module_COLD)
    opdiff_select(cold "${sources}" ${module_COLD})
    list(REMOVE_ITEM sources ${cold})
    add_library(${library}_cold OBJECT ${cold})
    opdiff_group_by_size(${library}_cold ${cold})
    opdiff_cold(${library}_cold)
    target_link_libraries(${library}_cold PRIVATE opdiff_options ${module_PUBLIC} ${module_PRIVATE})
    target_compile_definitions(${library}_cold PRIVATE
      $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_cold>)
  endif()
  target_sources(${library} PRIVATE ${sources})
  opdiff_group_by_size(${library} ${sources})
  if(OPDIFF_QUICK_BUILD)
    # Of the copies of a template, the linker keeps the first. So a program gets the optimised
    # objects among its options, which come before its own objects and the cold ones.
    target_link_options(${library} INTERFACE
      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:${library}>>")
  endif()

  if(OPDIFF_TESTS AND tests)
    add_executable(${name}_test ${tests})
    opdiff_group_by_size(${name}_test ${tests})
    # Tests spend their time in the libraries, so optimising them would only slow the build.
    target_compile_options(${name}_test PRIVATE -O0)
    target_precompile_headers(${name}_test REUSE_FROM opdiff_test_headers)
    target_link_libraries(${name}_test PRIVATE ${library} ${module_TEST} GTest::gmock_main)
    add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=3000")
  endif()
endfunction()

# Writes text files as {name, text} entries, for a C++ table to include as `header`.
function(opdiff_embed header)
  set(table "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${file})
    string(APPEND table "{\"${name}\", R\"opdiff(${text})opdiff\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header} CONTENT "@table@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()
