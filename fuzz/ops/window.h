#pragma once

#include "fuzz/case/builder.h"
#include "fuzz/case/traits.h"
#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/chain.h"

// The keys that ONNX's convolutions and poolings share: kernel_shape, strides, dilations, pads and
// auto_pad.
namespace opdiff {

// The keys of one spatial axis, with their defaults filled in.
struct KernelAxis {
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_begin;
  int64_t pad_end;

  [[nodiscard]] int64_t extent() const { return (kernel - 1) * dilation + 1; }
  // The length that this many windows span.
  [[nodiscard]] int64_t covered(int64_t windows) const { return (windows - 1) * stride + extent(); }
};

// The lists must have an entry for each axis, as they do once the reference has taken the node.
std::vector<KernelAxis> kernel_axes(const Stage& stage);
inline bool pads_to_same(const Stage& stage) { return stage.text("auto_pad").starts_with("SAME"); }

// Throws unless the input is a batch of images with ordinary values. Returns its shape.
Shape images_shape(const Builder& builder, const std::string& x);
// Refuses the corners where the text of the specification and its shape inference disagree.
void check_pool_geometry(const Builder& builder, const Stage& stage, const Shape& in,
                         const Shape& out);

// For the members of StageKind.
void observe_kernel(const Observer& observer, const Stage& stage, const Shape& in,
                    const Shape& out);
void shorten_kernel(Stage& stage, size_t axis, int64_t before, int64_t length);
void vary_kernel(const Editor& editor);
bool is_exported_kernel(const Stage& stage);

// What an operator's window may have.
struct KernelOptions {
  int dilations_since = 1;
  bool has_auto_pad = true;
  bool has_long_pads = false;  // as long as the kernel, or longer
  bool must_fit = true;        // the kernel is no longer than the padded input
};
void draw_kernel(Draw& draw, const StageInput& input, const KernelOptions& options, Stage& stage);

// The lists are read from the wrong end, or in the wrong order.
void add_kernel_faults(Hypotheses& faults, const OpTypes& op_types);

}  // namespace opdiff
