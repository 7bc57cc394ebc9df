#include "harness/report/target_views.h"

#include "harness/report/evidence.h"
#include "harness/report/finding_text.h"
#include "harness/report/json.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

std::string option_text(const std::string& key, const BackendOption& option) {
  const std::string setting =
      fmt::format("{}={}", key, option.values.empty() ? "..." : join(option.values, "|"));
  return fmt::format("    {:<30} {}{}\n", setting, option.help,
                     option.required ? " (required)" : "");
}

// Returns the backend's JSON, and adds its lines to `text`.
Json list_backend(const TargetList::Entry& entry, std::string& text) {
  const Backend& backend = *entry.backend;
  text += fmt::format("{:<15} {}", backend.name, backend.summary);
  if (!backend.package.empty())
    text += fmt::format(" ({} {}, {})", backend.package,
                        entry.is_users_own ? "of your own" : backend.version,
                        entry.is_installed ? "installed" : "installs on first use");
  text +=
      fmt::format("\n    {}\n", backend.stand_in.empty()
                                    ? "Run against the real thing."
                                    : "NOT run against the real thing: " + backend.stand_in + ".");
  Json options = Json::object();
  for (const auto& [key, option] : backend.options) {
    options[key] = {
        {"help", option.help}, {"values", option.values}, {"required", option.required}};
    if (!option.common) text += option_text(key, option);
  }
  return {{"name", backend.name},
          {"summary", backend.summary},
          {"package", backend.package},
          {"version", backend.version},
          {"installed", entry.is_installed},
          {"options", options},
          {"run_against_real", backend.stand_in.empty()},
          {"stand_in", backend.stand_in}};
}

struct Checkup {
  Health health;
  std::string state;
  std::string message{};
};

Checkup checkup_of(const Trial& trial, const Backend& backend) {
  using enum Health;
  const bool is_recipe = backend.kind == Backend::Kind::kRecipe;
  const std::string outcome(name_of(trial.outcome));
  if (const std::optional<Failure>& failure = trial.execution.failure) {
    const bool is_clean = trial.outcome == Outcome::kRefused || trial.outcome == Outcome::kFallback;
    return {is_clean ? kLacksIt : kFaulty, outcome,
            (is_recipe ? "at " + failure->stage + ": " : "") + failure->message};
  }
  if (!trial.execution.limitation.empty()) return {kLacksIt, outcome, trial.execution.limitation};
  if (trial.outcome == Outcome::kAccepted) return {kWorks, "accepted"};
  if (trial.outcome == Outcome::kPass) return {kWorks, "runs"};
  if (trial.execution.outputs[0].empty()) return {kFaulty, "gives no outputs"};
  if (!trial.failed()) return {kLacksIt, outcome, "the bounds are too wide to judge its values"};
  std::string message = describe_deviation(trial);
  if (is_recipe) message += "; check the recipe's layouts";
  if (!backend.precision_cure.empty())
    message += "; if that is its default precision, add " + backend.precision_cure;
  return {kFaulty, "wrong values", message};
}

std::string doctor_conclusion(const DoctorReport& report) {
  const Strings working = report.families_with(Health::kWorks);
  const Strings faulty = report.families_with(Health::kFaulty);
  if (working.size() == report.probes.size()) return "It is ready for `opdiff test`.\n";
  std::string text = working.empty() ? "It starts, but none of these cases works."
                                     : fmt::format("It starts, but only {} of {} cases work.",
                                                   working.size(), report.probes.size());
  if (!faulty.empty())
    text +=
        fmt::format(" It fails on {}; `opdiff test` can look for the cause.", join(faulty, ", "));
  if (report.passed()) text += fmt::format(" `opdiff test` can test {}.", join(working, ", "));
  return text + "\n";
}

}  // namespace

View view_of(const TargetList& list) {
  Json listed{{"targets", Json::array()}, {"named", Json::object()}};
  std::string text;
  for (const TargetList::Entry& entry : list.backends)
    listed["targets"].push_back(list_backend(entry, text));
  text += "\nrecipe:file=FILE and rules:file=FILE take a TOML file of your own.\n";
  for (const auto& [name, named] : list.named) {
    if (listed["named"].empty()) text += "\nFrom opdiff.toml:\n";
    listed["named"][name] = {{"target", named.target}, {"remote", named.place.is_remote()}};
    text += printable_line(fmt::format("{:<15} {}{}", name, named.target,
                                       named.place.is_remote() ? ", on a board" : ""));
  }
  text += "\nA target is NAME[@VERSION][:key=value,...]. Every target also takes:\n";
  for (const auto& [key, option] : list.backends.front().backend->options) {
    if (option.common) text += option_text(key, option);
  }
  return {text, json_text(listed)};
}

View view_of(const Installation& installation) {
  const auto& [target, python, program] = installation;
  return {fmt::format("{} is installed, and runs in {}\n", target, program),
          json_text({{"target", target}, {"python", python}, {"program", program}})};
}

Strings DoctorReport::families_with(Health health) const {
  Strings families;
  for (const Trial& probe : probes) {
    if (checkup_of(probe, *target.backend).health == health) families.push_back(probe.family());
  }
  return families;
}

bool DoctorReport::passed() const {
  return families_with(Health::kFaulty).empty() &&
         2 * families_with(Health::kWorks).size() > probes.size();
}

View view_of(const DoctorReport& report) {
  const TargetName& target = report.target;
  std::string text =
      printable_line(fmt::format("{} {} starts{}", target.text, report.version,
                                 report.program.empty() ? "" : " in " + report.program));
  text += basis_note(target);
  Json probes = Json::array();
  for (const Trial& probe : report.probes) {
    const auto [health, state, message] = checkup_of(probe, *target.backend);
    text += printable_line(fmt::format("  {:<10} {}{}{}", probe.family(), state,
                                       message.empty() ? "" : ": ", message));
    probes.push_back({{"case", probe.title}, {"state", state}, {"message", message}});
  }
  const bool is_python = target.backend->kind == Backend::Kind::kPython;
  return {text + doctor_conclusion(report),
          json_text({{"target", target.text},
                     {"backend_version", report.version},
                     {is_python ? "python" : "program", report.program},
                     {"ready", report.passed()},
                     {"probes", probes}})};
}

}  // namespace opdiff
