#pragma once

#include <optional>

#include "fuzz/case/spec.h"

namespace opdiff {

// The same computation on the same values, if `format` can express it. The spec must be valid.
// Outputs keep their format's own layout, and a TFLite LSTM does not return its states.
std::optional<Spec> in_format(const Spec& spec, Format format);

// Each gives the stages that stand for one stage between these shapes, or none.
std::vector<Stage> tflite_stages_for(const Stage& stage, const Shape& in, const Shape& out);
std::vector<Stage> onnx_stages_for(const Stage& stage, const Shape& in);

// Copies `keys` from one to the other, and tells whether `from` has no other key than those and
// `handled`.
bool copy_keys(const KeyValues& from, std::span<const Key> all, KeyValues& to,
               std::initializer_list<std::string_view> keys,
               std::initializer_list<std::string_view> handled);

}  // namespace opdiff
