# The programs that measure opdiff itself. They are built only when asked for by name.
add_executable(write_campaign write_campaign/main.cc)
target_link_libraries(write_campaign PRIVATE opdiff_fuzz)
add_executable(reference_benchmarks reference/main.cc)
target_link_libraries(reference_benchmarks PRIVATE opdiff_bench benchmark::benchmark)
add_executable(layer_benchmarks layers/main.cc)
target_link_libraries(layer_benchmarks PRIVATE opdiff_reference_ops benchmark::benchmark)
add_executable(integer_profiles integer_profiles/main.cc)
target_link_libraries(integer_profiles PRIVATE opdiff_harness)
