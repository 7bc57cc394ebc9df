opdiff_module(bench
  PUBLIC opdiff_fuzz
  PRIVATE Boost::headers nlohmann_json::nlohmann_json SQLiteCpp Threads::Threads)

if(OPDIFF_TESTS)
  # Built on request: docs/speed.md has the commands.
  add_executable(write_campaign EXCLUDE_FROM_ALL write_campaign/main.cc)
  target_link_libraries(write_campaign PRIVATE opdiff_fuzz)
  add_executable(reference_benchmarks EXCLUDE_FROM_ALL reference/main.cc)
  target_link_libraries(reference_benchmarks PRIVATE opdiff_bench benchmark::benchmark)
endif()
