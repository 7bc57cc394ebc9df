#pragma once

#include "harness/fix/rewrites/editor.h"
#include "reference_ops/ops/pool/windows.h"

namespace opdiff {

// The value of the attribute `padding` in TFLite that means VALID.
constexpr int64_t kValidPadding = 1;

// How the edited node, a pooling or a convolution that is not transposed, moves over its input.
class SlidingWindow {
 public:
  explicit SlidingWindow(GraphEditor& editor);

  [[nodiscard]] const pool::WindowAxes& axes() const { return axes_; }
  [[nodiscard]] bool rounds_up() const { return rounds_up_; }
  [[nodiscard]] bool pads_to_same() const { return pads_to_same_; }
  [[nodiscard]] bool has_fixed_lengths() const;

  // These have an entry for the start of each spatial axis, and then one for each end.
  // The padding that the node gives or implies. Throws if it changes with a symbolic length.
  [[nodiscard]] Ints pads() const;
  // What `ceil_mode` needs beyond that.
  [[nodiscard]] Ints overhang() const;
  [[nodiscard]] Ints pads_with_overhang() const;

  // The same amounts for all axes of the input, as GraphEditor's `pad` and `crop` take them.
  [[nodiscard]] Ints on_all_axes(const Ints& spatial) const;
  // Adds the nodes that pad the input, so that the windows need no more padding.
  [[nodiscard]] std::string padded_input(double value) const;
  // The node's attributes, without any that pads.
  [[nodiscard]] Attributes unpadded_attributes() const;

 private:
  [[nodiscard]] bool has_fixed_length(size_t spatial_axis) const;
  [[nodiscard]] bool has_fixed_pads() const;
  [[nodiscard]] std::string same_pads_at_run_time() const;

  GraphEditor& editor_;
  pool::WindowAxes axes_;
  int64_t first_axis_;
  bool rounds_up_ = false;
  bool pads_to_same_ = false;
};

}  // namespace opdiff
