#pragma once

#include <algorithm>
#include <functional>

#include "fuzz/case/spec.h"

namespace opdiff {

// Collects edited copies of a spec, each with a change to one stage.
class Editor {
 public:
  Editor(const Spec& spec, size_t stage, std::vector<Spec>& edits)
      : spec_(spec), index_(stage), edits_(edits) {}

  [[nodiscard]] const Stage& stage() const { return spec_.stages[index_]; }
  // Adds a copy with the change made, and with the keys that depend on it brought into line.
  void edit(const std::function<void(Stage&)>& change) const;

  template <class Value>
  void set(std::string_view key, const Value& value) const {
    edit([&](Stage& stage) { stage.set(key, value); });
  }
  template <class Value>
  void set_entry(std::string_view key, size_t i, const Value& value) const {
    Strings entries = stage().words(key);
    entries.at(i) = fmt::format("{}", value);
    set(key, entries);
  }
  // Tries each of `simplest` that comes before the entry's present value.
  template <class Value>
  void simplify_entry(std::string_view key, size_t i, const std::vector<Value>& simplest) const {
    const std::string present = stage().words(key).at(i);
    for (const Value& value : simplest) {
      if (fmt::format("{}", value) == present) return;
      set_entry(key, i, value);
    }
  }

 private:
  const Spec& spec_;
  size_t index_;
  std::vector<Spec>& edits_;
};

// Calls `visit` with each size of the stage, and with a function that changes it.
void for_each_size(
    const Editor& editor,
    const std::function<void(int64_t, const std::function<void(Stage&, int64_t)>&)>& visit);

// For StageKind::vary. The first makes each step longer, and the second each length above 1.
void vary_steps(const Editor& editor, std::string_view key);
void vary_lengths(const Editor& editor, std::string_view key);

// Lengths below `length`, ascending. They include those just past a vector's width, where kernels
// change their path.
Ints shorter_lengths(int64_t length);

}  // namespace opdiff
