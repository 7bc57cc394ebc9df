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

# Makes the target `name`, which precompiles the headers that nearly every file includes and those
# after HEADERS, with the compiler options after OPTIONS.
function(opdiff_precompiled_header name)
  cmake_parse_arguments(PARSE_ARGV 1 extra "" "" "HEADERS;OPTIONS")
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PRIVATE opdiff_options)
  target_compile_options(${name} PRIVATE ${extra_OPTIONS})
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem>
    <functional> <map> <memory> <optional> <set> <span> <string> <variant> <vector> <fmt/core.h>
    ${extra_HEADERS})
endfunction()
opdiff_precompiled_header(opdiff_headers)
opdiff_precompiled_header(opdiff_unoptimised_headers OPTIONS -O0)

function(opdiff_leave_unoptimised target)
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} REUSE_FROM opdiff_unoptimised_headers)
endfunction()

# Makes the library opdiff_NAME from the sources below the current folder, and a test program from
# its *_test.cc and *examples.cc files. Each *_fuzzer.cc, *_simd.cc, main.cc and backend's source is
# built apart.
# PUBLIC, PRIVATE and TEST list the libraries to link. COLD lists regular expressions for the starts
# of paths where a run spends little time. A quick build does not optimise those files.
function(opdiff_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "PUBLIC;PRIVATE;TEST;COLD")
  set(library opdiff_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "(_test|examples)\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|examples|_fuzzer|_simd|/main|/targets/backends/.*)\\.cc$")

  add_library(${library} STATIC)
  target_link_libraries(${library} PUBLIC opdiff_options ${module_PUBLIC} PRIVATE ${module_PRIVATE})
  target_precompile_headers(${library} REUSE_FROM opdiff_headers)

  if(OPDIFF_QUICK_BUILD AND module_COLD)
    list(JOIN module_COLD | pattern)
    foreach(source IN LISTS sources)
      file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
      if(path MATCHES "^(${pattern})")
        list(APPEND cold ${source})
      endif()
    endforeach()
    list(REMOVE_ITEM sources ${cold})
    add_library(${library}_cold OBJECT ${cold})
    opdiff_group_by_size(${library}_cold ${cold})
    opdiff_leave_unoptimised(${library}_cold)
    target_link_libraries(${library}_cold PRIVATE opdiff_options ${module_PUBLIC} ${module_PRIVATE})
    target_compile_definitions(${library}_cold PRIVATE
      $<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${library}_cold>)
  endif()
  target_sources(${library} PRIVATE ${sources})
  opdiff_group_by_size(${library} ${sources})

  if(OPDIFF_TESTS AND tests)
    add_executable(${name}_test ${tests})
    opdiff_group_by_size(${name}_test ${tests})
    # Tests spend their time in the libraries, so optimising them would only slow the build.
    opdiff_leave_unoptimised(${name}_test)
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
