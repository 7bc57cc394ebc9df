#include "fuzz/ops/fusion/formula_writer.h"

#include <cctype>

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/fusion/fusion.h"
#include "fuzz/ops/onnx/node_cases.h"
#include "reference_ops/core/collections.h"

namespace opdiff::fusion {
namespace {

std::string builtin_for(std::string_view op_type) {
  static const std::map<std::string_view, std::string> renamed{
      {"Sigmoid", "LOGISTIC"}, {"Max", "MAXIMUM"},   {"Min", "MINIMUM"},
      {"ReduceMean", "MEAN"},  {"ReduceSum", "SUM"}, {"ReduceMax", "REDUCE_MAX"}};
  if (renamed.contains(op_type)) return renamed.at(op_type);
  std::string name(op_type);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

}  // namespace

FormulaWriter::FormulaWriter(Builder& builder, const Stage& stage, const std::string& x)
    : builder_(builder),
      stage_(stage),
      x_(x),
      shape_(builder.shape(x)),
      type_(builder.spec().type()) {
  require_fusable(builder, x);
}

FormulaWriter::FormulaWriter(TfliteBuilder& builder, const Stage& stage, const std::string& x)
    : FormulaWriter(static_cast<Builder&>(builder), stage, x) {
  tflite_ = &builder;
  builder.require_rank(x, 4);
}

std::string FormulaWriter::x() {
  if (!names("foreign", ++uses_)) return x_;
  return tflite_ ? tflite_->data("other", shape_) : builder_.data("other", shape_);
}

std::string FormulaWriter::weights(std::string_view name, const Shape& shape, double scale) {
  return store(name, builder_.weights(name, shape, scale));
}

std::string FormulaWriter::apply(std::string_view op_type, Strings inputs, Attributes attributes) {
  if (inputs.size() == 2 && op_type != "Reshape" && names("swap", ++pairs_))
    std::swap(inputs[0], inputs[1]);
  return counted(add_node(op_type, std::move(inputs), std::move(attributes)));
}

std::string FormulaWriter::reduce(std::string_view op_type, const std::string& x, const Ints& axes,
                                  bool keepdims) {
  const int64_t keeps = keepdims ? 1 : 0;
  if (tflite_) {
    return counted(
        add_node(op_type, {x, tflite_->int32s({std::ssize(axes)}, axes)}, {{"keep_dims", keeps}}));
  }
  return counted(builder_.add_with_axes(op_type, x, axes, op_type == "ReduceSum" ? 13 : 18,
                                        {{"keepdims", keeps}}));
}

void FormulaWriter::convert_input(ElementType type) {
  type_ = type;
  x_ = apply("Cast", {x_}, {{"to", static_cast<int64_t>(type)}});
}

std::string FormulaWriter::convert_back(const std::string& y) {
  type_ = builder_.spec().type();
  return apply("Cast", {y}, {{"to", static_cast<int64_t>(type_)}});
}

std::string FormulaWriter::finish(const std::string& y) const {
  const std::map<std::string_view, int64_t> counts{
      {"swap", pairs_},   {"nudge", constants_},  {"spread", constants_}, {"lift", constants_},
      {"foreign", uses_}, {"expose", nodes_ - 1}, {"reader", nodes_ - 1}};
  for (const auto& [key, count] : counts) {
    const int64_t number = stage_.integer(key);
    OPDIFF_REQUIRE(!stage_.has(key) || (number >= 1 && number <= count),
                   "{} is {}, but the formula has {} to choose from", key, number, count);
  }
  return require_finite(builder_, y);
}

std::string FormulaWriter::number(double value, bool is_exponent) {
  ++constants_;
  const double factor = stage_.real("by", 1.25F);
  const double other = is_exponent ? value + 2 : value == 0 ? factor - 1 : value * factor;
  Shape shape(names("lift", constants_) ? shape_.size() + 1 : 0, 1);
  if (names("spread", constants_)) {
    shape.resize(std::max<size_t>(shape.size(), 1));
    shape.back() = shape_.back();
  }
  // The first element of a spread constant is the usual one, since a matcher may read no other.
  std::vector<double> values(element_count(shape), other);
  if (!names("nudge", constants_)) values[0] = value;
  return store("c", Tensor::from_reals(type_, shape, values));
}

std::string FormulaWriter::store(std::string_view name, const Tensor& tensor) {
  return tflite_ ? tflite_->stored(name, tensor, {}) : builder_.parameter(name, tensor);
}

std::string FormulaWriter::add_node(std::string_view op_type, Strings inputs,
                                    Attributes attributes) {
  if (!tflite_) return builder_.add(op_type, std::move(inputs), std::move(attributes));
  return tflite_->add(builtin_for(op_type), std::move(inputs), {}, std::move(attributes));
}

std::string FormulaWriter::counted(const std::string& result) {
  ++nodes_;
  if (names("expose", nodes_)) output(result);
  if (names("reader", nodes_)) output(add_node("Neg", {result}, {}));
  return result;
}

void FormulaWriter::output(const std::string& name) {
  tflite_ ? tflite_->output(name) : builder_.output(name);
}

Keys with_near_miss_keys(Keys own) {
  using namespace key_parts;
  const auto number = [](std::string_view name, KeyRole role, std::string_view label) {
    return with(&Key::is_feature, true, labelled(label, {name, kInt, role}));
  };
  append(own, {number("swap", kOperand, "a swap of operands"),
               number("nudge", kOperand, "an altered constant"),
               number("spread", kOperand, "a vector for a scalar"),
               no_trait({.name = "by",
                         .kind = kFloat,
                         .role = kOperand,
                         .implied = "1.25",
                         .is_feature = false}),
               number("lift", kOperand, "a constant of higher rank"),
               number("foreign", kOperand, "a second input"),
               number("expose", kForm, "an inner value as output"),
               number("reader", kForm, "a second reader")});
  return own;
}

void draw_near_miss(Draw& draw, int64_t nodes, Stage& stage) {
  for (int64_t left = draw.pick({0, 0, 0, 1, 1, 1, 1, 2}); left > 0; --left) {
    const std::string_view key = draw.pick({"swap", "swap", "nudge", "nudge", "nudge", "spread",
                                            "lift", "foreign", "expose", "reader"});
    const bool counts_nodes = is_one_of(key, {"swap", "expose", "reader"});
    stage.set(key, draw.between(1, counts_nodes ? nodes : std::min<int64_t>(nodes, 5)));
    if (key == "nudge" && draw.percent(30)) stage.set("by", draw.pick({1.01F, 0.5F, -1.0F}));
  }
}

}  // namespace opdiff::fusion
