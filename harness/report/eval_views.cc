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

}  // namespace opdiff
