#pragma once

#include "fuzz/case/features.h"
#include "fuzz/generate/chain.h"

namespace opdiff {

// How a family's cases are drawn in one format.
struct Generator {
  // Draws a case of one stage. It is empty if the format lacks the family.
  std::function<Spec(Draw&)> single{};
  // Draws a graph around the operator, as exporters write and optimisers rewrite it.
  std::function<Spec(Draw&)> pattern{};

  // In percent: how many cases get their parameters in another way than as initializers, have
  // symbolic shapes, and have several calls.
  int64_t params_percent = 0;
  int64_t dynamic_percent = 0;
  int64_t calls_percent = 0;

  // Whether the seed can make a case invalid, as a negative input does an integer SQRT. Such a case
  // is drawn again.
  bool needs_valid_values = false;
};

inline Generator onnx_generator(std::function<Spec(Draw&)> single,
                                std::function<Spec(Draw&)> pattern = {}) {
  return {std::move(single), std::move(pattern), 25, 15, 10};
}
inline Generator tflite_generator(std::function<Spec(Draw&)> single,
                                  std::function<Spec(Draw&)> pattern = {}) {
  return {std::move(single), std::move(pattern), 8, 6, 8};
}

// Operators whose cases are counted together, and how those are drawn. Two files may each register
// one format of the same family.
struct Family {
  std::string name;
  // The word of `--op` that takes it together with others, such as "reduce" for "reducesum".
  std::string group{};
  // Its place among core_families(), from 1. Other families have 0, and are drawn only by name.
  int core_rank = 0;
  size_t weight = 5;            // its share of a campaign, beside the other families' weights
  int64_t pattern_percent = 0;  // the share of its cases that are patterns
  Generator onnx{};
  Generator tflite{};

  // Whether most backends will run this ONNX case, so that the feature is not lost in a refusal.
  // If `for_npus`, they are NPUs. Null means that they will.
  bool (*is_plain)(const Feature& feature, const Stage& stage, bool for_npus) = nullptr;
  // Draws an ONNX pattern that random chains are slow to reach. Campaigns draw many of them early.
  Spec (*early_pattern)(Draw& draw) = nullptr;
  // Whether a call can start from the state that the call before left. Null means that none can.
  bool (*can_carry_state)(const Stage& first) = nullptr;
  // Some profile cannot compute some of its integer cases.
  bool depends_on_profile = false;
  // Set in the copy of a family that an operator's own name stands for.
  std::string_view only_operator{};

  [[nodiscard]] const Generator& in(Format format) const {
    return format == Format::kOnnx ? onnx : tflite;
  }
};

std::span<const Family> all_families();
// The core families come first.
Strings family_names();
// By its own name, or by that of one of its stages. Null if there is none.
const Family* find_family(std::string_view name);

}  // namespace opdiff
