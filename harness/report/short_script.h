#pragma once

#include "harness/report/run_report.h"

namespace opdiff {

constexpr std::string_view kShortScriptName = "minimal.py";

// A script to paste into an issue. It holds the model and the values, uses the backend's own API,
// and checks one output that was wrong.
struct ShortScript {
  std::string text{};        // empty if there is none
  std::string why_absent{};  // such as "the case is too large"
  bool needs_onnx = false;
  bool spells_out_model = false;  // it has the nodes, and not just the file's bytes
};

ShortScript short_script(const Finding& finding, const TargetReport& target, const RunReport& run);

}  // namespace opdiff
