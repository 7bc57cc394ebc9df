#pragma once

#include "harness/judge/trial.h"

namespace opdiff {

// How a backend's integers compare with the profiles, over the cases whose bits depend on one.
struct ProfileTally {
  struct Entry {
    int64_t cases = 0;  // those that the profile can compute
    int64_t equal = 0;
    int64_t steps_off = 0;
  };

  // `outcome` is the final one, after any diagnosis.
  void add(const Trial& trial, Outcome outcome);
  // The profiles that the backend equals bit for bit, in every case that rounding can explain.
  [[nodiscard]] std::vector<Profile> equalled() const;
  // `by_profile` must not be empty.
  [[nodiscard]] Profile nearest() const;

  std::map<Profile, Entry> by_profile;  // of the cases that rounding can explain
  int64_t unexplained = 0;
  int64_t unexplained_steps_off = 0;  // from the nearest profile
};

}  // namespace opdiff
