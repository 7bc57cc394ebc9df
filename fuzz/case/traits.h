#pragma once

#include <set>

#include "fuzz/case/build.h"

namespace opdiff {

// A property of a case, and the stage that it belongs to; no stage for the case as a whole.
struct Trait {
  std::string op;
  std::string text;

  friend auto operator<=>(const Trait&, const Trait&) = default;
};

// All that a fault's conditions can speak of.
struct Traits {
  std::multiset<std::string> ops;
  std::set<Trait> settings;              // "clip is given", "initial_h is absent"
  std::set<Trait> facts;                 // drawn from values: "a step is negative"
  std::map<Trait, std::string> choices;  // "direction": "reverse"
  std::map<Trait, int64_t> sizes;        // "hidden": 17
  std::string line;                      // from which they can be had again
};

Traits traits_of(const Spec& spec, const BuiltCase& built);

}  // namespace opdiff
