#include "harness/campaign/results.h"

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

void Sighting::add(const Sighting& more) {
  cases += more.cases;
  is_known = is_known || more.is_known;
  for (const auto& [feature, count] : more.features) features[feature] += count;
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
