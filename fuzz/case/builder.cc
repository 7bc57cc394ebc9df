#include "fuzz/case/builder.h"

#include <bit>
#include <cctype>
#include <cmath>

#include "fuzz/case/size_limit.h"
#include "fuzz/case/values.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/inference.h"
#include "reference_ops/ops/nodes.h"

namespace opdiff {
namespace {

// 0 if only the data decides it, or the node is not valid.
int64_t elements_of_result(const Node& node, const Graph& graph, const NamedTensors& values) {
  ValueInfos known;
  for (const auto& [name, value] : values) known.emplace(name, ValueInfo::of(value));
  try {
    const std::vector<ValueInfo> results = infer_node(node, graph, known);
    return results.empty() ? 0 : element_count(results[0].shape);
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace
namespace {

Attribute attribute_for(const Stage& stage, const Key& key) {
  switch (key.kind) {
    case ValueKind::kInts:
      return stage.ints(key.name);
    case ValueKind::kInt:
      return stage.integer(key.name);
    case ValueKind::kFloat:
      return stage.real(key.name, 0);
    case ValueKind::kFloats:
      return stage.floats(key.name);
    case ValueKind::kWords:
      return stage.words(key.name);
    default:
      const std::string word = stage.text(key.name);
      return std::isdigit(word[0]) != 0 ? Attribute(parse_int(word)) : Attribute(word);
  }
}

}  // namespace

Attributes attributes_of(const Stage& stage) {
  Attributes attributes;
  for (const Key& key : stage.keys()) {
    if (key.role == KeyRole::kAttribute && stage.has(key.name)) {
      attributes.emplace(key.name, attribute_for(stage, key));
    }
  }
  return attributes;
}

Builder::Builder(const Spec& spec, int64_t call, const Builder* before)
    : spec_(&spec),
      call_(call),
      params_(spec.common.text("params")),
      seed_(spec.common.integer("seed", 0)) {
  graph_.opset = spec.opset();
  if (before && spec.common.has("carry") && params_ != "frozen") carried_ = before->left_;
}

void Builder::require_opset(int since, std::string_view what) const {
  OPDIFF_REQUIRE(opset() >= since, "{} needs opset {}, but the case has opset {}", what, since,
                 opset());
}

void Builder::require_ordinary_values() const {
  require_no_subnormals();
  OPDIFF_REQUIRE(style() != "nonfinite", "values=nonfinite is for stages that do no arithmetic");
}

void Builder::require_no_subnormals() const {
  OPDIFF_REQUIRE(style() != "special", "values=special is for stages that only move data");
}

Tensor Builder::weights(std::string_view key, const Shape& shape, double scale) const {
  return weights(key, spec_->type(), shape, "uniform", scale);
}

Tensor Builder::weights(std::string_view key, ElementType type, const Shape& shape,
                        std::string_view style, double scale) const {
  return make_values({seed_, key, params_ == "input" ? call_ : 0, style, scale}, type, shape);
}

Tensor Builder::states(std::string_view key, const Shape& shape, double scale) const {
  return make_values({seed_, key, state_call(), "uniform", scale}, spec_->type(), shape);
}

std::string Builder::data(std::string_view name, const Shape& shape, const Strings& symbols) {
  return data(name, spec_->type(), shape, symbols);
}

std::string Builder::data(std::string_view name, ElementType type, const Shape& shape,
                          const Strings& symbols) {
  return input(name, make_values({seed_, name, call_, style(), 2}, type, shape), symbols);
}

std::string Builder::state(std::string_view name, Tensor value, const Strings& symbols) {
  return params_ == "frozen" ? constant(name, std::move(value))
                             : input(name, std::move(value), symbols);
}

std::string Builder::parameter(std::string_view name, Tensor value) {
  if (params_ == "input") return input(name, std::move(value), {});
  if (params_ != "node") return constant(name, std::move(value));
  if (!value.type_info().is_float()) require_opset(9, "an integer Constant");
  return add(constant_node(std::string(name), std::move(value)))[0];
}

std::string Builder::constant(std::string_view name, Tensor value) {
  std::string chosen = free_name(name);
  graph_.constants.emplace(chosen, value);
  values_.emplace(chosen, std::move(value));
  return chosen;
}

Strings Builder::add(Node node) {
  for (std::string& name : node.outputs) {
    if (!name.empty()) name = free_name(name);
  }
  node.name = fmt::format("{}_{}", lower_case(node.op_type), graph_.nodes.size());
  if (SizeLimit::applies()) {
    OPDIFF_REQUIRE(elements_of_result(node, graph_, values_) <= SizeLimit::kMostElements,
                   "the result of {} is too large for a derived case", node.name);
  }
  evaluate_node(node, graph_, values_);
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

std::string Builder::add(std::string_view op_type, Strings inputs, Attributes attributes) {
  return add(Node{std::string(op_type), std::move(inputs), {"Y"}, std::move(attributes)})[0];
}

std::string Builder::add_with_axes(std::string_view op_type, const std::string& x, const Ints& axes,
                                   int input_since, Attributes attributes) {
  if (opset() >= input_since) {
    return add(op_type, {x, constant("axes", Tensor::list(axes))}, std::move(attributes));
  }
  attributes.emplace("axes", axes);
  return add(op_type, {x}, std::move(attributes));
}

void Builder::output(const std::string& name) {
  Port port = Port::like(name, value(name));
  if (spec_->common.has("dynamic")) port.dimensions = std::vector<Dimension>(value(name).rank());
  // The chain's own result comes before the states of a recurrent stage.
  const bool is_state = name.starts_with("Y_");
  graph_.outputs.insert(is_state ? graph_.outputs.end() : graph_.outputs.begin(), std::move(port));
}

const Tensor* Builder::carried(const std::string& key) const {
  const auto found = carried_.find(key);
  return found == carried_.end() ? nullptr : &found->second;
}

Tensors Builder::outputs() const {
  Tensors tensors;
  for (const Port& port : graph_.outputs) tensors.push_back(value(port.name));
  return tensors;
}

std::string Builder::free_name(std::string_view wish) const {
  std::string name(wish);
  for (int count = 2; values_.contains(name) || graph_.declared.contains(name); ++count)
    name = fmt::format("{}{}", wish, count);
  return name;
}

std::string Builder::input(std::string_view name, Tensor value, const Strings& symbols) {
  std::string chosen = free_name(name);
  std::vector<Dimension> dimensions;
  for (const int64_t length : value.shape()) {
    const std::string symbol = dimensions.size() < symbols.size() ? symbols[dimensions.size()] : "";
    const bool symbolic = spec_->common.has("dynamic") && !symbol.empty();
    dimensions.push_back(symbolic ? Dimension{{}, symbol} : Dimension{length});
  }
  graph_.inputs.push_back({chosen, value.type(), std::move(dimensions)});
  inputs_.emplace(chosen, value);
  values_.emplace(chosen, std::move(value));
  return chosen;
}

std::string add_single_node(Builder& builder, const Stage& stage, const std::string& x) {
  return builder.add(stage.kind().op_type, {x}, attributes_of(stage));
}

double fan_in_scale(int64_t terms) {
  return std::ldexp(2.0, -static_cast<int>(std::bit_width(static_cast<uint64_t>(terms))) / 2);
}

}  // namespace opdiff
