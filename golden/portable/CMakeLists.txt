# A project of its own, for ci/digests.sh.
cmake_minimum_required(VERSION 3.25)
project(opdiff_digests LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  ${root}/reference_ops/*.cc ${root}/fuzz/*.cc)
# Left out are those that need rapidcheck or a model format.
list(FILTER sources EXCLUDE REGEX "(_test|_simd|/fuzz/(entry/.*|inputs/.*|generate/(generate|similar)))\\.cc$")
add_executable(digests main.cc ../digest.cc ../entries.cc ${sources})

include(${root}/cmake/compilation.cmake)
opdiff_group_by_size(digests ${sources})
set_target_properties(digests PROPERTIES UNITY_BUILD ON CXX_STANDARD 20 CXX_EXTENSIONS OFF)
opdiff_add_simd(digests)
find_package(Eigen3 REQUIRED NO_MODULE)
target_include_directories(digests PRIVATE ${root})
target_compile_definitions(digests PRIVATE FMT_HEADER_ONLY)
target_compile_options(digests PRIVATE ${OPDIFF_FLOAT_OPTIONS})
target_link_libraries(digests PRIVATE Eigen3::Eigen mpfr gmpxx gmp)
