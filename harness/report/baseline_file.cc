#include "harness/report/baseline_file.h"

#include <cfloat>
#include <sstream>

#include "fuzz/case/line.h"
#include "harness/report/json.h"
#include "targets/formats/toml_table.h"

namespace opdiff {
namespace {

constexpr int64_t kBaselineVersion = 1;
constexpr size_t kLettersInALine = 100;

std::string toml_string(const std::string& text) {
  std::ostringstream stream;
  stream << toml::toml_formatter(toml::value(text), toml::format_flags::none);
  return stream.str();
}

std::string toml_list(std::string_view key, const Strings& texts) {
  std::string list = fmt::format("{} = [\n", key);
  for (const std::string& text : texts) list += "  " + toml_string(text) + ",\n";
  return list + "]\n";
}

std::vector<Spec> cases_in(const TomlTable& entry) {
  std::vector<Spec> cases;
  for (const std::string& line : entry.texts("cases"))
    cases.push_back(within(fmt::format("case '{}'", line), [&] { return parse_line(line); }));
  return cases;
}

// "CHECKSUM TOLERANCE LINE"
ValueSample parse_sample(const std::string& text) {
  const Strings words = split(text, ' ');
  OPDIFF_REQUIRE(words.size() > 2, "the sample '{}' must be two numbers and a case line", text);
  ValueSample sample;
  within(fmt::format("sample '{}'", text), [&] {
    sample.checksum = parse_float(words[0]);
    sample.tolerance = parse_float(words[1]);
    sample.line = to_line(parse_line(join(Strings(words.begin() + 2, words.end()), " ")));
  });
  return sample;
}

KnownFinding known_in(const TomlTable& entry) {
  entry.allow_only({"target", "id", "outcome", "op", "cause", "cases", "samples", "note"});
  KnownFinding known{};
  known.target = entry.required_text("target");
  known.id = entry.required_text("id");
  known.outcome = outcome_named(entry.required_text("outcome"));
  known.op = entry.text("op");
  known.cause = entry.text("cause");
  known.cases = cases_in(entry);
  for (const std::string& text : entry.texts("samples"))
    known.samples.push_back(parse_sample(text));
  return known;
}

WorkedCases worked_in(const TomlTable& entry) {
  entry.allow_only({"target", "campaign", "cases", "outcomes", "note"});
  WorkedCases worked;
  worked.target = entry.required_text("target");
  worked.campaign = entry.text("campaign");
  worked.cases = cases_in(entry);
  worked.outcomes = join(entry.texts("outcomes"), "");
  for (const char letter : worked.outcomes) {
    if (letter != kUnknownOutcome && !outcome_of_letter(letter))
      entry.reject("outcomes", fmt::format("has '{}', which stands for no outcome", letter));
  }
  return worked;
}

std::string known_text(const Json& finding, const std::string& target, const Strings& samples) {
  std::string text = "\n[[known]]\ntarget = " + toml_string(target) + "\n";
  for (const char* key : {"id", "outcome", "op", "cause"})
    text += fmt::format("{} = {}\n", key, toml_string(finding.at(key)));
  Strings lines;
  for (const Json& trigger : finding.at("triggers")) lines.push_back(trigger.at("case"));
  return text + toml_list("cases", lines) + (samples.empty() ? "" : toml_list("samples", samples));
}

Strings samples_in(const Json& finding) {
  Strings samples;
  for (const Json& row : finding.value("samples", Json::array())) {
    // A sample that float32 cannot hold would not be read back.
    if (std::abs(row.at(1).get<double>()) + row.at(2).get<double>() < FLT_MAX)
      samples.push_back(fmt::format("{:.7g} {:.2g} {}", row.at(1).get<float>(),
                                    row.at(2).get<float>(), row.at(0).get<std::string>()));
  }
  return samples;
}

std::string worked_text(const WorkedCases& worked) {
  Strings lines;
  for (const Spec& spec : worked.cases) lines.push_back(to_line(spec));
  Strings rows;
  for (size_t first = 0; first < worked.outcomes.size(); first += kLettersInALine)
    rows.push_back(worked.outcomes.substr(first, kLettersInALine));
  return fmt::format(
      "\n[[worked]]\ntarget = {}\n{}{}{}", toml_string(worked.target),
      worked.campaign.empty() ? "" : "campaign = " + toml_string(worked.campaign) + "\n",
      toml_list("cases", lines), rows.empty() ? "" : toml_list("outcomes", rows));
}

}  // namespace

Baseline read_baseline(const Path& path) {
  const std::string text = read_file(path);
  return within(path.string(), [&] {
    const TomlTable file = TomlTable::parse(text);
    file.require_version("baseline", kBaselineVersion);
    file.allow_only({"baseline", "known", "worked"});
    Baseline baseline;
    for (const TomlTable& entry : file.tables("known")) {
      KnownFinding known = known_in(entry);
      // A later entry for the same finding has its newer samples.
      for (KnownFinding& old : baseline.known) {
        if (old.target == known.target && old.id == known.id) old.samples.clear();
      }
      baseline.known.push_back(std::move(known));
    }
    for (const TomlTable& entry : file.tables("worked"))
      baseline.worked.push_back(worked_in(entry));
    return baseline;
  });
}

void extend_baseline(const Path& path, const Json& report, const std::vector<WorkedCases>& worked) {
  const FolderLock lock(std::filesystem::absolute(path).parent_path(), true);
  const bool exists = std::filesystem::exists(path);
  std::string text = exists ? read_file(path) : fmt::format("baseline = {}\n", kBaselineVersion);
  const Baseline old = exists ? read_baseline(path) : Baseline{};
  for (const Json& finding : report.at("findings")) {
    const std::string target =
        report.at("targets").at(finding.at("column").get<size_t>()).at("name");
    const Strings samples = samples_in(finding);
    bool is_listed = exists && finding.value("known", false);
    bool has_other_values = false;
    for (const KnownFinding& known : old.known) {
      if (known.target != target || known.id != finding.at("id").get<std::string>()) continue;
      // With more cases than its entry, the finding has spread to another operator or symptom.
      is_listed = is_listed || known.cases.size() >= finding.at("triggers").size();
      for (const std::string& sample : samples) {
        const ValueSample now = parse_sample(sample);
        has_other_values |= std::ranges::any_of(known.samples, [&](const ValueSample& before) {
          return before.line == now.line && !before.agrees_with(now);
        });
      }
    }
    if (!is_listed || has_other_values) text += known_text(finding, target, samples);
  }
  for (const WorkedCases& each : worked) {
    if (std::ranges::none_of(old.about(each.target).worked, [&](const WorkedCases& before) {
          return worked_text(before) == worked_text(each);
        }))
      text += worked_text(each);
  }
  write_file(path, text);
}

}  // namespace opdiff
