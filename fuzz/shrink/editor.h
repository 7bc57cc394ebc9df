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
  // Also mends the settings that depend on what `change` changed.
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

// Lengths below `length`, ascending, with those where kernels change their path.
Ints shorter_lengths(int64_t length);

// What is particular to each operator's lists. `shape` is that of the stage's input.
void simplify_lists(const Editor& editor, const Shape& shape);
void simplify_tflite_lists(const Editor& editor, const Shape& shape);
// Mends a TFLite stage's lists, where an axis of its input changes from `before` to `length`.
void follow_tflite_length(Stage& stage, size_t axis, int64_t before, int64_t length);
// Mends the masks of a STRIDED_SLICE, where an entry comes or goes.
void move_mask_bits(Stage& stage, int64_t entry, bool inserts);

// The stage without `axes`, but with the same meaning.
void spell_out_axes(Stage& stage, const Shape& shape);
// Puts an axis of length 1 in front, which the stage leaves alone.
void add_first_axis(Stage& stage);
// Takes an axis of the input away, and returns its place in the output.
int64_t drop_axis(Stage& stage, int64_t axis, int64_t rank);

}  // namespace opdiff
