#include "harness/report/baseline_file.h"

#include <sstream>

#include "fuzz/case/line.h"
#include "harness/report/json.h"
#include "targets/formats/toml_table.h"

namespace opdiff {
namespace {

constexpr int64_t kBaselineVersion = 1;

std::string toml_string(const Json& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text.get<std::string>()), toml::format_flags::none);
  return stream.str();
}

}  // namespace

std::vector<KnownFinding> read_baseline(const Path& path) {
  const std::string text = read_file(path);
  return within(path.string(), [&] {
    const TomlTable file = TomlTable::parse(text);
    file.require_version("baseline", kBaselineVersion);
    file.allow_only({"baseline", "known"});
    std::vector<KnownFinding> baseline;
    for (const TomlTable& entry : file.tables("known")) {
      entry.allow_only({"target", "id", "outcome", "op", "cause", "cases", "note"});
      KnownFinding& known =
          baseline.emplace_back(KnownFinding{entry.required_text("target"),
                                             entry.required_text("id"),
                                             outcome_named(entry.required_text("outcome")),
                                             entry.text("op"),
                                             entry.text("cause"),
                                             {}});
      for (const std::string& line : entry.texts("cases"))
        known.cases.push_back(
            within(fmt::format("case '{}'", line), [&] { return parse_line(line); }));
    }
    return baseline;
  });
}

void extend_baseline(const Path& path, const Json& report) {
  const FolderLock lock(std::filesystem::absolute(path).parent_path(), true);
  const bool exists = std::filesystem::exists(path);
  std::string text = exists ? read_file(path) : fmt::format("baseline = {}\n", kBaselineVersion);
  std::set<std::pair<std::string, std::string>> listed;
  for (const KnownFinding& known : exists ? read_baseline(path) : std::vector<KnownFinding>{})
    listed.emplace(known.target, known.id);
  for (const Json& finding : report.at("findings")) {
    const Json& target = report.at("targets").at(finding.at("column").get<size_t>()).at("name");
    if (listed.contains({target, finding.at("id")}) || (exists && finding.value("known", false)))
      continue;
    text += "\n[[known]]\ntarget = " + toml_string(target) + "\n";
    for (const char* key : {"id", "outcome", "op", "cause"})
      text += fmt::format("{} = {}\n", key, toml_string(finding.at(key)));
    text += "cases = [\n";
    for (const Json& trigger : finding.at("triggers"))
      text += "  " + toml_string(trigger.at("case")) + ",\n";
    text += "]\n";
  }
  write_file(path, text);
}

}  // namespace opdiff
