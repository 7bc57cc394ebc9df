#include "harness/report/matrix/matrix.h"

#include "harness/report/json.h"
#include "harness/report/matrix/blame.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"

namespace opdiff {
namespace {

constexpr int kReportVersion = 1;
// In the order of Outcome.
constexpr std::array<std::string_view, kOutcomeNames.size()> kCellStates{
    "correct",  "silently wrong", "crashes", "hangs",    "imprecise",
    "disputed", "falls back",     "refused", "untested", "accepted"};

Outcome outcome_in(const Json& card) {
  return outcome_named(card.at("outcome").get<std::string>());
}

// One column's cells.
class Cells {
 public:
  // Adds the column's findings to `findings`, the worst first.
  Cells(const Column& column, size_t number, Json& findings) : column_(column) {
    // The cards of stores are in the order of their harm, but those of other files follow them.
    std::multimap<Outcome, size_t> ordered;
    for (const Json& card : column.cards)
      ordered.emplace(std::max(outcome_in(card), Outcome::kImprecise), ordered.size());
    for (const auto& entry : ordered) {
      for (const Feature& row : blamed_rows(column, entry.second))
        blamed_[row].push_back({entry.second, findings.size()});
      findings.emplace_back(column.cards[entry.second])["column"] = number;
    }
    const std::string format = column.about.at("format");
    for (const Format each : {Format::kOnnx, Format::kTflite})
      (format.empty() || format == name_of(each) ? own_ : foreign_).merge(all_features({}, each));
  }

  void add_rows(Features& rows) const {
    const auto& families = column_.results.by_family;
    for (const auto& entry : blamed_) rows.insert(entry.first);
    for (const auto& entry : families) rows.insert({entry.first, std::string(kPlainRow)});
    const Features& passed = column_.results.coverage.passed;
    for (const Features* features : {&own_, &passed}) {
      for (const Feature& feature : *features) {
        if (families.contains(feature.family)) rows.insert(feature);
      }
    }
  }

  // Null where the target's format has no such feature.
  [[nodiscard]] Json cell(const Feature& row) const {
    const int64_t passes = passes_of(row);
    const bool is_right =
        is_feature(row) ? column_.results.coverage.passed.contains(row) : passes > 0;
    if (!blamed_.contains(row)) {
      if (!is_right && is_foreign(row)) return {};
      const bool only_accepts = column_.results.counts().of(Outcome::kAccepted) > 0;
      return {{"state", !is_right      ? "untested"
                        : only_accepts ? "accepted"
                                       : "correct"},
              {"count", is_right ? passes : 0}};
    }
    const std::vector<Blame>& blames = blamed_.at(row);
    Outcome worst = Outcome::kRefused;
    for (const Blame& blame : blames)
      worst = std::min(worst, outcome_in(column_.cards[blame.card]));
    Json json{{"state", kCellStates.at(static_cast<size_t>(worst))}};
    int64_t count = 0;
    for (const Blame& blame : blames) {
      json["findings"].push_back(blame.finding);
      if (outcome_in(column_.cards[blame.card]) == worst) count += sightings_of(blame.card, row);
    }
    json.update({{"count", count}, {"passes", is_feature(row) && is_right ? passes : 0}});
    return json;
  }

 private:
  struct Blame {
    size_t card;     // in the column
    size_t finding;  // in the matrix
  };

  static bool is_feature(const Feature& row) {
    return row.key != kPlainRow && row.key != kOtherRow;
  }

  [[nodiscard]] bool is_foreign(const Feature& row) const {
    if (const std::optional<Format> only = sole_format_of(row))
      return !is_one_of(column_.about.at("format").get<std::string>(), {"", name_of(*only)});
    return foreign_.contains(row) && !own_.contains(row);
  }

  [[nodiscard]] int64_t passes_of(const Feature& row) const {
    const Results& results = column_.results;
    if (is_feature(row))
      return results.coverage.passes.contains(row) ? results.coverage.passes.at(row) : 0;
    if (!results.by_family.contains(row.family)) return 0;
    const Counts counts = results.by_family.at(row.family).all();
    return counts.of(Outcome::kPass) + counts.of(Outcome::kAccepted);
  }

  [[nodiscard]] int64_t sightings_of(size_t card, const Feature& row) const {
    const std::vector<Finding>& findings = column_.results.findings;
    if (card < findings.size() && findings[card].sighting.features.contains(row))
      return findings[card].sighting.features.at(row);
    return std::max<int64_t>(column_.cards[card].value("sightings", 1), 1);
  }

  const Column& column_;
  std::map<Feature, std::vector<Blame>> blamed_;
  Features own_;
  Features foreign_;
};

Json column_json(const Column& column) {
  const Results& results = column.results;
  Json json = column.about;
  json.update({{"cases", results.counts().total()},
               {"seconds", results.elapsed.count()},
               {"counts", counts_json(results.counts())},
               {"undiagnosed", results.undiagnosed.total()},
               {"lost_cases", results.lost_cases},
               {"gone", results.gone},
               {"missing_shards", column.missing_shards},
               {"unfinished_shards", column.unfinished_shards}});
  return json;
}

}  // namespace

Json matrix_json(const std::vector<Column>& columns, const Json& history) {
  Json targets = Json::array();
  Json findings = Json::array();
  std::vector<Cells> cells;
  Features features;
  for (const Column& column : columns) {
    cells.emplace_back(column, targets.size(), findings).add_rows(features);
    targets.push_back(column_json(column));
  }
  // Operators that are only neighbours come last.
  std::vector<Feature> ordered(features.begin(), features.end());
  std::ranges::stable_sort(ordered, {}, [](const Feature& row) {
    return std::ranges::find(core_families(), row.family);
  });
  Json rows = Json::array();
  for (const Feature& row : ordered) {
    const bool is_marked = row.key == kPlainRow || row.key == kOtherRow;
    Json& json = rows.emplace_back(
        Json{{"op", row.family}, {"feature", row.text().substr(is_marked ? 1 : 0)}});
    for (const Cells& column : cells) json["cells"].push_back(column.cell(row));
  }
  return json_document("opdiff-report", kReportVersion,
                       {{"opdiff", OPDIFF_VERSION},
                        {"targets", targets},
                        {"rows", rows},
                        {"findings", findings},
                        {"history", history}});
}

std::string title_of_column(const Json& target) {
  const std::string basis = target.at("basis");
  return trimmed(fmt::format("{} {}{}", target.at("name").get<std::string>(),
                             target.at("backend_version").get<std::string>(),
                             basis == name_of(Basis::kMeasured) ? "" : " (" + basis + ")"));
}

}  // namespace opdiff
