#include "harness/report/matrix/difference.h"

#include "harness/findings/duplicates.h"
#include "harness/report/matrix/matrix.h"

namespace opdiff {
namespace {

const Finding* finding_behind(const Column& column, size_t card) {
  const std::vector<Finding>& findings = column.results.known_findings.findings();
  return card < findings.size() ? &findings[card] : nullptr;
}

bool has_the_same(const Column& other, const Column& own, size_t card) {
  const Json& words = own.cards[card];
  const Finding* finding = finding_behind(own, card);
  for (size_t k = 0; k < other.cards.size(); ++k) {
    const Json& theirs = other.cards[k];
    if (theirs.at("outcome") != words.at("outcome")) continue;
    if (theirs.at("id") == words.at("id") ||
        (theirs.at("op") == words.at("op") && theirs.at("cause") == words.at("cause")))
      return true;
    const Finding* known = finding_behind(other, k);
    if (finding && known &&
        (relation_between(*known, *finding) != Relation::kNone ||
         relation_between(*finding, *known) != Relation::kNone))
      return true;
  }
  return false;
}

std::vector<ChangedFinding> only_in(const Column& own, const Column& other) {
  // For each finding: what the other run made of its cases.
  std::vector<Counts> there(own.cards.size());
  for (const auto& [digest, record] : own.cases) {
    const auto twin = other.cases.find(digest);
    if (record.finding >= 0 && twin != other.cases.end())
      ++there.at(record.finding)[twin->second.outcome];
  }
  std::vector<ChangedFinding> findings;
  for (size_t k = 0; k < own.cards.size(); ++k) {
    const Json& card = own.cards[k];
    Counts& counts = there[k];
    counts.erase(Outcome::kInconclusive);
    const Outcome outcome = outcome_named(card.at("outcome").get<std::string>());
    const int64_t alike = counts.of(outcome);
    // Skip a finding that the other run has too, or whose cases all fail there in the same way: the
    // two diagnoses have then only grouped them differently.
    if (has_the_same(other, own, k) || (alike > 0 && alike == counts.total())) continue;
    findings.push_back(
        {card.at("id"), outcome, card.at("op"), card.at("cause"), card.at("case"), counts});
  }
  std::ranges::stable_sort(findings, {}, &ChangedFinding::outcome);
  return findings;
}

}  // namespace

std::vector<TargetDifference> compare_runs(const std::string& old_source,
                                           const std::string& new_source) {
  const std::vector<Column> olds = read_columns({old_source}, true);
  const std::vector<Column> news = read_columns({new_source}, true);
  std::vector<TargetDifference> targets;
  bool has_pair = false;
  for (const Column& fresh : news) {
    const size_t before = targets.size();
    for (const Column& old : olds) {
      if (old.about.at("name") != fresh.about.at("name") && olds.size() + news.size() > 2) continue;
      const std::vector<ChangedFinding> broken = only_in(fresh, old);
      targets.push_back({title_of_column(old.about), title_of_column(fresh.about),
                         generators_of(old), generators_of(fresh), broken, only_in(old, fresh),
                         std::ssize(fresh.cards) - std::ssize(broken)});
      has_pair = true;
    }
    if (targets.size() == before) targets.push_back({"", title_of_column(fresh.about)});
  }
  OPDIFF_REQUIRE(has_pair, "{} and {} have no target in common", old_source, new_source);
  return targets;
}

}  // namespace opdiff
