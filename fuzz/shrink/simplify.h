#pragma once

#include "fuzz/case/spec.h"

// Specs that differ from a given one in one respect. Some are not valid: build them to see.
// `shapes` are those of its built case.
namespace opdiff {

// Each is simpler, so that following them always ends. The boldest come first.
std::vector<Spec> simplifications(const Spec& spec, const std::vector<Shape>& shapes);

// Each lacks one feature of `culprit`, a shrunk spec with a known fault, and keeps all else.
std::vector<Spec> without_features_of(const Spec& culprit, const Spec& spec,
                                      const std::vector<Shape>& shapes);
// The spec without one key of a stage. Empty if the stage cannot do without it.
std::optional<Spec> without_key(const Spec& spec, size_t stage, std::string_view key);

}  // namespace opdiff
