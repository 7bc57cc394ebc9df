#include "fuzz/case/tflite/stages.h"

#include "fuzz/case/stages.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

using enum ElementType;

std::string builtin_of(const Stage& stage) {
  std::string name(without_prefix(stage.op));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::toupper(c); });
  return name;
}

void require_rank(const TfliteBuilder& builder, const std::string& x, int64_t highest) {
  const int64_t rank = builder.value(x).rank();
  OPDIFF_REQUIRE(rank >= 1 && rank <= highest,
                 "its input must have a rank from 1 to {}, but has {}", highest, rank);
}

std::string add_slice(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_rank(builder, x, 5);
  const ElementType index = stage.text("index") == "int64" ? kInt64 : kInt32;
  return builder.move("SLICE", {x, builder.list("begin", stage.ints("begin"), index),
                                builder.list("size", stage.ints("size"), index)});
}

// What the runtimes leave undefined.
void check_strided_slice(const Stage& stage, const Shape& shape, const Ints& strides) {
  const Ints begin = stage.ints("begin");
  const Ints end = stage.ints("end");
  OPDIFF_REQUIRE(!begin.empty() && begin.size() <= 8,
                 "it needs begin= and end=, with 1 to 8 entries");
  int64_t masks = 0;
  for (const std::string_view key : kMaskKeys) masks |= stage.integer(key, 0);
  OPDIFF_REQUIRE(masks >= 0 && masks >> begin.size() == 0,
                 "a mask has a bit past the {} entries of begin", begin.size());
  const int64_t shrunk = stage.integer("shrink_axis_mask", 0);
  const int64_t ellipsis = stage.integer("ellipsis_mask", 0);
  const int64_t added = stage.integer("new_axis_mask", 0);
  OPDIFF_REQUIRE((ellipsis & added) == 0 && (shrunk & (ellipsis | added)) == 0,
                 "an entry may be only one of an ellipsis, a new axis and a shrunk axis");
  OPDIFF_REQUIRE(std::ssize(shape) + std::popcount(static_cast<uint64_t>(added)) <= 5,
                 "with its new axes, the input must have at most 5");
  for (size_t k = 0; k < std::min(strides.size(), begin.size()); ++k) {
    OPDIFF_REQUIRE((shrunk >> k & 1) == 0 || strides[k] == 1, "a shrunk axis needs a stride of 1");
    if (!stage.has("offset")) continue;
    OPDIFF_REQUIRE(masks == 0 && k < std::min(shape.size(), end.size()) && strides[k] > 0 &&
                       begin[k] >= 0 && begin[k] <= shape[k] && end[k] >= 0 &&
                       end[k] <= shape[k] - begin[k],
                   "offset=1 needs positive strides, no mask, and ranges within the input");
  }
}

std::string add_strided_slice(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_rank(builder, x, 5);
  const Ints strides =
      stage.has("strides") ? stage.ints("strides") : Ints(stage.ints("begin").size(), 1);
  check_strided_slice(stage, builder.shape(x), strides);
  return builder.move("STRIDED_SLICE",
                      {x, builder.list("begin", stage.ints("begin")),
                       builder.list("end", stage.ints("end")), builder.list("strides", strides)},
                      attributes_of(stage));
}

std::string add_transpose(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_rank(builder, x, 8);
  const Ints perm = stage.has("perm") ? stage.ints("perm") : reversed_axes(builder.value(x).rank());
  OPDIFF_REQUIRE(std::ranges::min(perm) >= 0, "perm must not be negative, but is {}",
                 to_text(perm));
  return builder.move("TRANSPOSE", {x, builder.list("perm", perm)});
}

std::string add_resize(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const bool nearest = stage.op == "tfl.resize_nearest";
  if (!nearest && builder.type() == kFloat32) require_ordinary_values(builder);
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  return builder.move(nearest ? "RESIZE_NEAREST_NEIGHBOR" : "RESIZE_BILINEAR",
                      {x, builder.list("size", stage.ints("size"))}, attributes_of(stage));
}

