opdiff_module(bench
  PUBLIC opdiff_fuzz
  PRIVATE Boost::headers nlohmann_json::nlohmann_json SQLiteCpp Threads::Threads)

if(OPDIFF_TESTS)
  add_executable(write_campaign write_campaign/main.cc)
  target_link_libraries(write_campaign PRIVATE opdiff_fuzz)
  add_executable(reference_benchmarks reference/main.cc)
  target_link_libraries(reference_benchmarks PRIVATE opdiff_bench benchmark::benchmark)
endif()
