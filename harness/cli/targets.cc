#include "harness/cli/commands.h"
#include "harness/report/json.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/text.h"
#include "targets/platform/interrupt.h"
#include "targets/setup/configuration.h"
#include "targets/setup/environment.h"

namespace opdiff {
namespace {

std::string option_text(const std::string& key, const BackendOption& option) {
  const std::string setting =
      fmt::format("{}={}", key, option.values.empty() ? "..." : join(option.values, "|"));
  return fmt::format("    {:<30} {}{}\n", setting, option.help,
                     option.required ? " (required)" : "");
}

// Adds its lines to `text`.
Json list_backend(const Backend& backend, std::string& text) {
  const TargetName target{backend.name, &backend};
  const bool beside = located(target).options.contains("python");
  const bool installed = beside || (!backend.package.empty() && is_installed(target));
  text += fmt::format("{:<15} {}", backend.name, backend.summary);
  if (!backend.package.empty())
    text += fmt::format(" ({} {}, {})", backend.package, beside ? "of your own" : backend.version,
                        installed ? "installed" : "installs on first use");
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
          {"installed", installed},
          {"options", options},
          {"run_against_real", backend.stand_in.empty()},
          {"stand_in", backend.stand_in}};
}

}  // namespace

int list_targets_command(bool json) {
  Json listed{{"targets", Json::array()}, {"named", Json::object()}};
  std::string text;
  for (const Backend& backend : all_backends())
    listed["targets"].push_back(list_backend(backend, text));
  text += "\nrecipe:file=FILE and rules:file=FILE take a TOML file of your own.\n";
  for (const auto& [name, named] : named_targets()) {
    if (listed["named"].empty()) text += "\nFrom opdiff.toml:\n";
    listed["named"][name] = {{"target", named.target}, {"remote", named.place.is_remote()}};
    text += printable(fmt::format("{:<15} {}{}", name, named.target,
                                  named.place.is_remote() ? ", on a board" : "")) +
            "\n";
  }
  text += "\nA target is NAME[@VERSION][:key=value,...]. Every target also takes:\n";
  for (const auto& [key, option] : all_backends().front().options) {
    if (option.common) text += option_text(key, option);
  }
  fmt::print("{}", json ? json_text(listed) : text);
  return 0;
}

int install_command(const std::string& name, bool json) {
  const TargetName target = TargetName::parse(name);
  for (const char* own : {"python", "program"})
    OPDIFF_REQUIRE(!target.options.contains(own),
                   "{}= uses what you installed there, so there is nothing to install", own);
  OPDIFF_REQUIRE(!target.backend->package.empty(), "opdiff has nothing to install for {}", name);
  catch_interrupts();
  const std::string program = PreparedTarget(target).program();
  fmt::print(
      "{}",
      json ? json_text({{"target", name}, {"python", prepare_python(target)}, {"program", program}})
           : fmt::format("{} is installed, and runs in {}\n", name, program));
  return 0;
}

}  // namespace opdiff
