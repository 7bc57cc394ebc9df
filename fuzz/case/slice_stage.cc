#include <algorithm>

#include "fuzz/case/stages.h"

namespace opdiff {

std::string add_slice(Builder& builder, const Stage& stage, const std::string& x) {
  const size_t rank = builder.shape(x).size();
  OPDIFF_REQUIRE(stage.has("starts") && stage.has("ends"), "it needs starts= and ends=");
  OPDIFF_REQUIRE(stage.has("axes") || stage.ints("starts").size() == rank,
                 "without axes, starts must have an entry for each of {} axes, but has {}", rank,
                 stage.ints("starts").size());
  if (std::ranges::any_of(stage.ints("axes"), [](int64_t axis) { return axis < 0; })) {
    builder.require_opset(11, "a negative axis");
  }
  const bool narrow = stage.text("index") == "int32";
  if (narrow || stage.has("steps")) builder.require_opset(10, narrow ? "index=int32" : "steps");
  Strings inputs{x};
  Attributes attributes;
  for (const char* key : {"starts", "ends", "axes", "steps"}) {
    const Ints values = stage.ints(key);
    if (values.empty()) {
      inputs.emplace_back();
    } else if (builder.opset() < 10) {
      attributes.emplace(key, values);
    } else {
      const Tensor list = Tensor::list(values, narrow ? ElementType::kInt32 : ElementType::kInt64);
      OPDIFF_REQUIRE(list.ints() == values, "{} must fit int32, but is {}", key, to_text(values));
      inputs.push_back(builder.parameter(key, list));
    }
  }
  while (inputs.back().empty()) inputs.pop_back();
  return builder.add("Slice", inputs, attributes);
}

std::string add_range(Builder& builder, const std::string& x, int64_t axis, int64_t start,
                      int64_t end) {
  if (builder.opset() < 10) {
    return builder.add("Slice", {x},
                       {{"starts", Ints{start}}, {"ends", Ints{end}}, {"axes", Ints{axis}}});
  }
  return builder.add("Slice", {x, builder.constant("starts", Tensor::list({start})),
                               builder.constant("ends", Tensor::list({end})),
                               builder.constant("axes", Tensor::list({axis}))});
}

}  // namespace opdiff
