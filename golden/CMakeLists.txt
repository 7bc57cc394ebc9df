opdiff_embed(golden_files.inc
  ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/cases.txt
  ${CMAKE_CURRENT_SOURCE_DIR}/catalogue/digests.txt
  ${CMAKE_CURRENT_SOURCE_DIR}/export/preamble.h.in
  ${CMAKE_CURRENT_SOURCE_DIR}/export/layers.h.in)
opdiff_module(golden PUBLIC opdiff_fuzz PRIVATE nlohmann_json::nlohmann_json COLD catalogue embedded entries export/)

if(OPDIFF_TESTS)
  # This is built only when asked for by name.
  add_executable(golden_choose EXCLUDE_FROM_ALL choose/main.cc)
  target_link_libraries(golden_choose PRIVATE opdiff_golden)

  file(GLOB_RECURSE examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/reference_ops/*examples.cc)
  add_executable(golden_portable portable/main.cc ${examples})
  target_link_libraries(golden_portable PRIVATE opdiff_golden)
  set_target_properties(golden_portable PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  opdiff_cold(golden_portable)
endif()
