#pragma once

#include "reference_ops/core/wiring.h"
#include "targets/known_values.h"

namespace opdiff {

// What a rule can ask of a node. A fact has any number of values, and none where it is not known.
// docs/writing-a-backend.md lists them.
using NodeFacts = std::map<std::string, Strings, std::less<>>;

NodeFacts facts_of(const Node& node, const Graph& graph, const KnownValues& known,
                   const Wiring& wiring);

// Where NodeFacts has the default of an attribute that the node leaves out.
inline std::string default_of_fact(const std::string& fact) { return "default." + fact; }

// Whether the operator has this fact, which must be one of those that only some operators have.
bool operator_has_fact(const std::string& op_type, std::string_view fact);

// The nodes that a rule is about.
struct RuleScope {
  std::vector<Format> formats;
  Strings ops{};  // as in Node::op_type; empty: any
};

// The values that a fact can have.
struct FactRange {
  std::map<std::string, std::string> words;  // by loose_spelling(), with other names for them
  bool takes_any_text = false;
  bool takes_numbers = false;
  bool is_count = false;  // its numbers are whole, and from 0 to `most`
  long double most = 0;
  bool is_single = false;  // a node has at most one value of it
};

// Throws, with the cause, if no node in the scope has that fact. A mere doubt goes into `notes`.
FactRange range_of_fact(const std::string& name, const RuleScope& scope, Strings& notes);

}  // namespace opdiff
