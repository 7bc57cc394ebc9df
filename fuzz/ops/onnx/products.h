#pragma once

#include "fuzz/ops/onnx/node_cases.h"

// What MatMul shares with its quantised forms. The keys `n`, `stack`, `vector` and `side` give the
// shape of the operand that is not the data.
namespace opdiff {

Key stack_key();
// The number of terms in each sum.
int64_t depth_of_product(const Stage& stage, const Shape& in);
Shape second_factor_shape(const Stage& stage, const Shape& in);
// Draws `shape`, `n` and `stack`.
void draw_product_shapes(NodeDraw& node);
void read_product_shapes(const Shape& second, Stage& stage);
void observe_product(const Observer& observer, const Stage& stage, const Shape& in,
                     const Shape& out);
void simplify_stack(const Editor& editor, const Shape& in, const Shape& out);

}  // namespace opdiff
