#include <algorithm>

#include "fuzz/generate/chain.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

// Changing it changes the cases of every seed, and so kGeneratorVersion.
constexpr int kNewestOpsetDrawn = 28;

// Mostly the recent ones that all backends load and that have every attribute.
int draw_opset(Draw& draw, int lowest) {
  const int64_t roll = draw.below(100);
  const int64_t opset = roll < 66   ? draw.between(18, 22)
                        : roll < 90 ? draw.between(10, 17)
                        : roll < 95 ? draw.between(1, 9)
                        : roll < 99 ? draw.between(23, 25)
                                    : draw.between(26, kNewestOpsetDrawn);
  return opset >= lowest ? static_cast<int>(opset) : lowest + static_cast<int>(draw.below(2));
}

ElementType draw_any_type(Draw& draw, ElementType newest) {
  std::vector<ElementType> types;
  for (const TypeInfo& type : all_types()) {
    if (type.type <= newest) types.push_back(type.type);
  }
  return draw.pick(types);
}

// A long sequence, a large batch, or all three sizes past their first tile at once.
Shape large_recurrent_sizes(Draw& draw) {
  const int64_t roll = draw.below(4);
  if (roll >= 2) return {draw.between(9, 24), draw.between(5, 18), draw.between(17, 40)};
  Shape sizes{draw.between(1, 2), draw.between(1, 2), draw.between(1, 3)};
  sizes[roll] = draw.pick({260, 515, 1030});
  return sizes;
}

// Past what a 16-bit index or a cache tile holds, in one axis or in all.
void enlarge(Draw& draw, Shape& shape) {
  draw.limit(shape, 6);
  const int64_t axis = draw.below(std::ssize(shape));
  shape[axis] = draw.pick<int64_t>({520, 1030, 4100, 66000 / element_count(shape) + 1, 66000});
  if (shape[axis] < 1000 && shape.size() > 1)
    shape[(axis + 1) % shape.size()] = draw.between(65, 140);
}

Spec recurrent_case(Draw& draw, std::string_view op) {
  const ElementType type =
      draw.percent(88) ? kFloat32 : draw.pick({kFloat16, kFloat16, kFloat64, kBfloat16});
  const int opset = draw_opset(draw, type == kBfloat16 ? 22 : 1);
  // Steps, batch and hidden. float64 is evaluated in MPFR throughout, so it stays small.
  Shape sizes = draw.shape(3, type == kFloat64 ? 100 : 2500);
  if (type != kFloat64 && draw.percent(4)) sizes = large_recurrent_sizes(draw);
  if (draw.percent(2)) sizes[draw.below(2)] = 0;
  const int64_t input = type == kFloat64 ? draw.between(1, 9) : draw.length();
  Chain chain(type, opset, {sizes[0], sizes[1], input}, false);
  Spec spec = chain.end_with(draw_recurrent(draw, op, chain.setting(), sizes[2]));
  // Large values saturate the gates. Any other function would just grow with them.
  const bool saturates = !spec.stages[0].has("activations") || sizes[0] <= 1;
  if (draw.percent(14) && !spec.stages[0].has("gain")) {
    spec.common.set("values", draw.pick({"positive", "grid", "sparse",
                                         saturates && info(type).bits >= 32 ? "large" : "grid"}));
  }
  return spec;
}

Spec movement_case(Draw& draw, bool slices) {
  const ElementType type =
      draw.percent(55) ? kFloat32 : draw_any_type(draw, slices ? kBfloat16 : kInt2);
  const int opset = draw_opset(draw, transpose_opset_for(type));
  const int64_t rank = slices ? draw.pick({1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7})
                              : draw.pick({0, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8});
  Shape shape = draw.shape(rank, 20000);
  if (rank > 0 && draw.percent(2)) enlarge(draw, shape);
  if (rank > 0 && draw.percent(4)) shape[draw.below(rank)] = 0;
  Chain chain(type, opset, shape, false);
  Spec spec = chain.end_with(slices ? draw_slice(draw, chain.setting())
                                    : draw_transpose(draw, chain.setting()));
  if (draw.percent(45))
    spec.common.set("values", draw.pick({"special", "special", "count", "large"}));
  return spec;
}

Spec resize_case(Draw& draw) {
  const int64_t roll = draw.below(100);
  ElementType type = roll < 68   ? kFloat32
                     : roll < 93 ? draw.pick({kUint8, kInt8, kInt8, kInt32, kFloat16, kFloat64})
                                 : draw_any_type(draw, kBfloat16);
  const int opset = draw_opset(draw, transpose_opset_for(type));
  if (opset < 7) type = kFloat32;
  const int64_t rank = opset < 7 ? 4 : draw.pick({1, 2, 2, 3, 4, 4, 4, 4, 4, 4, 5});
  Shape shape = draw.shape(rank, type == kFloat64 ? 60 : 1500);
  // Batch and channels are mostly few, which leaves room for the resized axes.
  for (int64_t axis = 0; axis + 2 < rank; ++axis) {
    if (draw.percent(60)) shape[axis] = std::min<int64_t>(shape[axis], draw.between(1, 2));
  }
  if (type != kFloat64 && draw.percent(2)) {
    draw.limit(shape, 3);
    shape[rank - 1 - draw.below(std::min<int64_t>(rank, 2))] = draw.pick({520, 1030, 2100});
  }
  if (draw.percent(2)) shape[0] = 0;
  Chain chain(type, opset, shape, false);
  Spec spec = chain.end_with(opset < 10 ? draw_upsample(draw, chain.setting())
                                        : draw_resize(draw, chain.setting()));
  const bool copies = spec.stages[0].text("mode", "nearest") == "nearest";
  if (draw.feature()) {
    spec.common.set(
        "values", draw.pick({"positive", "grid", "sparse", "large", copies ? "special" : "count"}));
  }
  return spec;
}

}  // namespace

Spec draw_single(Draw& draw, std::string_view family) {
  if (is_recurrent(family)) return recurrent_case(draw, family);
  return family == "resize" ? resize_case(draw) : movement_case(draw, family == "slice");
}

}  // namespace opdiff
