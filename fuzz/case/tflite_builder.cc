#include "fuzz/case/tflite_builder.h"

#include <cmath>

#include "fuzz/case/values.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

using enum ElementType;

double power_of_two_above(double x) { return std::ldexp(1.0, std::ilogb(x) + 1); }

Tensor quantized(const Tensor& reals, const Declaration& declared) {
  const Quantization& q = declared.quantization;
  std::vector<double> values = reals.reals();
  // Symmetric weights leave out the lowest value.
  const double lowest = q.scales.empty() || q.zero_points[0] != 0
                            ? -HUGE_VAL
                            : -static_cast<double>(info(declared.type).highest());
  for (size_t i = 0; !q.scales.empty() && i < values.size(); ++i) {
    const size_t row = i * q.scales.size() / values.size();
    values[i] = std::max(
        std::round(values[i] / q.scales[row]) + static_cast<double>(q.zero_points[row]), lowest);
  }
  return Tensor::from_reals(declared.type, reals.shape(), values);
}

}  // namespace

TfliteBuilder::TfliteBuilder(const Spec& spec, int64_t call, const Builder* before)
    : Builder(spec, call, before) {
  graph_.format = Format::kTflite;
  for (const char* key : {"opset", "carry"})
    OPDIFF_REQUIRE(!spec.common.has(key), "a TFLite case has no {}", key);
  OPDIFF_REQUIRE(is_one_of(params_, {"", "initializer", "input"}), "a TFLite case has no params={}",
                 params_);
  OPDIFF_REQUIRE(contains(kTfliteTypes, type()), "a TFLite case has no {} data", name_of(type()));
  for (const char* key : {"quantization", "io"}) {
    OPDIFF_REQUIRE(is_quantized() || !spec.common.has(key), "{} needs int8, uint8 or int16 data",
                   key);
  }
}

bool TfliteBuilder::is_quantized() const {
  return info(type()).is_integer() && info(type()).bits <= 16;
}

Declaration TfliteBuilder::ranging(double low, double high) const {
  if (!is_quantized()) return {type()};
  const std::string style = spec().common.text("quantization");
  const double factor = style == "tight" ? 0.25 : style == "wide" ? 8 : 1;
  const std::vector<double> noise = jitter(2);
  low *= factor * (1 + noise[0] / 4);
  high *= factor * (1 + noise[1] / 4);
  const bool symmetric = type() == kInt16 || style == "symmetric" || style == "powers";
  if (symmetric) low = -(high = std::max(-low, high));
  if (!symmetric && style == "lopsided") (noise[0] < 0 || low == 0 ? low : high) = 0;
  const double steps = std::ldexp(1.0, info(type()).bits) - 1;
  const double scale = (high - low) / steps;
  const int64_t above_lowest = std::llround(symmetric ? steps / 2 : -low / scale);
  return fixed(static_cast<float>(style == "powers" ? power_of_two_above(scale) : scale),
               info(type()).lowest() + above_lowest);
}

Declaration TfliteBuilder::fixed(float scale, int64_t zero_point) const {
  return is_quantized() ? Declaration{type(), {}, {{scale}, {zero_point}}} : Declaration{type()};
}

Declaration TfliteBuilder::for_weights(ElementType type, double range, int64_t rows) const {
  Declaration declared{type};
  if (type == kFloat32) return declared;
  for (const double noise : jitter(rows)) {
    const double scale = range * (1.125 + noise / 8) / static_cast<double>(info(type).highest());
    declared.quantization.scales.push_back(static_cast<float>(
        spec().common.text("quantization") == "powers" ? power_of_two_above(scale) : scale));
    declared.quantization.zero_points.push_back(0);
  }
  return declared;
}

Tensor TfliteBuilder::reals(std::string_view key, const Shape& shape, double scale,
                            bool of_call) const {
  return make_values({seed_, key, of_call ? call_ : 0, "uniform", scale}, kFloat32, shape);
}

void TfliteBuilder::require_arithmetic() const {
  OPDIFF_REQUIRE(type() == kFloat32 || type() == kInt8,
                 "it needs float32 or int8 data, but the case has {}", name_of(type()));
  require_ordinary_values();
}

void TfliteBuilder::require_rank(const std::string& x, int64_t highest) const {
  const int64_t rank = value(x).rank();
  OPDIFF_REQUIRE(rank >= 1 && rank <= highest,
                 "its input must have a rank from 1 to {}, but has {}", highest, rank);
}

std::string TfliteBuilder::data(std::string_view name, const Shape& shape) {
  // Only values=large fills the range of int16.
  const bool is_sparse_in_range =
      type() == kInt16 && spec().common.text("values") != "large" && !spec().common.has("io");
  Declaration declared = is_sparse_in_range ? ranging(-512, 512) : ranging(-2, 2);
  declared.shape = shape;
  return data_like(name, declared);
}

std::string TfliteBuilder::data_like(std::string_view name, const Declaration& declared) {
  const bool arrives_as_float = spec().common.has("io");
  if (arrives_as_float) require_ordinary_values();
  const Declaration arriving = arrives_as_float ? Declaration{} : declared;
  const std::string style = spec().common.text("values", "uniform");
  const std::string x = declare(
      input(name, make_values({seed_, name, call_, style, 2}, arriving.type, declared.shape), {}),
      arriving, true);
  graph_.inputs.back() = like(x).as_port(x);
  return arrives_as_float ? add("QUANTIZE", {x}, declared, {}, name) : x;
}

