foreach(schema IN ITEMS worker/wire tflite/schema)
  cmake_path(GET schema FILENAME name)
  set(header ${PROJECT_BINARY_DIR}/generated/${name}_generated.h)
  add_custom_command(OUTPUT ${header}
    COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${PROJECT_BINARY_DIR}/generated
            ${CMAKE_CURRENT_SOURCE_DIR}/${schema}.fbs
    DEPENDS ${schema}.fbs)
  list(APPEND schema_headers ${header})
endforeach()
file(GLOB worker_files CONFIGURE_DEPENDS worker/python/*.py backends/*/*.py backends/*/*.toml)
opdiff_embed(worker_files.inc ${worker_files})

opdiff_module(targets
  PUBLIC opdiff_reference_ops
  PRIVATE onnx_proto protobuf::libprotobuf flatbuffers::flatbuffers nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus
  TEST onnx_proto protobuf::libprotobuf)
target_sources(opdiff_targets PRIVATE ${schema_headers})

if(OPDIFF_TESTS)
  add_library(test_delegate MODULE backends/litert/test_delegate/delegate.cc)
  target_link_libraries(test_delegate PRIVATE opdiff_options)
  set_target_properties(test_delegate PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    CXX_VISIBILITY_PRESET default)
endif()
