#pragma once

#include "fuzz/traits.h"

namespace opdiff {

struct Condition {
  enum class Kind { kOneOf, kSetting, kFact, kAtLeast, kAtMost, kNotMultiple, kMultiple };
  Kind kind;
  Trait trait;
  int64_t number = 0;
  std::set<std::string> values{};

  [[nodiscard]] bool holds(const Traits& traits) const;
  [[nodiscard]] std::string text() const;  // "hidden > 16"
};

// What a fault needs, learned from cases that show it and from near ones that do not.
class Trigger {
 public:
  Trigger() = default;
  // `shrunk` shows the fault. Each of `spared` differs from it in one respect, and does not.
  Trigger(Traits shrunk, std::vector<Traits> spared);

  // Widens the trigger to one more case that shows the fault. Refuses one that would make it
  // cover a spared case: that has another cause.
  bool admit(const Traits& traits);
  // The same for a whole trigger.
  bool absorb(const Trigger& other);

  [[nodiscard]] bool matches(const Traits& traits) const;
  [[nodiscard]] const std::vector<Condition>& conditions() const { return conditions_; }
  [[nodiscard]] Strings texts() const;

 private:
  void choose_conditions();

  std::multiset<std::string> ops_;
  std::vector<Traits> showing_;
  std::vector<Traits> spared_;  // those that some condition tells apart from all of showing_
  std::vector<Condition> conditions_;
};

}  // namespace opdiff