std::string TfliteBuilder::stored(std::string_view name, const Tensor& reals,
                                  const Declaration& declared) {
  return declare(constant(name, quantized(reals, declared)), declared);
}

std::string TfliteBuilder::fed(std::string_view name, const Tensor& reals,
                               const Declaration& declared) {
  return declare(input(name, quantized(reals, declared), {}), declared);
}

std::string TfliteBuilder::list(std::string_view name, const Ints& values, ElementType type) {
  const Tensor list = Tensor::list(values, type);
  OPDIFF_REQUIRE(list.ints() == values, "{} must fit {}, but is {}", name, name_of(type),
                 to_text(values));
  return declare(parameter(name, list), {type});
}

std::string TfliteBuilder::int32s(const Shape& shape, const Ints& values) {
  return declare(constant("ints", Tensor::from_ints(kInt32, shape, values)), {kInt32});
}

std::string TfliteBuilder::variable(std::string_view name, const Declaration& declared) {
  std::string chosen = free_name(name);
  values_.emplace(chosen, quantized(Tensor(kFloat32, declared.shape), declared));
  graph_.variables.push_back({chosen, chosen});
  return declare(chosen, declared);
}

void TfliteBuilder::update(const std::string& variable, const std::string& updated) {
  std::ranges::find(graph_.variables, variable, &Variable::name)->updated = updated;
}

std::string TfliteBuilder::unused(std::string_view name, const Declaration& declared) {
  const std::string chosen = free_name(name);
  values_.emplace(chosen, Tensor(declared.type, declared.shape));
  return declare(chosen, declared);
}

Strings TfliteBuilder::add(Node node, const std::vector<Declaration>& results) {
  node.op_type.insert(0, kTflitePrefix);
  node.name = std::to_string(graph_.nodes.size());
  for (size_t k = 0; k < results.size(); ++k) {
    node.outputs[k] = free_name(node.outputs[k]);
    graph_.declared.emplace(node.outputs[k], results[k]);
  }
  evaluate_node(node, graph_, values_);
  for (size_t k = 0; k < results.size(); ++k) declare(node.outputs[k], results[k], true);
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

std::string TfliteBuilder::add(std::string_view op, Strings inputs, Declaration result,
                               Attributes attributes, std::string_view name) {
  return add({std::string(op), std::move(inputs), {std::string(name)}, std::move(attributes)},
             {std::move(result)})[0];
}

std::string TfliteBuilder::move(std::string_view op, Strings inputs, Attributes attributes,
                                std::string_view name) {
  Declaration result = like(inputs.at(0));
  return add(op, std::move(inputs), std::move(result), std::move(attributes), name);
}

void TfliteBuilder::output(const std::string& name) {
  const bool is_state = name.starts_with("Y_");
  const std::string result =
      spec().common.has("io") ? add("DEQUANTIZE", {name}, {}, {}, is_state ? name : "Y") : name;
  graph_.outputs.insert(is_state ? graph_.outputs.end() : graph_.outputs.begin(),
                        like(result).as_port(result));
}

TfliteBuilder TfliteBuilder::nested(const Strings& names) const {
  TfliteBuilder inner(spec(), call_, nullptr);
  for (const std::string& name : names) {
    inner.declare(inner.input(name, value(name), {}), like(name));
    inner.graph_.inputs.back().dimensions.reset();
  }
  return inner;
}

Subgraph TfliteBuilder::as_subgraph(const Strings& outputs) const {
  Graph graph = graph_;
  for (const std::string& name : outputs) graph.outputs.push_back({name, like(name).type});
  return std::make_shared<const Graph>(std::move(graph));
}

std::vector<double> TfliteBuilder::jitter(int64_t count) const {
  return reals(fmt::format("scale{}", graph_.declared.size()), {count}, 1).reals();
}

std::string TfliteBuilder::declare(const std::string& name, Declaration declared, bool may_grow) {
  declared.shape = shape(name);
  declared.signature.assign(may_grow && spec().common.has("dynamic") ? declared.shape.size() : 0,
                            -1);
  graph_.declared.insert_or_assign(name, std::move(declared));
  return name;
}

Tensor block_of(const Tensor& blocks, int64_t index, const Shape& shape) {
  const int64_t bytes = element_count(shape) * blocks.type_info().bytes();
  return Tensor::from_bytes(blocks.type(), shape,
                            std::string(blocks.bytes().substr(index * bytes, bytes)));
}

Tensor scaled_sum(const Tensor& a, double factor, const Tensor& b) {
  std::vector<double> values = a.reals();
  for (int64_t i = 0; i < b.size(); ++i) values[i] += factor * b.real_at(i);
  return Tensor::from_reals(kFloat32, a.shape(), values);
}

Declaration for_bias(ElementType type, const Declaration& weights, float input_scale) {
  if (type == kFloat32) return {};
  Declaration declared{type, {}, weights.quantization};
  for (float& scale : declared.quantization.scales) scale *= input_scale;
  std::ranges::fill(declared.quantization.zero_points, 0);
  return declared;
}

float scale_of(const Declaration& declared) {
  return declared.quantization.scales.empty() ? 1 : declared.quantization.scales[0];
}

}  // namespace opdiff
