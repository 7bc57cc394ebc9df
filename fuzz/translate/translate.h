#pragma once

#include <optional>

#include "fuzz/case/spec.h"

namespace opdiff {

// The same computation on the same values, if `format` can express it. The spec must be valid.
// Outputs keep their format's own layout, and a TFLite LSTM does not return its states.
std::optional<Spec> in_format(const Spec& spec, Format format);

// What StageKind::twin is given, and what it returns.
struct StageInCase {
  const Spec& spec;
  size_t index;
  const Shape& in;
  const Shape& out;

  [[nodiscard]] const Stage& stage() const { return spec.stages[index]; }
  [[nodiscard]] bool is_last() const { return index + 1 == spec.stages.size(); }
};
using Stages = std::vector<Stage>;
using Twin = std::optional<Stages>;

// Copies the keys `copied`. Returns false if `from` sets a key that would be lost: one that is not
// copied, not `handled` by the caller, and not one of those that in_format carries over itself.
bool copy_keys(const Stage& from, Stage& to, const Words& copied, const Words& handled = {});
// The twin that is one stage of this name, with the same values for `keys`.
Twin twin_named(std::string_view name, const Stage& from, const Words& keys = {});

}  // namespace opdiff
