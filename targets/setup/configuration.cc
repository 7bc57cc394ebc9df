#include "targets/setup/configuration.h"

#include "reference_ops/core/collections.h"
#include "targets/formats/toml_table.h"
#include "targets/platform/files.h"

namespace opdiff {
namespace {

constexpr int64_t kConfigurationVersion = 1;

Place place_in(const TomlTable& entry, const Path& folder) {
  Place place;
  if (entry.has("ssh")) {
    if (entry.has("adb")) entry.reject("adb", "goes with no ssh");
    // ssh keeps the first value of each option, so the user's come first.
    place.connect = {"ssh"};
    append(place.connect, entry.texts("ssh_options"));
    // ControlPath=none avoids a shared connection, through which the board would not see this one
    // end.
    append(place.connect, {"-T", "-oBatchMode=yes", "-oControlPath=none", "-oConnectTimeout=15",
                           "-oServerAliveInterval=5", "--", entry.required_text("ssh"), "exec sh"});
  } else if (entry.has("adb")) {
    place.connect = {"adb", "shell", "-T", "exec sh"};
    if (!is_one_of(entry.text("adb"), {"", "true"}))
      place.connect.insert(place.connect.begin() + 1, {"-s", entry.text("adb")});
    place.scratch = "/data/local/tmp";
  }
  for (const char* key : {"ssh_options", "copy", "scratch"}) {
    if (entry.has(key) && !place.is_remote()) entry.reject(key, "needs ssh or adb");
  }
  if (entry.has("scratch")) place.scratch = entry.text("scratch");
  for (const std::string& file : entry.texts("copy"))
    place.copy.push_back((folder / file).string());
  place.launcher = entry.texts("launcher");
  place.environment = entry.words("environment");
  for (const auto& variable : place.environment) {
    const std::string& name = variable.first;
    if (name.empty() || name[0] == '-' || contains(name, '='))
      entry.reject("environment", fmt::format("has the bad name '{}'", name));
  }
  return place;
}

NamedTarget named_target_in(const TomlTable& entry, const Path& folder) {
  entry.allow_only({"target", "options", "ssh", "ssh_options", "adb", "scratch", "copy", "launcher",
                    "environment", "timeout"});
  NamedTarget named{entry.required_text("target"), entry.words("options"), place_in(entry, folder)};
  if (entry.has("timeout")) named.timeout = parse_duration(entry.text("timeout"));
  return named;
}

}  // namespace

std::map<std::string, NamedTarget, std::less<>> named_targets() {
  const char* chosen = std::getenv("OPDIFF_CONFIG");
  const Path path = chosen ? chosen : "opdiff.toml";
  std::map<std::string, NamedTarget, std::less<>> named;
  if (!chosen && !std::filesystem::exists(path)) return named;
  const std::string text = read_file(path);
  within(path.string(), [&] {
    const TomlTable file = TomlTable::parse(text);
    file.allow_only({"version", "targets"});
    file.require_version("version", kConfigurationVersion);
    const TomlTable targets = file.table("targets");
    for (const std::string& name : targets.keys()) {
      if (name.empty() || name.find_first_of(":@") != std::string::npos)
        targets.reject(name, "is no name for a target: it must not hold : or @");
      named.emplace(name, named_target_in(targets.table(name), path.parent_path()));
    }
  });
  return named;
}

}  // namespace opdiff
