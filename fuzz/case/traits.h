#pragma once

#include <set>

#include "fuzz/case/build.h"
#include "fuzz/case/features.h"

namespace opdiff {

// A property of a case that a fault may depend on, such as "clip is given" or the size "hidden".
struct Trait {
  // How much it says about a fault that appears only in cases with this trait.
  enum class Role {
    kOrdinary,      // it may be the cause
    kAbsence,       // a key is left out, as it is in most shrunk cases
    kRevealing,     // many faults need it to become visible, such as a state that is not zero
    kPrerequisite,  // nearly all faults need it; of a size, they need it to be above 1
    kEnumerable,    // a number with few values, such as a rank, whose remainders mean nothing
  };

  std::string op;  // the stage that it belongs to; empty for the case as a whole
  // Identifies the trait, and is printed in findings. Finding ids and stored results contain it, so
  // it never changes.
  std::string name;
  Role role = Role::kOrdinary;

  friend bool operator==(const Trait& a, const Trait& b) {
    return a.op == b.op && a.name == b.name;
  }
  friend auto operator<=>(const Trait& a, const Trait& b) {
    return std::tie(a.op, a.name) <=> std::tie(b.op, b.name);
  }
};

// The value of a trait that has one of several, such as "reverse" for "direction".
struct Choice {
  std::string name;
  bool is_revealing = false;  // as Trait::Role::kRevealing
  bool is_given = false;      // the case names it, and does not leave it to the default

  friend auto operator<=>(const Choice&, const Choice&) = default;
};

// Everything about one case that the conditions of a fault can refer to.
struct Traits {
  std::multiset<std::string> ops;
  std::set<Trait> settings;         // "clip is given", "initial_h is absent"
  std::set<Trait> facts;            // derived from values: "a step is negative"
  std::map<Trait, Choice> choices;  // "direction": "reverse"
  std::map<Trait, int64_t> sizes;   // "hidden": 17
  std::string line;                 // the case line, from which the traits can be computed again
  // The name of the case's only operator, if that is deprecated. Its findings are listed under its
  // successor, so they have to name it.
  std::string deprecated_operator{};
  // A case may have one kind of stage twice, or other sizes in a later call. The traits above then
  // mix the stages, and are of the first call. These are of each such stage or call by itself.
  std::vector<Traits> parts{};
  bool has_quantizer_in_chain = false;  // one of several stages quantises and dequantises
};

Traits traits_of(const Spec& spec, const BuiltCase& built);

// Records the traits of one stage. StageKind::observe is given one.
struct Observer {
  Traits& traits;
  std::string op;

  void fact(bool holds, std::string name, Trait::Role role = Trait::Role::kOrdinary) const {
    if (holds) traits.facts.insert({op, std::move(name), role});
  }
  // Of several stages of one kind, the largest counts.
  void size(std::string name, int64_t value, Trait::Role role = Trait::Role::kOrdinary) const {
    int64_t& known = traits.sizes.try_emplace({op, std::move(name), role}, value).first->second;
    known = std::max(known, value);
  }
};

// Records what is unusual about the key `axes`. Returns the axes that it stands for.
Ints observe_axes(const Observer& observer, const Stage& stage, int64_t rank);

// The reasons why a feature that is left in a shrunk case may still not be the cause of its fault.
struct FeatureFlags {
  bool is_required = false;         // the operator needs either this key or its alternative
  bool is_incidental = false;       // shrinking often keeps it only to keep the case failing
  bool is_default_entry = false;    // a list has to spell it out beside its other entries
  bool is_around_operator = false;  // it adds other nodes, and leaves the operator as it is
  bool is_last_resort = false;      // it is the cause only if the case has no other feature
};

FeatureFlags flags_of(const Feature& feature);

}  // namespace opdiff
