#include <iostream>

#include "fuzz/generate/generate.h"
#include "harness/api/given_cases.h"
#include "harness/api/judge_targets.h"
#include "harness/report/cause_line.h"
#include "harness/report/evidence.h"
#include "harness/report/finding_text.h"
#include "library/bridge/bridge.h"
#include "library/testing/kernel_target.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// An operator of a core family is met in graphs too. Any other is drawn alone if it has cases, and
// otherwise wherever the core families' graphs hold it.
Strings families_for(const std::string& type) {
  const std::string family = family_of_operator(type);
  if (contains(core_families(), family)) return {family};
  const auto kinds = all_stage_kinds();
  if (std::ranges::count(kinds, type, &StageKind::op_type) == 0) return {};
  return {std::string(without_prefix(type))};
}

Scope scope_for(const std::string& type, const KernelTarget& target, const KernelOptions& options) {
  Scope scope{format_of(type), {}, chosen_profile(options.profile)};
  for (const DataType each : options.types)
    scope.types.push_back(type_numbered(static_cast<int>(each)));
  scope.accepts = [&](const Spec& spec) {
    return (spec.format() == Format::kTflite || spec.opset() >= options.oldest_opset) &&
           target.takes(build(spec).test.graph);
  };
  return scope;
}

AccuracyPolicy policy_for(const KernelOptions& options) {
  AccuracyPolicy policy;
  policy.precision.profile = chosen_profile(options.profile);
  if (!options.precision) return policy;
  const ElementType type = type_numbered(static_cast<int>(*options.precision));
  OPDIFF_REQUIRE(info(type).is_wide_float(), "the precision must be a float type, but is {}",
                 name_of(type));
  policy.precision.storage = policy.precision.activation = type;
  return policy;
}

KernelReport report_on(const Results& results) {
  KernelReport report;
  const Counts counts = results.counts();
  const std::set<Outcome> failing = failing_outcomes({}, kFailingOfAnyCase);
  report.passed = reasons_to_fail(api::totals_of(results, failing), failing).empty();
  Strings parts;
  for (const auto& [outcome, count] : counts) {
    report.counts.emplace(name_of(outcome), count);
    parts.push_back(fmt::format("{} {}", count, name_of(outcome)));
  }
  report.text = fmt::format("Cases: {}{}\n", join(parts, ", "),
                            counts.judged() == 0 ? "; none was judged" : "");
  for (const Finding& finding : results.findings) {
    report.findings.push_back({std::string(name_of(finding.outcome)), cause_line(finding),
                               finding.trial.title, evidence_of(finding.trial)});
    report.text += fmt::format("{}: {}\n", name_of(finding.outcome), cause_line(finding));
    if (finding.outcome <= Outcome::kImprecise)
      report.text +=
          fmt::format("  case: {}\n  {}\n", finding.trial.title, evidence_of(finding.trial));
  }
  return report;
}

KernelReport run_plan(Plan plan, const KernelTarget& target, const KernelOptions& options) {
  plan.policy = policy_for(options);
  return report_on(api::judge_alone(plan, std::make_unique<KernelTarget>(target)));
}

}  // namespace

KernelReport test_kernel(const std::string& type, const Kernel& kernel,
                         const KernelOptions& options) {
  return at_the_boundary([&] {
    const KernelTarget target(type, kernel, options);
    std::vector<Trial> given;
    for (const std::string& line : options.lines) {
      given.push_back(api::trial_of_line(line));
      OPDIFF_REQUIRE(target.takes(given.back().graph()),
                     "case '{}' has no {} in the options' types and opsets", line, type);
    }
    if (!given.empty()) return run_plan(api::plan_of(std::move(given)), target, options);
    OPDIFF_REQUIRE(options.cases > 0, "cases must be at least 1, but is {}", options.cases);
    const Scope scope = scope_for(type, target, options);
    const Strings families = families_for(type);
    return run_plan(
        {[&](int64_t i) { return Trial::of(campaign_case(options.seed, i, families, scope)); },
         options.cases},
        target, options);
  });
}

int fuzz_kernel(const std::string& type, const Kernel& kernel, const uint8_t* data, size_t size,
                const KernelOptions& options) {
  return at_the_boundary([&] {
    KernelTarget target(type, kernel, options);
    const std::optional<Spec> spec =
        case_from_bytes({data, size}, families_for(type), scope_for(type, target, options));
    if (!spec) return 0;
    Trial trial = Trial::of(*spec);
    run_and_judge(
        trial, [&](const Case& test) { return target.execute(test, {}); }, policy_for(options));
    if (trial.outcome != Outcome::kMismatch) return 0;
    const KernelReport report = run_plan(api::plan_of({trial}), target, options);
    // Only a disputed reading excuses the mismatch. One that does not repeat is still a fault.
    if (report.counts.contains("disputed")) return 0;
    std::cerr << "opdiff: the kernel is wrong on the case '" << trial.title << "'\n" << report;
    std::abort();
  });
}

}  // namespace opdiff
