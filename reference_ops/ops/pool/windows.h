#pragma once

#include "reference_ops/schema/operator.h"

// Where the windows of a pooling lie.
namespace opdiff::pool {

// The part of one window that lies on one axis.
struct WindowSpan {
  int64_t first;   // the position of its first element inside the input
  int64_t count;   // of its elements inside the input
  int64_t padded;  // of those inside the input or its padding; `ceil_mode` can reach beyond both
};

struct WindowAxis {
  int64_t length;  // of the input
  int64_t kernel;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t windows = 1;

  [[nodiscard]] WindowSpan span(int64_t window) const;
  [[nodiscard]] std::vector<WindowSpan> spans() const;
};

using WindowAxes = std::vector<WindowAxis>;

// One for each spatial axis of the first input, from the node's attributes.
WindowAxes window_axes(const Invocation& call);
// One window that covers all the spatial axes.
WindowAxes global_window_axes(const Invocation& call);
Shape pooled_shape(const Shape& input, const WindowAxes& axes);

// An attribute with `count` entries, none below `lowest`, which is also the default.
Ints spatial_list(const Node& node, std::string_view name, int64_t count, int64_t lowest);

// The attributes that window_axes reads, followed by `more`.
std::vector<AttributeRule> window_attributes(int dilations_since, int ceil_mode_since,
                                             std::vector<AttributeRule> more);

}  // namespace opdiff::pool
