#pragma once

#include <array>

#include "reference_ops/ops/pool/windows.h"

// Where the windows of TFLite's convolutions and poolings lie on an image.
namespace opdiff::tfl {

// TFLite has the channels last, and ONNX has them before the height and the width.
inline const Ints kChannelsFirst{0, 3, 1, 2};
inline const Ints kChannelsLast{0, 2, 3, 1};

// The height, and then the width.
using ImageWindow = std::array<pool::WindowAxis, 2>;

// Whether the padding is SAME, and not VALID.
bool has_same_padding(const Node& node);

// Throws unless the tensor has rank 4, with pixels and channels.
void require_images(const Tensor& tensor, std::string_view name);

// From the node's padding, strides and any dilations. `images` has the shape that the window moves
// over.
ImageWindow image_window(const Node& node, const Shape& images, int64_t height, int64_t width);

// The strides, dilations and pads that give an ONNX operator the same window.
Attributes onnx_attributes_of(const ImageWindow& window);

// The attributes that all windows have, with the fused activation, followed by `more`.
std::vector<AttributeRule> image_window_rules(std::vector<AttributeRule> more);

}  // namespace opdiff::tfl
