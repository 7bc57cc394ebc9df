#include "harness/judge/narrow.h"

#include "fuzz/ops/recurrent/layers.h"
#include "fuzz/shrink/vary.h"

namespace opdiff {

std::optional<Trial> narrowed_copy(const Trial& trial) {
  if (trial.spec) {
    const Spec narrow = with_narrow_layers(*trial.spec);
    return narrow == *trial.spec ? std::nullopt : Trial::of_valid(narrow);
  }
  std::optional<Case> layers = narrow_layers_of(trial.built.test);
  if (!layers) return std::nullopt;
  return Trial::of(std::move(*layers), trial.title);
}

}  // namespace opdiff
