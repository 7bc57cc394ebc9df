opdiff_module(bench
  PUBLIC opdiff_fuzz
  PRIVATE Boost::headers nlohmann_json::nlohmann_json SQLiteCpp Threads::Threads)

if(OPDIFF_TESTS)
  add_executable(reference_benchmarks own/main.cc)
  target_link_libraries(reference_benchmarks PRIVATE opdiff_bench benchmark::benchmark)
endif()
