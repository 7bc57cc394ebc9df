#include "harness/report/eval_views.h"

#include "harness/report/json.h"

namespace opdiff {

View view_of(const EvalReport& report) {
  std::string text;
  Json listed = Json::array();
  for (size_t k = 0; k < report.files.size(); ++k) {
    const Port& port = report.ports[k];
    const Tensor& value = report.values[k];
    listed.push_back({{"name", port.name},
                      {"type", name_of(value.type())},
                      {"shape", value.shape()},
                      {"path", report.files[k]}});
    if (!port.alias.empty()) listed.back()["signature_name"] = port.alias;
    text +=
        printable_line(fmt::format("{}: {} {}", report.files[k], port.title(), value.describe()));
  }
  return {text, json_text({{"outputs", listed}})};
}

View view_of(const ModelDescription& description) {
  const Graph& graph = description.graph;
  std::string text;
  Json json{{"format", name_of(graph.format)},
            {"refusal", description.refusal.empty() ? Json() : Json(description.refusal)}};
  const auto add = [&](const std::string& role, const std::vector<Port>& ports) {
    Json& listed = json[role + "s"] = Json::array();
    for (const Port& port : ports) {
      const bool has_type = port.has_type && !graph.opaque.contains(port.name);
      text += printable_line(
          fmt::format("{} {}{}", role, port.title(), has_type ? " " + port.describe() : ""));
      Json& entry = listed.emplace_back(Json{{"name", port.name}});
      if (has_type) entry["type"] = name_of(port.type);
      if (!port.alias.empty()) entry["signature_name"] = port.alias;
      const auto declared = graph.declared.find(port.name);
      if (declared == graph.declared.end()) continue;
      const Quantization& quantization = declared->second.quantization;
      if (quantization.scales.size() == 1 && quantization.zero_points.size() == 1)
        entry.update(
            {{"scale", quantization.scales[0]}, {"zero_point", quantization.zero_points[0]}});
    }
  };
  add("input", graph.inputs);
  add("output", graph.outputs);
  if (!description.refusal.empty())
    text += printable_line("It cannot be evaluated: " + description.refusal);
  return {text, json_text(json)};
}

}  // namespace opdiff
