#include "targets/formats/onnx/test_layout.h"

#include <algorithm>

#include "reference_ops/core/text.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/tensor_proto.h"

namespace opdiff {
namespace {

constexpr std::string_view kDataSet = "test_data_set_";

Path tensor_path(const Path& data_set, std::string_view role, size_t k) {
  return data_set / fmt::format("{}_{}.pb", role, k);
}

}  // namespace

NamedTensors read_data_set(const Path& set, const Graph& graph) {
  const std::vector<Port> required = required_inputs(graph);
  NamedTensors inputs;
  for (size_t k = 0; k < required.size() || std::filesystem::exists(tensor_path(set, "input", k));
       ++k) {
    const Path path = tensor_path(set, "input", k);
    const std::string name = name_in_tensor_proto(read_file(path));
    const auto named = std::ranges::find_if(graph.inputs, [&](const Port& port) {
      return port.name == name || (port.alias == name && !name.empty());
    });
    OPDIFF_REQUIRE(named != graph.inputs.end() || k < required.size(),
                   "{} is one too many: the model needs {} inputs", path.string(), required.size());
    const Port& port = named != graph.inputs.end() ? *named : required[k];
    OPDIFF_REQUIRE(inputs.emplace(port.name, read_tensor_file(path, port)).second,
                   "{} gives input '{}' a second time", path.string(), port.name);
  }
  return inputs;
}

std::vector<Path> data_sets_in(const Path& folder) {
  std::vector<Path> sets;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.is_directory() && entry.path().filename().string().starts_with(kDataSet)) {
      sets.push_back(entry.path());
    }
  }
  // Shorter names first, so that 2 comes before 10.
  std::ranges::sort(sets, {}, [](const Path& set) { return std::pair(set.string().size(), set); });
  return sets;
}

NamedTensors read_stored_outputs(const Path& set, const Graph& graph) {
  NamedTensors outputs;
  for (size_t k = 0; k < graph.outputs.size(); ++k) {
    const Path path = tensor_path(set, "output", k);
    if (std::filesystem::exists(path))
      outputs.emplace(graph.outputs[k].name, read_tensor_file(path, graph.outputs[k]));
  }
  return outputs;
}

std::vector<Port> required_inputs(const Graph& graph) {
  std::vector<Port> ports = graph.inputs;
  std::erase_if(ports, [&](const Port& port) { return graph.constants.contains(port.name); });
  return ports;
}

std::vector<Port> fed_inputs(const Case& test) {
  std::vector<Port> ports = test.graph.inputs;
  std::erase_if(ports, [&](const Port& port) { return !test.calls.at(0).contains(port.name); });
  return ports;
}

Tensor read_tensor_file(const Path& path, const Port& port) {
  const std::string suffix = lower_case(path.extension().string());
  OPDIFF_REQUIRE(suffix == ".npy" || suffix == ".pb", "{} must be a .npy, .npz or .pb file",
                 path.string());
  const std::string bytes = read_file(path);
  return within(path.string(), [&] {
    return suffix == ".npy" ? read_npy(bytes, port.type) : read_tensor_proto(bytes, path);
  });
}

std::vector<NamedTensors> read_calls(const Path& folder, const Graph& graph) {
  std::vector<NamedTensors> calls;
  for (const Path& set : data_sets_in(folder)) {
    const NamedTensors& call = calls.emplace_back(read_data_set(set, graph));
    within(set.string(), [&] { bind_inputs(graph, call); });
    OPDIFF_REQUIRE(call.size() == calls[0].size(),
                   "{} has {} inputs, but the first data set has {}", set.string(), call.size(),
                   calls[0].size());
  }
  return calls;
}

StoredCase read_test_layout(const Path& folder) {
  StoredCase stored{read_model_file(model_in(folder).value_or(folder / "model.onnx")), {}};
  const Graph& graph = stored.test.graph;
  const std::vector<Port> inputs = required_inputs(graph);
  stored.test.calls = read_calls(folder, graph);
  for (const Path& set : data_sets_in(folder)) {
    Tensors& outputs = stored.outputs.emplace_back();
    if (!std::filesystem::exists(tensor_path(set, "output", 0))) continue;
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      outputs.push_back(read_tensor_file(tensor_path(set, "output", k), graph.outputs[k]));
    }
  }
  if (stored.test.calls.empty()) {
    OPDIFF_REQUIRE(inputs.empty(), "{} has no folder {}0 with the model's inputs", folder.string(),
                   kDataSet);
    stored.test.calls.emplace_back();
    stored.outputs.emplace_back();
  }
  return stored;
}

void write_test_layout(const Path& folder, const StoredCase& stored) {
  const Graph& graph = stored.test.graph;
  write_file(folder / model_file_name(graph.format), model_of(stored.test));
  const std::vector<Port> inputs = fed_inputs(stored.test);
  for (size_t call = 0; call < stored.test.calls.size(); ++call) {
    const Path set = folder / fmt::format("{}{}", kDataSet, call);
    for (size_t k = 0; k < inputs.size(); ++k) {
      const std::string& name = inputs[k].name;
      write_file(tensor_path(set, "input", k),
                 write_tensor_proto(stored.test.calls[call].at(name), name));
    }
    for (size_t k = 0; k < stored.outputs.at(call).size(); ++k) {
      write_file(tensor_path(set, "output", k),
                 write_tensor_proto(stored.outputs[call][k], graph.outputs[k].name));
    }
  }
}

}  // namespace opdiff
