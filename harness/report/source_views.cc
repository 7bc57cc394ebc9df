#include "harness/report/source_views.h"

namespace opdiff {
namespace {

constexpr size_t kMostSourceOutputsListed = 8;

struct Blame {
  std::string_view name;
  std::string_view sentence;
};

bool is_exported_wrongly(const SourceOutput& output) {
  return output.result == SourceOutput::Result::kDiffers;
}

Blame blame_of(const CheckReport& report) {
  const std::vector<SourceOutput>& outputs = report.source_outputs;
  const bool all_agree = std::ranges::all_of(outputs, &SourceOutput::agrees);
  const bool has_fault = report.verdict.faults + report.verdict.tolerated > 0;
  if (std::ranges::any_of(outputs, is_exported_wrongly)) {
    return has_fault ? Blame{"both", "Both the exporter and the backend are at fault."}
                     : Blame{"exporter",
                             "The exporter is at fault: the file does not compute what the "
                             "framework does. No fault was found in the backend."};
  }
  if (has_fault) {
    return {"backend", all_agree ? "The backend is at fault, and not the exporter."
                                 : "The backend is at fault. The exporter could not be judged."};
  }
  if (!all_agree) return {"unknown", "The exporter could not be judged."};
  const bool target_agrees = std::ranges::all_of(
      outputs, [](const SourceOutput& output) { return output.target_agrees.value_or(false); });
  return target_agrees || report.verdict.kind() == ModelVerdict::Kind::kPassed
             ? Blame{"none", "Neither the exporter nor the backend is at fault."}
             : Blame{"unknown", "The exporter is not at fault. The backend could not be judged."};
}

std::string comparison_text(const SourceOutput& output) {
  using enum SourceOutput::Result;
  const std::string differs = "differs from the framework's " + output.difference;
  switch (output.result) {
    case kAgrees:
      return "agrees with the framework's, as the reference computes it";
    case kAgreesWithHost:
      return "agrees with the framework's, as the host computes it. The reference cannot";
    case kReducedPrecision:
      return differs +
             ". The file has a reduced precision, which may be the cause. --rtol and --atol set "
             "a limit";
    case kSensitive:
      return differs + ". Rounding errors alone can move it as far";
    case kDisputed:
      return differs + ". The cause may be an unclear part of the specification";
    case kDiffersFromHost:
      return differs + ", as the host computes it. The reference cannot, and either may be wrong";
    case kNotComputed:
      return "could be computed neither by the reference nor by the host";
    default:
      return differs + ", as the reference computes it";
  }
}

std::string source_output_text(const SourceOutput& output) {
  std::string text =
      fmt::format("The file's output '{}' {}.", output.name, comparison_text(output));
  if (output.target_agrees && *output.target_agrees != output.agrees())
    text += fmt::format(" The target's {} the framework's.",
                        *output.target_agrees ? "agrees with" : "differs from");
  return text;
}

}  // namespace

std::string source_text(const CheckReport& report) {
  if (report.source_outputs.empty()) return "";
  std::vector<SourceOutput> outputs = report.source_outputs;
  std::ranges::stable_sort(outputs, std::greater(), &SourceOutput::result);
  std::string text;
  for (size_t k = 0; k < std::min(outputs.size(), kMostSourceOutputsListed); ++k)
    text += printable_line(source_output_text(outputs[k]));
  if (outputs.size() > kMostSourceOutputsListed)
    text += fmt::format("These are the worst of {} outputs.\n", outputs.size());
  return fmt::format("{}{}\n", text, blame_of(report).sentence);
}

Json source_fields(const CheckReport& report) {
  if (report.source_outputs.empty()) return Json::object();
  Json list = Json::array();
  for (const SourceOutput& output : report.source_outputs) {
    list.push_back({{"output", output.name},
                    {"file", output.agrees()               ? "agrees"
                             : is_exported_wrongly(output) ? "differs"
                                                           : "unclear"},
                    {"target_agrees", output.target_agrees ? Json(*output.target_agrees) : Json()},
                    {"text", source_output_text(output)}});
  }
  return {{"blame", blame_of(report).name}, {"expected", list}};
}

}  // namespace opdiff
