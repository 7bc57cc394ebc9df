# Holds oneDNN's kernels to the reference. This is also a project of its own:
#   cmake -S library/example -B example && cmake --build example && example/onednn_test
cmake_minimum_required(VERSION 3.25)
project(opdiff_example LANGUAGES CXX)

if(NOT TARGET opdiff::testing)
  find_package(opdiff REQUIRED)
endif()
find_package(GTest REQUIRED)
find_library(DNNL dnnl REQUIRED)

add_library(onednn_kernels STATIC onednn_kernels.cc)
target_link_libraries(onednn_kernels PUBLIC opdiff::testing ${DNNL})

add_executable(onednn_test onednn_test.cc)
target_link_libraries(onednn_test PRIVATE onednn_kernels GTest::gtest_main)
enable_testing()
add_test(NAME onednn COMMAND onednn_test --gtest_brief=1)
set_tests_properties(onednn PROPERTIES ENVIRONMENT OMP_NUM_THREADS=1)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND PROJECT_IS_TOP_LEVEL)
  add_executable(transpose_fuzzer transpose_fuzzer.cc)
  target_compile_options(transpose_fuzzer PRIVATE -O2 -fsanitize=fuzzer)
  target_link_libraries(transpose_fuzzer PRIVATE opdiff::testing -fsanitize=fuzzer)
endif()
