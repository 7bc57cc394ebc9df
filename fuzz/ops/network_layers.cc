#include "fuzz/ops/network_layers.h"

#include "fuzz/case/build.h"
#include "fuzz/case/key_parts.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

Spec draw_until_valid(Draw& draw, const std::function<Spec(Draw&)>& draw_case) {
  constexpr int kMostTries = 1000;
  std::string reason;
  for (int tries = 0; tries < kMostTries; ++tries) {
    try {
      Spec spec = draw_case(draw);
      build(spec);
      return spec;
    } catch (const Error& error) {
      reason = error.what();
    }
  }
  throw std::logic_error("a generator draws no valid case: " + reason);
}

Shape draw_images(Draw& draw, int64_t elements) {
  Shape shape(draw.pick({3, 4, 4, 4, 4, 4, 5}));
  shape[0] = draw.pick({1, 1, 1, 2, 3});
  // Blocked layouts take only whole vectors of channels.
  shape[1] = draw.percent(15) ? draw.pick({4, 8, 16, 16, 24, 32, 64}) : draw.length();
  for (size_t axis = 2; axis < shape.size(); ++axis) shape[axis] = draw.between(1, 9);
  shape.back() = draw.length() + draw.below(5);
  draw.limit(shape, elements);
  return shape;
}

Shape draw_rows(Draw& draw, int64_t elements) {
  Shape shape = draw.shape(draw.pick({1, 2, 2, 3, 3, 3, 4, 4, 5}), elements);
  if (draw.percent(50)) shape.back() = draw.length() + draw.below(5);
  draw.limit(shape, elements);
  return shape;
}

Spec LayerDrawer::operator()(Draw& draw) const {
  using enum ElementType;
  return draw_until_valid(draw, [this](Draw& draw) {
    const ElementType type = draw.percent(82)
                                 ? kFloat32
                                 : draw.pick({kFloat16, kFloat16, kFloat16, kFloat64, kBfloat16});
    const int opset = draw.opset(std::max(since, type == kBfloat16 ? 22 : 1));
    // float64 is evaluated in MPFR throughout, so it stays small.
    Chain chain(type, opset, draw_shape(draw, type == kFloat64 ? 60 : 2500), false);
    Spec spec = chain.end_with(draw_stage(draw, chain.input()));
    if (draw.percent(35)) {
      // The squares of large values overflow float16, and 16 bits cannot resolve an offset.
      spec.common.set("values", info(type).bits == 16
                                    ? draw.pick({"grid", "sparse", "negative"})
                                    : draw.pick({"grid", "sparse", "large", "large", "negative",
                                                 "positive", "wide"}));
    }
    return spec;
  });
}

void add_layer(OperatorCases& cases, StageKind kind, std::string_view group, size_t weight,
               std::function<Spec(Draw&)> draw_case) {
  kind.name = lower_case(kind.op_type);
  if (kind.family.empty()) kind.family = kind.name;
  kind.keys = key_parts::on_tensor(std::move(kind.keys));
  cases.families.push_back({.name = kind.family,
                            .group = std::string(kind.family == group ? "" : group),
                            .weight = weight,
                            .onnx = onnx_generator(std::move(draw_case))});
  cases.stages.push_back(std::move(kind));
}

Keys layer_keys(std::string_view op_type, const Words& numbers, const Words& left_out) {
  using namespace key_parts;
  Keys keys;
  for (Key& key : attribute_keys(op_type)) {
    if (contains(left_out, key.name)) continue;
    if (contains(numbers, key.name)) key = {key.name, kInt, kAttribute, {}, key.implied};
    if (key.name == "kernel_shape") key = always_given(key);
    if (key.name == "auto_pad") key.neutral = {"VALID"};
    keys.push_back(std::move(key));
  }
  return keys;
}

Key& key_in(Keys& keys, std::string_view name) {
  return keys.at(std::ranges::find(keys, name, &Key::name) - keys.begin());
}

Tensor with_each(const Tensor& tensor, const std::function<double(double)>& change) {
  std::vector<double> values = tensor.reals();
  for (double& value : values) value = change(value);
  return Tensor::from_reals(tensor.type(), tensor.shape(), values);
}

}  // namespace opdiff
