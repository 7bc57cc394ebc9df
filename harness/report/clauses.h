#pragma once

#include <climits>
#include <span>
#include <string_view>

namespace opdiff {

// One statement of a specification, in our words. docs/readings.md has the unclear ones.
struct Clause {
  std::string_view operators;  // with spaces between them
  std::string_view key;        // the attribute or input that it is about; empty: the operator
  std::string_view value;      // of that attribute; empty: any that the node gives
  std::string_view text;       // Markdown
  int since = 1;               // the opsets in which it holds
  int until = INT_MAX;
};

// Within an operator, the more particular come first.
std::span<const Clause> all_clauses();

}  // namespace opdiff
