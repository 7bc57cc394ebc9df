#pragma once

#include "fuzz/generate/draw.h"

namespace opdiff {

// What the next stage of a chain will read.
struct StageInput {
  ElementType type;
  int opset;
  Shape shape;
  // Only what exporters commonly write. Patterns ask for this, to get past refusals.
  bool plain = false;
};

// Draws the keys of one stage that is valid for its input.
using DrawStage = Stage (*)(Draw& draw, const StageInput& input);

constexpr int kNoOpset = 0;  // of a TFLite chain

// A spec in the making, which knows what its next stage will read.
class Chain {
 public:
  Chain(ElementType type, int opset, Shape shape, bool plain);

  [[nodiscard]] const StageInput& input() const { return input_; }
  [[nodiscard]] int64_t rank() const { return std::ssize(input_.shape); }
  void add(Stage stage);
  // For the last stage, whose result's shape is of no use.
  Spec end_with(Stage stage);
  [[nodiscard]] const Spec& spec() const { return spec_; }

 private:
  StageInput input_;
  Spec spec_;
};

}  // namespace opdiff
