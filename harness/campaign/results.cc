#include "harness/campaign/results.h"

#include "harness/findings/grouping.h"
#include "reference_ops/core/collections.h"

namespace opdiff {

int64_t Counts::total() const {
  int64_t sum = 0;
  for (const auto& [outcome, count] : *this) sum += count;
  return sum;
}

int64_t Counts::judged() const {
  int64_t sum = 0;
  for (const auto& [outcome, count] : *this) sum += is_judged(outcome) ? count : 0;
  return sum;
}

void Counts::add(const Counts& more) {
  for (const auto& [outcome, count] : more) (*this)[outcome] += count;
}

Counts Tally::all() const {
  Counts sum;
  for (const auto& [size, counts] : by_size) sum.add(counts);
  return sum;
}

Counts Tally::largest_tenth() const {
  const int64_t total = all().total();
  Counts sum;
  for (auto size = by_size.rbegin(); 10 * sum.total() < total; ++size) sum.add(size->second);
  return sum;
}

void Results::group(const AccuracyPolicy& policy) { findings = group_findings(log, policy); }

size_t Results::finding_with(size_t entry) const {
  const size_t first = place_in(log, *log.at(entry).diagnosis).value();
  return std::ranges::find_if(findings,
                              [&](const Finding& each) { return contains(each.entries, first); }) -
         findings.begin();
}

void Results::count_loss(const Loss& loss) {
  ++lost_cases;
  if (loss.entry >= 0) ++log[loss.entry].sighting.lost_cases;
  const auto kind = [](const Loss& each) { return std::tie(each.before, each.now, each.entry); };
  const auto alike =
      std::ranges::find_if(losses, [&](const Loss& each) { return kind(each) == kind(loss); });
  if (alike == losses.end()) {
    losses.push_back(loss);
  } else if (loss.line.size() < alike->line.size()) {
    alike->line = loss.line;
  }
}

void Results::count_limitation(const std::string& reason) {
  // A reason may quote a shape, so a long campaign could have any number of them.
  constexpr size_t kMostReasons = 40;
  if (reason.empty()) return;
  const bool has_room = limitations.size() < kMostReasons || limitations.contains(reason);
  ++limitations[has_room ? reason : "other limits of opdiff's adaptor"];
}

Counts Results::counts() const {
  Counts sum;
  for (const auto& [family, tally] : by_family) sum.add(tally.all());
  return sum;
}

}  // namespace opdiff
