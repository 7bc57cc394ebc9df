file(GLOB report_files CONFIGURE_DEPENDS report/reproduce.py report/*/*.html report/*/*.css
  report/*/*.js api/*.txt)
opdiff_embed(report_files.inc ${report_files})
opdiff_embed(cause_aliases.inc ${CMAKE_CURRENT_SOURCE_DIR}/judge/cause_aliases.txt)
opdiff_module(harness
  PUBLIC opdiff_bench opdiff_golden
  PRIVATE Boost::headers CLI11::CLI11 nlohmann_json::nlohmann_json SQLiteCpp Threads::Threads
          tomlplusplus::tomlplusplus ZLIB::ZLIB
  COLD api/ cli/ findings/store/ fix/ model/ report/)
target_compile_definitions(opdiff_harness PUBLIC OPDIFF_VERSION="${PROJECT_VERSION}")

add_executable(opdiff cli/main.cc)
target_link_libraries(opdiff PRIVATE opdiff_harness)
if(OPDIFF_QUICK_BUILD)
  # The harness spends its time in the layers below it, and -O1 compiles a third faster.
  target_compile_options(opdiff_harness PRIVATE -O1)
endif()
set_target_properties(opdiff PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
