#include <nlohmann/json.hpp>

#include "golden/export/export.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/test_layout.h"

namespace opdiff {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kManifestVersion = 1;

// ONNX's runner has one tolerance for a whole case. Elements without a bound are left out.
double widest_allowance(const Expectation& expected) {
  double widest = 0;
  for (size_t call = 0; call < expected.bounds.size(); ++call) {
    for (size_t k = 0; k < expected.bounds[call].size(); ++k) {
      const Bound& bound = expected.bounds[call][k];
      for (int64_t i = 0; !bound.exact() && i < bound.nominal().size(); ++i) {
        const Interval range = bound.range(i);
        const double value = expected.values[call][k].real_at(i);
        if (range.bounded()) widest = std::max({widest, range.high - value, value - range.low});
      }
    }
  }
  return widest;
}

void write_json(const Path& path, const Json& json) {
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

}  // namespace

std::string ExportedCase::identifier() const {
  std::string text = name;
  std::ranges::replace(text, '-', '_');
  return text;
}

void export_test_layout(const Path& folder, const ExportedCase& exported) {
  const Path own = folder / ("test_" + exported.identifier());
  write_test_layout(own, {exported.test, exported.outputs.values});
  write_json(
      own / "data.json",
      {{"rtol", 0}, {"atol", widest_allowance(exported.outputs)}, {"case", exported.source}});
}

void export_arrays(const Path& folder, const ExportedCase& exported, bool as_npy) {
  const Path own = folder / exported.name;
  const auto write = [&](const std::string& stem, const Tensor& tensor) {
    std::string file = stem + (as_npy ? ".npy" : ".raw");
    write_file(own / file, as_npy ? write_npy(tensor) : std::string(tensor.bytes()));
    return file;
  };
  const auto listed = [&](const std::string& stem, const std::string& name, const Tensor& tensor) {
    return Json{{"name", name},
                {"type", name_of(tensor.type())},
                {"shape", tensor.shape()},
                {"file", write(stem, tensor)}};
  };
  const auto with_limits = [&](Json entry, const std::string& stem, const Bound& bound) {
    if (!bound.exact()) entry["limits"] = write(stem, bound.limits());
    return entry;
  };
  const Graph& graph = exported.test.graph;
  Json calls = Json::array();
  for (size_t call = 0; call < exported.outputs.values.size(); ++call) {
    Json inputs = Json::array();
    Json outputs = Json::array();
    for (const Port& port : fed_inputs(exported.test)) {
      inputs.push_back(listed(fmt::format("call{}_input{}", call, inputs.size()), port.name,
                              exported.test.calls[call].at(port.name)));
    }
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      outputs.push_back(with_limits(listed(fmt::format("call{}_expected{}", call, k),
                                           graph.outputs[k].name, exported.outputs.values[call][k]),
                                    fmt::format("call{}_limits{}", call, k),
                                    exported.outputs.bounds[call][k]));
    }
    calls.push_back({{"inputs", inputs}, {"outputs", outputs}});
    for (size_t k = 0; k < exported.layers.size(); ++k) {
      const Layer& layer = exported.layers[k];
      const std::string stem = fmt::format("call{}_layer{}", call, k);
      Json entry = listed(stem, layer.name, exported.of_layers.values[call][k]);
      entry.update({{"node", layer.node}, {"op", layer.op}});
      if (layer.tensor >= 0) entry["index"] = layer.tensor;
      calls.back()["layers"].push_back(
          with_limits(entry, stem + "_limits", exported.of_layers.bounds[call][k]));
    }
  }
  write_file(own / model_file_name(graph.format), model_of(exported.test));
  write_json(own / "case.json", {{"format", "opdiff-golden-arrays"},
                                 {"version", kManifestVersion},
                                 {"case", exported.source},
                                 {"model", model_file_name(graph.format)},
                                 {"calls", calls}});
}

}  // namespace opdiff
