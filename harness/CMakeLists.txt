opdiff_embed(report_files.inc ${CMAKE_CURRENT_SOURCE_DIR}/report/reproduce.py)
opdiff_module(harness
  PUBLIC opdiff_bench opdiff_golden
  PRIVATE Boost::headers nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(opdiff_harness PUBLIC OPDIFF_VERSION="${PROJECT_VERSION}")

add_executable(opdiff cli/main.cc)
target_link_libraries(opdiff PRIVATE opdiff_harness CLI11::CLI11 nlohmann_json::nlohmann_json)
# The time goes into the layers below. This compiles a third faster.
foreach(target IN ITEMS opdiff opdiff_harness)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
set_target_properties(opdiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
