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

# Nearly every file includes these, and parsing them took a third of the time of a build.
set(OPDIFF_COMMON_HEADERS <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map>
  <memory> <optional> <set> <span> <string> <variant> <vector> <fmt/core.h>)

# Makes the library opdiff_NAME from the sources below the current folder, and a test program from
# its *_test.cc files. Each *_fuzzer.cc, *_simd.cc, main.cc and backend's source is built apart.
function(opdiff_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "PUBLIC;PRIVATE;TEST;PRECOMPILE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzzer|_simd|/main|/targets/backends/.*)\\.cc$")

  add_library(opdiff_${name} STATIC ${sources})
  opdiff_group_by_folder(opdiff_${name} ${sources})
  target_link_libraries(opdiff_${name} PUBLIC opdiff_options ${module_PUBLIC} PRIVATE ${module_PRIVATE})
  target_precompile_headers(opdiff_${name} PRIVATE ${OPDIFF_COMMON_HEADERS} ${module_PRECOMPILE})
  if(OPDIFF_TESTS AND tests)
    add_executable(${name}_test ${tests})
    set_target_properties(${name}_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
    target_link_libraries(${name}_test PRIVATE opdiff_${name} ${module_TEST} GTest::gmock_main)
    # Tests spend their time in the libraries; optimising them only slows the build.
    target_compile_options(${name}_test PRIVATE -O0)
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
