#pragma once

// Each maps one ONNX node, or throws because TIM-VX has nothing that means the same.

#include "builder.h"

namespace timvx {

void map_recurrent(Builder& builder, const Node& node);
void map_resize(Builder& builder, const Node& node);
void map_slice(Builder& builder, const Node& node);
void map_transpose(Builder& builder, const Node& node);
void map_reshape(Builder& builder, const Node& node);
void map_concat(Builder& builder, const Node& node);

}  // namespace timvx
