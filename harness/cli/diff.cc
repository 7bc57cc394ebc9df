#include "harness/cli/commands.h"
#include "harness/cli/judging.h"
#include "harness/report/matrix/difference.h"
#include "harness/report/matrix/matrix.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kDiffVersion = 1;

std::string changes_text(const Json& findings, std::string_view heading, std::string_view other) {
  std::string text;
  for (const Json& finding : findings) {
    Strings there;
    for (const auto& count : finding.at("in_other_run").items())
      there.push_back(count.value().dump() + " " + count.key());
    text += printable(fmt::format("  {:<9} {}: {}", finding.value("outcome", ""),
                                  finding.value("op", ""), finding.value("cause", "")));
    text += fmt::format(
        "\n{0:12}{1}\n{0:12}{2}\n", "", printable(finding.at("case")),
        there.empty() ? fmt::format("Not confirmed: the {} run lacks its cases.", other)
                      : fmt::format("Its cases in the {} run: {}.", other, join(there, ", ")));
  }
  return text.empty() ? "" : fmt::format("{}\n{}", heading, text);
}

}  // namespace

int diff_command(const DiffOptions& options) {
  using enum Outcome;
  const std::set<Outcome> failing = options.fail_on.empty()
                                        ? std::set{kMismatch, kImprecise, kCrash, kTimeout}
                                        : parse_outcomes(options.fail_on);
  const std::vector<Column> olds = read_columns({options.old}, true);
  const std::vector<Column> news = read_columns({options.fresh}, true);
  Json pairs = Json::array();
  std::string text;
  int64_t faults = 0;
  for (const Column& fresh : news) {
    const size_t before = pairs.size();
    for (const Column& old : olds) {
      if (old.about.at("name") != fresh.about.at("name") && olds.size() + news.size() > 2) continue;
      const Json& pair = pairs.emplace_back(difference_json(old, fresh));
      for (const Json& finding : pair.at("broken"))
        faults += failing.contains(outcome_named(finding.value("outcome", ""))) ? 1 : 0;
      text += printable(fmt::format("== {} -> {}", pair.value("old", ""), pair.value("new", ""))) +
              "\n";
      text += note_on_generators({&old, &fresh});
      text += changes_text(pair.at("broken"), "Broken", "old") +
              changes_text(pair.at("fixed"), "Fixed", "new");
      text += fmt::format("{} broken, {} fixed, {} unchanged.\n\n", pair.at("broken").size(),
                          pair.at("fixed").size(), pair.value("unchanged", 0));
    }
    if (pairs.size() == before)
      text += printable(title_of_column(fresh.about)) + " is only in the new run.\n\n";
  }
  OPDIFF_REQUIRE(!pairs.empty(), "{} and {} have no target in common", options.old, options.fresh);
  fmt::print(
      "{}",
      options.json
          ? json_text({{"format", "opdiff-diff"}, {"version", kDiffVersion}, {"targets", pairs}})
          : text);
  fmt::print(
      options.json ? stderr : stdout, "{}\n",
      faults > 0 ? fmt::format("Failed: {}.", counted(faults, "new fault")) : "No new fault.");
  return faults > 0 ? kExitFaults : 0;
}

}  // namespace opdiff
