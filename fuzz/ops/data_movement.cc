#include "fuzz/ops/data_movement.h"

#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

using enum ElementType;

}  // namespace

Spec draw_movement_case(Draw& draw, DrawStage draw_stage, ElementType newest, const Ints& ranks) {
  const ElementType type = draw.percent(55) ? kFloat32 : draw.type_up_to(newest);
  const int opset = draw.opset(transpose_opset_for(type));
  const int64_t rank = draw.pick(ranks);
  Shape shape = draw.shape(rank, 20000);
  if (rank > 0 && draw.percent(2)) draw.enlarge(shape);
  if (rank > 0 && draw.percent(4)) shape[draw.below(rank)] = 0;
  Chain chain(type, opset, shape, false);
  Spec spec = chain.end_with(draw_stage(draw, chain.input()));
  if (draw.percent(45))
    spec.common.set("values", draw.pick({"special", "special", "count", "large"}));
  return spec;
}

Spec draw_tflite_movement_case(Draw& draw, DrawStage draw_stage, const Ints& ranks) {
  const ElementType type = draw.percent(65)   ? draw.pick({kFloat32, kInt8})
                           : draw.percent(60) ? draw.pick({kUint8, kInt16})
                                              : draw.pick({kInt32, kInt32, kInt64, kBool});
  const int64_t rank = draw.pick(ranks);
  Shape shape = draw.shape(rank, 10000);
  if (draw.percent(2)) shape[draw.below(rank)] = 0;
  Chain chain(type, kNoOpset, shape, false);
  Spec spec = chain.end_with(draw_stage(draw, chain.input()));
  if (draw.percent(45))
    spec.common.set("values", draw.pick({"large", "large", "count", "special"}));
  return spec;
}

}  // namespace opdiff
