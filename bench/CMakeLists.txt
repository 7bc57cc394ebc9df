opdiff_module(bench
  PUBLIC opdiff_fuzz
  PRIVATE Boost::headers nlohmann_json::nlohmann_json SQLiteCpp Threads::Threads
  COLD .)

if(OPDIFF_TESTS)
  add_subdirectory(measure EXCLUDE_FROM_ALL)
endif()
