#pragma once

#include "targets/rules/node_facts.h"

namespace opdiff {

// One entry of a rule's `when`. It holds if any value of the fact compares so.
struct FactComparison {
  enum class Relation { kEqual, kUnequal, kLess, kAtMost, kGreater, kAtLeast };

  std::string fact;
  Relation relation;
  Strings values;  // alternatives, spelt as the fact spells them; none: any value

  // Throws, with the cause, if it could never hold or a value makes no sense. An alternative that
  // makes no sense beside others that do only adds a sentence to `notes`.
  static FactComparison parse(const std::string& text, const RuleScope& scope, Strings& notes);

  [[nodiscard]] bool holds(const NodeFacts& facts) const;
};

// Throws if the comparisons ask one fact for values that it cannot have at once.
void require_compatible(const std::vector<FactComparison>& comparisons, const RuleScope& scope);

}  // namespace opdiff