std::string add_fully_connected(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() >= 2, "its input must have rank 2 or more, but has shape {}",
                 to_text(shape));
  const int64_t units = stage.integer("n");
  const double range = fan_in_scale(shape.back());
  const Dense dense(builder, stage, builder.reals("M", {units, shape.back()}, range), range,
                    stage.has("bias") ? builder.reals("C", {units}, 1) : Tensor(), builder.like(x));
  Attributes attributes = attributes_of(stage);
  if (shape.size() > 2) attributes.emplace("keep_num_dims", int64_t{1});
  return builder.add("FULLY_CONNECTED", {x, dense.weights, dense.biases}, builder.ranging(-3, 3),
                     attributes);
}

std::string add_binary(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  Shape shape = builder.shape(x);
  if (stage.has("broadcast")) shape = {shape.back()};
  const std::string operand =
      builder.stored("operand", builder.reals("addend", shape, 1), builder.ranging(-1, 1));
  return builder.add(builtin_of(stage), {x, operand}, builder.ranging(-3, 3), attributes_of(stage));
}

std::string add_glue(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_rank(builder, x, 5);
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  if (stage.op == "tfl.concat") {
    return builder.move("CONCATENATION",
                        {x, builder.data_like("skip", Declaration(builder.like(x)))},
                        attributes_of(stage));
  }
  require_arithmetic(builder);
  if (stage.op == "tfl.quantize") return builder.add("QUANTIZE", {x}, builder.ranging(-2, 2));
  if (stage.op == "tfl.fully_connected") return add_fully_connected(builder, stage, x);
  return is_one_of(stage.op, {"tfl.logistic", "tfl.tanh"})
             ? add_activation(builder, builtin_of(stage), x)
             : add_binary(builder, stage, x);
}

}  // namespace

Dense::Dense(TfliteBuilder& builder, const Stage& stage, const Tensor& matrix, double range,
             const Tensor& bias, const Declaration& input) {
  OPDIFF_REQUIRE(builder.is_quantized() || !stage.has("per_channel"),
                 "per_channel needs int8 data");
  const Declaration declared =
      builder.for_weights(builder.type(), range, stage.has("per_channel") ? matrix.shape()[0] : 1);
  const Declaration of_bias =
      for_bias(builder.is_quantized() ? kInt32 : kFloat32, declared, scale_of(input));
  weights = builder.stored("W", matrix, declared);
  if (bias.size() > 0) biases = builder.stored("B", bias, of_bias);
}

std::string add_activation(TfliteBuilder& builder, std::string_view op, const std::string& x) {
  return builder.add(op, {x},
                     op == "TANH" ? builder.fixed(0x1p-7F, 0) : builder.fixed(0x1p-8F, -128));
}

void require_arithmetic(const TfliteBuilder& builder) {
  OPDIFF_REQUIRE(builder.type() == kFloat32 || builder.type() == kInt8,
                 "it needs float32 or int8 data, but the case has {}", name_of(builder.type()));
  require_ordinary_values(builder);
}

std::string add_stage(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const std::string_view op = without_prefix(stage.op);
  if (is_recurrent(op)) {
    const Shape sizes = stage.sequence_sizes(builder.shape(x));
    OPDIFF_REQUIRE(element_count(sizes) > 0 && stage.integer("hidden") > 0, "no size may be 0");
    element_count(Shape{stage.integer("hidden"), stage.integer("width"), 8});
    OPDIFF_REQUIRE(!builder.spec().common.has("dynamic"), "its shapes cannot be dynamic");
    OPDIFF_REQUIRE(stage.real("gain", 1) > 0, "gain must be above 0");
    require_ordinary_values(builder);
    if (op == "gru") return add_gru(builder, stage, x);
    return stage.text("operator") == "basic" ? add_basic_lstm(builder, stage, x)
                                             : add_lstm(builder, stage, x);
  }
  if (op == "slice") return add_slice(builder, stage, x);
  if (op == "strided_slice") return add_strided_slice(builder, stage, x);
  if (op == "transpose") return add_transpose(builder, stage, x);
  return op.starts_with("resize") ? add_resize(builder, stage, x) : add_glue(builder, stage, x);
}

}  // namespace opdiff
