opdiff_embed(golden_files.inc
  ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/cases.txt
  ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/digests.txt
  ${CMAKE_CURRENT_SOURCE_DIR}/export/preamble.h.in)
opdiff_module(golden PUBLIC opdiff_fuzz PRIVATE nlohmann_json::nlohmann_json COLD catalogue embedded entries export/)

if(OPDIFF_TESTS)
  # These are built only when asked for by name.
  foreach(tool IN ITEMS choose portable)
    add_executable(golden_${tool} EXCLUDE_FROM_ALL ${tool}/main.cc)
    target_link_libraries(golden_${tool} PRIVATE opdiff_golden)
  endforeach()
  file(GLOB_RECURSE examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/reference_ops/*examples.cc)
  target_sources(golden_portable PRIVATE ${examples})
  set_target_properties(golden_portable PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  opdiff_leave_unoptimised(golden_portable)
endif()
