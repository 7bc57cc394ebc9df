#include "harness/report/matrix/difference.h"

#include "harness/findings/duplicates.h"
#include "harness/report/json.h"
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

Json only_in(const Column& own, const Column& other) {
  // For each finding: what the other run made of its cases.
  std::vector<Counts> there(own.cards.size());
  for (const auto& [digest, record] : own.cases) {
    const auto twin = other.cases.find(digest);
    if (record.finding >= 0 && twin != other.cases.end())
      ++there.at(record.finding)[twin->second.outcome];
  }
  Json findings = Json::array();
  for (size_t k = 0; k < own.cards.size(); ++k) {
    const Json& card = own.cards[k];
    Counts& counts = there[k];
    counts.erase(Outcome::kInconclusive);
    const int64_t alike = counts.of(outcome_named(card.at("outcome").get<std::string>()));
    // Its cases fail in both runs, and only the diagnoses have divided them differently.
    if (has_the_same(other, own, k) || (alike > 0 && alike == counts.total())) continue;
    Json& entry = findings.emplace_back(
        Json{{"confirmed", !counts.empty()}, {"in_other_run", counts_json(counts)}});
    for (const char* key : {"id", "outcome", "op", "cause", "case"}) entry[key] = card.at(key);
  }
  std::stable_sort(findings.begin(), findings.end(), [](const Json& a, const Json& b) {
    return outcome_named(a.value("outcome", "")) < outcome_named(b.value("outcome", ""));
  });
  return findings;
}

}  // namespace

Json difference_json(const Column& old, const Column& fresh) {
  const Json broken = only_in(fresh, old);
  return {{"old", title_of_column(old.about)},
          {"new", title_of_column(fresh.about)},
          {"old_generators", old.about.at("generators")},
          {"new_generators", fresh.about.at("generators")},
          {"broken", broken},
          {"fixed", only_in(old, fresh)},
          {"unchanged", fresh.cards.size() - broken.size()}};
}

}  // namespace opdiff
