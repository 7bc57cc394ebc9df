#include "harness/report/verdict_views.h"

#include "harness/report/terminal.h"

namespace opdiff {

std::string verdict_text(const ModelVerdict& verdict) {
  using enum ModelVerdict::Kind;
  if (verdict.kind() == kFailed)
    return fmt::format("Failed: {}.", counted(verdict.faults, "finding"));
  if (verdict.kind() == kPassed) return "Passed.";
  std::string text =
      fmt::format("Incomplete: {} of {} nodes verified", verdict.verified, verdict.nodes);
  if (verdict.compared > 0)
    text += fmt::format(", and {} only compared with the host", verdict.compared);
  text += ".";
  if (verdict.differs_from_host) text += " An output differs from the host's.";
  if (verdict.tolerated > 0)
    text += fmt::format(" --fail-on leaves out {}.", counted(verdict.tolerated, "finding"));
  if (verdict.only_accepts && !verdict.has_findings) text += " Accepted. No value was computed.";
  return text;
}

Json verdict_fields(const ModelVerdict& verdict) {
  constexpr std::array<std::string_view, 3> kKindNames{"passed", "incomplete", "failed"};
  return {
      {"verdict", kKindNames.at(static_cast<size_t>(verdict.kind()))},
      {"coverage",
       {{"nodes", verdict.nodes}, {"verified", verdict.verified}, {"compared", verdict.compared}}}};
}

}  // namespace opdiff
