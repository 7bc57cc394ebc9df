# The installed libraries. Each holds its own hidden copy of what it uses from the others.
include(CMakePackageConfigHelpers)

add_library(opdiff_bridge STATIC bridge/bridge.cc)
target_include_directories(opdiff_bridge PUBLIC include)
target_link_libraries(opdiff_bridge PUBLIC opdiff_reference_ops)
opdiff_cold(opdiff_bridge)

function(opdiff_installed_library name)
  set(target opdiff_installed_${name})
  add_library(${target} SHARED ${ARGN})
  add_library(opdiff::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} OUTPUT_NAME opdiff_${name} INSTALL_RPATH $ORIGIN
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_sources(${target} PUBLIC FILE_SET HEADERS BASE_DIRS include FILES include/opdiff/${name}.h)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_link_libraries(${target} PRIVATE opdiff_bridge)
  opdiff_cold(${target})
  # Or a user's instrumented copies of templates would run in here, and mislead a fuzzer.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)
  install(TARGETS ${target} EXPORT opdiff
    LIBRARY COMPONENT library FILE_SET HEADERS COMPONENT library)
endfunction()

opdiff_installed_library(reference_ops reference.cc)
opdiff_installed_library(testing testing/kernel_target.cc testing/testing.cc)
target_link_libraries(opdiff_installed_testing PUBLIC opdiff::reference_ops PRIVATE opdiff_harness)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/opdiff)
install(EXPORT opdiff NAMESPACE opdiff:: FILE opdiffConfig.cmake DESTINATION ${package_folder}
  COMPONENT library)
write_basic_package_version_file(opdiffConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/opdiffConfigVersion.cmake DESTINATION ${package_folder}
  COMPONENT library)

if(OPDIFF_TESTS)
  add_executable(library_test library_test.cc)
  target_link_libraries(library_test PRIVATE opdiff::testing GTest::gmock_main)
  target_compile_options(library_test PRIVATE -O0)
  add_test(NAME library COMMAND library_test --gtest_brief=1)
  add_subdirectory(example)
endif()
