#include "fuzz/spec/line.h"
#include "fuzz/translate/translate.h"
#include "harness/cli/commands.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "targets/environment.h"
#include "targets/interrupt.h"
#include "targets/worker/python_worker.h"

namespace opdiff {
namespace {

constexpr Seconds kDoctorPatience{60};
// The plainest case of each operator.
constexpr std::array<std::string_view, 6> kProbes{
    "lstm t=2 input=2 hidden=2",    "gru t=2 input=2 hidden=2",
    "rnn t=2 input=2 hidden=2",     "slice shape=3,4 starts=1,0 ends=3,2",
    "transpose shape=2,3 perm=1,0", "resize shape=1,1,2,2 scales=1,1,2,2"};

std::string option_text(const std::string& key, const BackendOption& option) {
  const std::string setting =
      fmt::format("{}={}", key, option.values.empty() ? "..." : join(option.values, "|"));
  return fmt::format("    {:<30} {}{}\n", setting, option.help,
                     option.required ? " (required)" : "");
}

}  // namespace

int list_targets_command(bool json) {
  Json listed = Json::array();
  std::string text;
  for (const Backend& backend : all_backends()) {
    const bool beside = located({backend.name, &backend}).options.contains("python");
    const bool installed = beside || is_installed({backend.name, &backend});
    Json options = Json::object();
    text += fmt::format("{:<15} {} ({} {}, {})\n", backend.name, backend.summary, backend.package,
                        beside ? "of your own" : backend.version,
                        installed ? "installed" : "installs on first use");
    for (const auto& [key, option] : backend.options) {
      options[key] = {
          {"help", option.help}, {"values", option.values}, {"required", option.required}};
      if (!option.common) text += option_text(key, option);
    }
    listed.push_back({{"name", backend.name},
                      {"summary", backend.summary},
                      {"package", backend.package},
                      {"version", backend.version},
                      {"installed", installed},
                      {"options", options}});
  }
  text += "\nA target is NAME[@VERSION][:key=value,...]. Every target also takes:\n";
  for (const auto& [key, option] : all_backends().front().options) {
    if (option.common) text += option_text(key, option);
  }
  fmt::print("{}", json ? json_text({{"targets", listed}}) : text);
  return 0;
}

int install_command(const std::string& name, bool json) {
  const TargetName target = TargetName::parse(name);
  OPDIFF_REQUIRE(!target.options.contains("python"),
                 "python= uses what you installed there, so there is nothing to install");
  catch_interrupts();
  const std::string python = prepare_python(target);
  fmt::print("{}", json ? json_text({{"target", name}, {"python", python}})
                        : fmt::format("{} is installed, and runs in {}\n", name, python));
  return 0;
}

int doctor_command(const std::string& name, bool json) {
  const TargetName target = located(TargetName::parse(name));
  catch_interrupts();
  const std::string python = prepare_python(target);
  const std::unique_ptr<Target> worker = make_python_worker(target, python);
  const std::string version = worker->version();
  std::string text = printable(fmt::format("{} {} starts in {}", name, version, python)) + "\n";
  Json probes = Json::array();
  bool computes = false;
  for (const std::string_view line : kProbes) {
    const std::optional<Spec> spec = in_format(parse_line(line), target.format());
    if (!spec) continue;
    Trial trial = Trial::of(*spec);
    conduct(trial, [&](const Case& test) { return worker->execute(test, kDoctorPatience); },
            {target.declared_precision()});
    const std::optional<Failure>& failure = trial.execution.failure;
    // Whether the values are right is for `opdiff test` to say, after a diagnosis.
    const bool runs = !failure && !trial.execution.outputs[0].empty();
    const std::string_view state = failure ? name_of(trial.outcome)
                                   : runs  ? "runs"
                                           : "gives no outputs";
    computes = computes || runs;
    text += printable(fmt::format("  {:<10} {}{}", trial.family(), state,
                                  failure ? ": " + failure->message : "")) +
            "\n";
    probes.push_back(
        {{"case", trial.title}, {"state", state}, {"message", failure ? failure->message : ""}});
  }
  text +=
      computes ? "It is ready for `opdiff test`.\n" : "It starts, but runs none of these cases.\n";
  fmt::print("{}", json ? json_text({{"target", name},
                                     {"backend_version", version},
                                     {"python", python},
                                     {"ready", computes},
                                     {"probes", probes}})
                        : text);
  return computes ? 0 : kExitFaults;
}

}  // namespace opdiff
