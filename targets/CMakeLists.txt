foreach(schema IN ITEMS worker/wire formats/tflite/schema)
  cmake_path(GET schema FILENAME name)
  set(header ${PROJECT_BINARY_DIR}/generated/${name}_generated.h)
  add_custom_command(OUTPUT ${header}
    COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${PROJECT_BINARY_DIR}/generated
            ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
  list(APPEND schema_headers ${header})
endforeach()
# A Python worker loads this library to print a crash's stack. opdiff holds it as hexadecimal text.
add_library(crash_stack MODULE worker/crash_stack/main.cc)
target_include_directories(crash_stack PRIVATE native/include)
target_compile_options(crash_stack PRIVATE -fno-sanitize=all -fno-exceptions)
target_link_options(crash_stack PRIVATE -fno-sanitize=all -s LINKER:--as-needed)
set(header ${PROJECT_BINARY_DIR}/generated/crash_stack_library.inc)
add_custom_command(OUTPUT ${header}
  COMMAND ${CMAKE_COMMAND} -DFROM=$<TARGET_FILE:crash_stack> -DTO=${header}
          -P ${PROJECT_SOURCE_DIR}/cmake/write_hex.cmake
  DEPENDS crash_stack)
list(APPEND schema_headers ${header})
file(GLOB worker_files CONFIGURE_DEPENDS worker/python/*.py */replay.py native/include/opdiff/*.h
  rules/*.json
  backends/*/*.py backends/*/*.toml backends/*/*.cc backends/*/*.h)
list(FILTER worker_files EXCLUDE REGEX "_test\\.py$")
opdiff_embed(worker_files.inc ${worker_files})

opdiff_module(targets
  PUBLIC opdiff_reference_ops
  PRIVATE onnx_proto protobuf::libprotobuf flatbuffers::flatbuffers nlohmann_json::nlohmann_json
          PkgConfig::MINIZIP tomlplusplus::tomlplusplus
  TEST onnx_proto protobuf::libprotobuf
  COLD formats/npy formats/operator_schemas formats/toml native/ recipe/ remote/ rules/ setup/
  FUZZED formats/limits formats/model_file formats/npy formats/onnx/ formats/packing formats/tflite/
         known_values platform/files platform/interrupt platform/mapped_file platform/notes
         platform/process worker/message)
add_custom_target(opdiff_schemas DEPENDS ${schema_headers})
add_dependencies(opdiff_options opdiff_schemas)

install(DIRECTORY native/include/ TYPE INCLUDE COMPONENT library)

if(OPDIFF_TESTS)
  add_executable(dump_definitions formats/dump_definitions/main.cc)
  target_link_libraries(dump_definitions PRIVATE opdiff_targets nlohmann_json::nlohmann_json)
  opdiff_cold(dump_definitions)
  set_target_properties(dump_definitions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_executable(example_worker native/example/main.cc)
  target_include_directories(example_worker PRIVATE native/include)
  set_target_properties(example_worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    CXX_STANDARD 17)
  add_library(test_delegate MODULE backends/litert/test_delegate/delegate.cc)
  target_link_libraries(test_delegate PRIVATE opdiff_options)
  set_target_properties(test_delegate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    CXX_VISIBILITY_PRESET default)
endif()
