set(wire_header ${PROJECT_BINARY_DIR}/generated/wire_generated.h)
add_custom_command(OUTPUT ${wire_header}
  COMMAND flatbuffers::flatc --cpp --scoped-enums -o ${PROJECT_BINARY_DIR}/generated
          ${CMAKE_CURRENT_SOURCE_DIR}/worker/wire.fbs
  DEPENDS worker/wire.fbs)
file(GLOB worker_files CONFIGURE_DEPENDS worker/python/*.py backends/*/*.py backends/*/*.toml)
opdiff_embed(worker_files.inc ${worker_files})

opdiff_module(targets
  PUBLIC opdiff_reference_ops
  PRIVATE onnx_proto protobuf::libprotobuf flatbuffers::flatbuffers nlohmann_json::nlohmann_json
          tomlplusplus::tomlplusplus
  TEST onnx_proto protobuf::libprotobuf)
target_sources(opdiff_targets PRIVATE ${wire_header})
