#pragma once

#include "harness/campaign/pack.h"
#include "harness/campaign/results.h"

namespace opdiff {

// A trial in a campaign. A follow-up has its case's number, but is not counted.
struct Examined {
  Trial trial;
  int64_t number;
  bool counted = true;
  std::optional<size_t> finding{};  // the one that accounts for it
  bool audit = false;               // it seems to have a known cause, and is diagnosed to make sure
  bool replaced = false;
  Coverage::Use use{};
  bool was_diagnosed = false;
};

// Runs one case against what is known so far. It changes nothing, so lanes can share one.
struct Examiner {
  const Results& known;
  const Standard& standard;
  Seconds patience;
  bool follows_up;
  std::set<Outcome> avoided;  // a known trigger of these is taken out of a case before it runs

  // The cases, with their follow-ups. Several cases run in one model.
  [[nodiscard]] std::vector<Examined> examine(std::vector<Examined> cases, Target& target) const;

 private:
  void run(Examined& examined, Target& target, std::optional<PackedResult> packed = {}) const;
  void follow_up(std::vector<Examined>& all, Target& target) const;
  [[nodiscard]] std::optional<Trial> without_trigger(const Trial& trial, const Finding& finding,
                                                     int64_t number) const;
  [[nodiscard]] bool is_avoided(size_t finding) const;
  void avoid_known_triggers(Examined& examined) const;
};

}  // namespace opdiff
