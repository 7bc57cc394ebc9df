#pragma once

#include "fuzz/generate/stages.h"

namespace opdiff {

// A spec in the making, which knows what its next stage will read.
class Chain {
 public:
  // A TFLite chain has opset 0.
  Chain(ElementType type, int opset, Shape shape, bool plain);

  [[nodiscard]] const StageInput& setting() const { return setting_; }
  [[nodiscard]] int64_t rank() const { return std::ssize(setting_.shape); }
  void add(Stage stage);
  // For the last stage, whose result's shape is of no use.
  Spec end_with(Stage stage);
  [[nodiscard]] const Spec& spec() const { return spec_; }

 private:
  StageInput setting_;
  Spec spec_;
};

// Each draws a whole case for one operator: a single stage, or a graph pattern around it.
Spec draw_single(Draw& draw, std::string_view family);
Spec draw_pattern(Draw& draw, std::string_view family);
Spec draw_tflite_single(Draw& draw, std::string_view family);
Spec draw_tflite_pattern(Draw& draw, std::string_view family);
// The keys of the case as a whole.
void draw_tflite_form(Draw& draw, Spec& spec);

// A Transpose that moves no data, which optimisers take out, beside arithmetic.
Spec draw_idle_transpose(Draw& draw);

}  // namespace opdiff
