#include "harness/report/finding_folder.h"

#include "fuzz/case/line.h"
#include "harness/report/embedded.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "harness/report/script_bounds.h"
#include "harness/report/short_script.h"
#include "targets/formats/model_file.h"
#include "targets/formats/npy.h"
#include "targets/formats/onnx/test_layout.h"
#include "targets/worker/embedded.h"

namespace opdiff {
namespace {

constexpr int kFindingVersion = 1;

constexpr std::string_view kScriptHead =
    "\"\"\"Shows the fault in finding.json with the backend's own package alone.\n\n"
    "It exits with 0 if the backend is right.\n\"\"\"\n\n";

// reproduce.py is the adaptor that met the fault, followed by the code that checks its outputs.
std::string script_for(const std::string& adaptor) {
  const std::string_view checks = report_file("report/reproduce.py");
  return fmt::format("{}{}\n\n{}", kScriptHead, adaptor,
                     checks.substr(checks.find("def show_fault")));
}

void write_array(const Path& folder, const std::string& name, const Tensor& tensor) {
  write_file(folder / "arrays" / (name + ".npy"), write_npy(tensor));
  if (numpy_has(tensor.type())) return;
  write_file(folder / "opdiff_arrays.py", embedded_files().at("worker/python/opdiff_arrays.py"));
}

void write_arrays(const Path& folder, const Trial& trial, const AccuracyPolicy& policy) {
  const std::vector<Port> inputs = fed_inputs(trial.built.test);
  const std::vector<Bounds> bounds = script_bounds(trial, policy);
  for (size_t call = 0; call < bounds.size(); ++call) {
    for (size_t k = 0; k < inputs.size(); ++k) {
      write_array(folder, fmt::format("call{}_input{}", call, k),
                  trial.built.test.calls[call].at(inputs[k].name));
    }
    for (size_t k = 0; k < bounds[call].size(); ++k) {
      const Bound& bound = bounds[call][k];
      write_array(
          folder, fmt::format("call{}_expected{}", call, k),
          bound.exact() || trial.is_held_to_host ? bound.nominal() : trial.built.expected[call][k]);
      if (!bound.exact())
        write_array(folder, fmt::format("call{}_limits{}", call, k), bound.limits());
    }
  }
}

// An earlier case in the folder may have had more calls or inputs, and real values in them.
void remove_earlier_tensors(const Path& folder) {
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename().string();
    if (entry.is_directory() &&
        (name == "arrays" || name.starts_with("test_data_set_") || name.starts_with("call")))
      std::filesystem::remove_all(entry);
  }
}

Json ports_json(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports)
    list.push_back({{"name", port.name}, {"type", static_cast<int>(port.type)}});
  return list;
}

}  // namespace

void write_finding(const Finding& finding, const TargetReport& target, const RunReport& run) {
  const Path folder = folder_of(finding, target.target, run);
  const Trial& trial = finding.trial;
  remove_earlier_tensors(folder);
  write_test_layout(folder, {trial.built.test, trial.built.expected});
  write_arrays(folder, trial, run.policy_for(target.target));
  for (const auto& [name, bytes] : target.prepared.value().replay_files(trial.built.test)) {
    const bool is_adaptor = name == "adaptor.py";
    write_file(folder / (is_adaptor ? "reproduce.py" : name),
               is_adaptor ? script_for(bytes) : bytes);
  }
  update_finding(finding, target, run);
}

void update_finding(const Finding& finding, const TargetReport& target, const RunReport& run) {
  const Path folder = folder_of(finding, target.target, run);
  Json json = json_document("opdiff-finding", kFindingVersion, card_json(finding, target, run));
  write_file(folder / "report.md", json.at("bug_report").get<std::string>());
  if (const ShortScript script = short_script(finding, target, run); script.text.empty()) {
    std::filesystem::remove(folder / kShortScriptName);
  } else {
    write_file(folder / kShortScriptName, script.text);
  }
  for (const char* key : {"path", "remark", "bug_report"}) json.erase(key);
  json.update({{"options", target.target.adaptor_options()},
               {"model", model_file_name(finding.trial.graph().format)},
               {"timeout", target.timeout.count()},
               {"calls", finding.trial.built.test.calls.size()},
               {"inputs", ports_json(fed_inputs(finding.trial.built.test))},
               {"outputs", ports_json(finding.trial.graph().outputs)}});
  write_file(folder / "finding.json", json_text(json));
}

std::string line_of_finding(const Path& folder) {
  if (!std::filesystem::exists(folder / "finding.json")) return "";
  const Json finding = Json::parse(read_file(folder / "finding.json"), nullptr, false);
  OPDIFF_REQUIRE(finding.contains("case") && finding["case"].is_string(), "{} is damaged",
                 (folder / "finding.json").string());
  try {
    return to_line(parse_line(finding["case"].get<std::string>()));
  } catch (const Error&) {
    return "";  // it names a user's model
  }
}

}  // namespace opdiff
