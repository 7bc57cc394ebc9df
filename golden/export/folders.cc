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
double widest_allowance(const ExportedCase& exported) {
  double widest = 0;
  for (size_t call = 0; call < exported.bounds.size(); ++call) {
    for (size_t k = 0; k < exported.bounds[call].size(); ++k) {
      const Bound& bound = exported.bounds[call][k];
      for (int64_t i = 0; !bound.exact() && i < bound.nominal().size(); ++i) {
        const Interval range = bound.range(i);
        const double value = exported.expected[call][k].real_at(i);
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
  write_test_layout(own, {exported.test, exported.expected});
  write_json(own / "data.json",
             {{"rtol", 0}, {"atol", widest_allowance(exported)}, {"case", exported.source}});
}

void export_arrays(const Path& folder, const ExportedCase& exported, bool as_npy) {
  const Path own = folder / exported.name;
  const auto write = [&](const std::string& stem, const Tensor& tensor) {
    std::string file = stem + (as_npy ? ".npy" : ".raw");
    write_file(own / file, as_npy ? write_npy(tensor) : std::string(tensor.bytes()));
    return file;
  };
  const auto listed = [&](const std::string& stem, const Port& port, const Tensor& tensor) {
    return Json{{"name", port.name},
                {"type", name_of(tensor.type())},
                {"shape", tensor.shape()},
                {"file", write(stem, tensor)}};
  };
  const Graph& graph = exported.test.graph;
  Json calls = Json::array();
  for (size_t call = 0; call < exported.expected.size(); ++call) {
    Json inputs = Json::array();
    Json outputs = Json::array();
    for (const Port& port : fed_inputs(exported.test)) {
      inputs.push_back(listed(fmt::format("call{}_input{}", call, inputs.size()), port,
                              exported.test.calls[call].at(port.name)));
    }
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      outputs.push_back(listed(fmt::format("call{}_expected{}", call, k), graph.outputs[k],
                               exported.expected[call][k]));
      const Bound& bound = exported.bounds[call][k];
      if (!bound.exact())
        outputs.back()["limits"] = write(fmt::format("call{}_limits{}", call, k), bound.limits());
    }
    calls.push_back({{"inputs", inputs}, {"outputs", outputs}});
  }
  write_file(own / model_file_name(graph.format), model_of(exported.test));
  write_json(own / "case.json", {{"format", "opdiff-golden-arrays"},
                                 {"version", kManifestVersion},
                                 {"case", exported.source},
                                 {"model", model_file_name(graph.format)},
                                 {"calls", calls}});
}

}  // namespace opdiff
