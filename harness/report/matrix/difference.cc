#include "harness/report/matrix/difference.h"

#include "harness/findings/grouping.h"
#include "harness/report/matrix/matrix.h"

namespace opdiff {
namespace {

const Finding* finding_behind(const Column& column, size_t card) {
  const std::vector<Finding>& findings = column.results.findings;
  return card < findings.size() ? &findings[card] : nullptr;
}

// The card of the other run that has the same outcome and cause.
std::optional<size_t> twin_of(const Column& own, size_t card, const Column& other) {
  const Json& words = own.cards[card];
  const Finding* finding = finding_behind(own, card);
  for (size_t k = 0; k < other.cards.size(); ++k) {
    const Json& theirs = other.cards[k];
    const Finding* known = finding_behind(other, k);
    const bool is_overrun = finding && known && (finding->damages_memory || known->damages_memory);
    if (theirs.at("outcome") != words.at("outcome") && !is_overrun) continue;
    if (theirs.at("id") == words.at("id") ||
        (theirs.at("op") == words.at("op") && theirs.at("cause") == words.at("cause")))
      return k;
    if (finding && known && std::ranges::any_of(known->diagnoses(), [&](const Diagnosis* each) {
          return have_one_cause(*each, *finding, own.policy);
        }))
      return k;
  }
  return std::nullopt;
}

// What the other run made of the very cases that one card accounts for.
struct CasesInOther {
  Counts outcomes;
  bool has_loss = false;
};

std::vector<CasesInOther> cases_in_other(const Column& own, const Column& other, bool is_own_new) {
  std::vector<CasesInOther> there(own.cards.size());
  for (const auto& [digest, record] : own.cases) {
    const auto twin = other.cases.find(digest);
    if (record.entry < 0 || twin == other.cases.end()) continue;
    const Outcome theirs = twin->second.outcome;
    CasesInOther& cases = there.at(record.entry);
    if (theirs != Outcome::kInconclusive) ++cases.outcomes[theirs];
    // A case that fails in the new run is counted under its finding there.
    cases.has_loss |= is_own_new ? is_loss(theirs, record.outcome)
                                 : !is_failure(theirs) && is_loss(record.outcome, theirs);
  }
  return there;
}

// Whether a second fault has joined a known one, in the same cases.
bool has_other_values(const Finding& old, const Finding& fresh, const Counts& same_cases) {
  const auto is_all_named = [](const Finding& finding) {
    return std::ranges::all_of(finding.diagnoses(), [](const Diagnosis* each) {
      return each->hypothesis || each->outcome != Outcome::kMismatch;
    });
  };
  if (!old.stored_words && old.sighting.cases == fresh.sighting.cases &&
      same_cases.total() == fresh.sighting.cases && is_all_named(old) && !is_all_named(fresh))
    return true;
  return std::ranges::any_of(old.sighting.samples, [&](const ValueSample& before) {
    const auto now = std::ranges::find(fresh.sighting.samples, before.line, &ValueSample::line);
    return now != fresh.sighting.samples.end() && !now->agrees_with(before);
  });
}

ChangedFinding change_of(const Json& card, const Counts& in_other_run) {
  const Outcome outcome = outcome_named(card.at("outcome").get<std::string>());
  return {card.at("id"), outcome, card.at("op"), card.at("cause"), card.at("case"), in_other_run};
}

// If its cases all fail in the other run in the same way, the two have only grouped them
// differently.
bool fails_alike(const ChangedFinding& finding) {
  const int64_t alike = finding.in_other_run.of(finding.outcome);
  return alike > 0 && alike == finding.in_other_run.total();
}

void add_broken(const Column& old, const Column& fresh, TargetDifference& difference) {
  const std::vector<CasesInOther> before = cases_in_other(fresh, old, true);
  for (size_t k = 0; k < fresh.cards.size(); ++k) {
    ChangedFinding change = change_of(fresh.cards[k], before[k].outcomes);
    const std::optional<size_t> twin = twin_of(fresh, k, old);
    const Finding* now = finding_behind(fresh, k);
    const Finding* then = twin ? finding_behind(old, *twin) : nullptr;
    // A known overrun may spare a case in one run, and not in the next.
    change.is_loss = before[k].has_loss && !(then && then->damages_memory);
    if (now && then && has_other_values(*then, *now, before[k].outcomes)) {
      change.is_loss = true;
      change.cause += ", now with other values";
    }
    // Two faults with different names are different, even in the same cases.
    const bool is_regrouped = fails_alike(change) && !(now && now->hypothesis);
    if (change.is_loss || (!twin && !is_regrouped)) {
      difference.broken.push_back(std::move(change));
    } else {
      ++difference.unchanged;
    }
  }
}

void add_fixed(const Column& old, const Column& fresh, TargetDifference& difference) {
  const std::vector<CasesInOther> after = cases_in_other(old, fresh, false);
  for (size_t k = 0; k < old.cards.size(); ++k) {
    ChangedFinding change = change_of(old.cards[k], after[k].outcomes);
    if (change.outcome == Outcome::kDisputed && after[k].has_loss) {
      change.is_loss = true;
      change.cause = "no longer follows this reading: " + change.cause;
      difference.broken.push_back(std::move(change));
    } else if (!twin_of(old, k, fresh) && !fails_alike(change)) {
      difference.fixed.push_back(std::move(change));
    }
  }
}

// A timed run may have had no time to diagnose the cases that it lost.
void add_undiagnosed(const Column& old, const Column& fresh, TargetDifference& difference) {
  std::map<std::pair<Outcome, std::string>, Counts> lost;
  for (const auto& [digest, record] : fresh.cases) {
    const auto twin = old.cases.find(digest);
    if (record.entry < 0 && is_failure(record.outcome) && twin != old.cases.end() &&
        is_loss(twin->second.outcome, record.outcome))
      ++lost[{record.outcome, record.family}][twin->second.outcome];
  }
  for (const auto& [kind, before] : lost)
    difference.broken.push_back({"", kind.first, kind.second, "not diagnosed", "", before, true});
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
      targets.push_back({title_of_column(old.about), title_of_column(fresh.about),
                         generators_of(old), generators_of(fresh)});
      for (const auto add : {add_broken, add_fixed, add_undiagnosed})
        add(old, fresh, targets.back());
      has_pair = true;
    }
    if (targets.size() == before) targets.push_back({"", title_of_column(fresh.about)});
  }
  OPDIFF_REQUIRE(has_pair, "{} and {} have no target in common", old_source, new_source);
  return targets;
}

}  // namespace opdiff
