#include "reference_ops/core/gather.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/lowering.h"

// The operators that repeat a tensor, or move blocks between an image's pixels and its channels.
namespace opdiff::tfl {
namespace {

Tensors moved_as_onnx(const Invocation& call, std::string_view onnx_op) {
  const Tensor& image = call.input(0);
  OPDIFF_REQUIRE(image.rank() == 4, "the input must have rank 4, but has shape {}",
                 to_text(image.shape()));
  const Tensors moved = run_as_onnx(call, onnx_op, {transpose(image, {0, 3, 1, 2})},
                                    {{"blocksize", call.node.required<int64_t>("block_size")}});
  return {transpose(moved[0], {0, 2, 3, 1})};
}

Operator moving_blocks(std::string_view op_type, std::string_view onnx_op) {
  return copying(
      {.op_type = op_type,
       .family = "layout",
       .inputs = {{"input", OperandRole::kMoved}},
       .attributes = {{"block_size"}},
       .evaluate = [=](const Invocation& call) { return moved_as_onnx(call, onnx_op); }});
}

Tensors repeat_as_tiles(const Invocation& call) {
  return run_as_onnx(call, "Tile", {call.input(0), Tensor::list(call.list_input(1))});
}

Tensors repeat_to_shape(const Invocation& call) {
  return {broadcast_to(call.input(0), call.list_input(1))};
}

}  // namespace

Operators block_operators() {
  using enum OperandRole;
  return {
      moving_blocks("tfl.DEPTH_TO_SPACE", "DepthToSpace"),
      moving_blocks("tfl.SPACE_TO_DEPTH", "SpaceToDepth"),
      copying({.op_type = "tfl.TILE",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"multiples", kSetting}},
               .evaluate = repeat_as_tiles}),
      copying({.op_type = "tfl.BROADCAST_TO",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"shape", kSetting}},
               .evaluate = repeat_to_shape}),
  };
}

}  // namespace opdiff::tfl
