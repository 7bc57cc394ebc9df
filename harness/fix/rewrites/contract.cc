// The primitives that exporters write for GELU, Softplus and layer norm, as the one operator.

#include <algorithm>
#include <numbers>

#include "harness/fix/rewrites/rewrite.h"

namespace opdiff {
namespace {

// Follows a pattern from its result back to its input, and collects its nodes. Each function
// throws if the graph has something else.
class PatternReader {
 public:
  explicit PatternReader(GraphEditor& editor) : editor_(editor) {}

  [[nodiscard]] bool is_from(const std::string& name, std::string_view op_type) const {
    const Node* node = editor_.producer(name);
    return node && node->op_type == op_type;
  }
  const Node& take(const std::string& name, std::string_view op_type) {
    OPDIFF_REQUIRE(is_from(name, op_type), "no {} gives '{}'", op_type, name);
    return *nodes.emplace_back(editor_.producer(name));
  }

  // A constant of one element, which is no higher in rank than the data that it goes with.
  [[nodiscard]] std::optional<double> scalar(const std::string& name,
                                             const std::string& data) const {
    if (!editor_.is_fixed(name)) return std::nullopt;
    const Tensor& value = editor_.value(name);
    if (value.size() != 1 || value.rank() > editor_.value(data).rank()) return std::nullopt;
    return value.real_at(0);
  }
  // Whether it is such a constant, and the nearest to `number` that its type or float32 has.
  [[nodiscard]] bool is_number(const std::string& name, double number,
                               const std::string& data) const {
    const std::optional<double> value = scalar(name, data);
    return value == editor_.value(name).type_info().round(number) ||
           value == static_cast<float>(number);
  }
  // The other operand of a node that adds this number, or multiplies by it.
  std::string take_with(const std::string& name, std::string_view op_type, double number) {
    const Strings& pair = take(name, op_type).inputs;
    if (is_number(pair.at(1), number, pair[0])) return pair[0];
    OPDIFF_REQUIRE(op_type != "Div" && is_number(pair[0], number, pair[1]),
                   "it has another constant");
    return pair[1];
  }

  // The factors of a product, however it is bracketed, but for `whole`, which is not taken apart.
  Strings take_factors(const std::string& name, const std::string& whole, int depth) {
    if (depth == 0 || name == whole || !is_from(name, "Mul")) return {name};
    Strings factors;
    for (const std::string& operand : take(name, "Mul").inputs)
      append(factors, take_factors(operand, whole, depth - 1));
    return factors;
  }

  // Whether the value is that power of `base`, by Pow or by products.
  bool take_power(const std::string& name, const std::string& base, int exponent) {
    if (!is_from(name, "Pow"))
      return take_factors(name, base, exponent - 1) == Strings(exponent, base);
    const Strings& operands = take(name, "Pow").inputs;
    return operands.at(0) == base && is_number(operands.at(1), exponent, base);
  }

  // The data of a mean over the last axes that keeps them. `axis` gets the first of those.
  std::string take_mean(const std::string& name, int64_t& axis) {
    const Node& mean = take(name, "ReduceMean");
    const int64_t rank = editor_.value(mean.inputs.at(0)).rank();
    const Ints axes = resolve_distinct_axes(
        mean.has_input(1) ? editor_.fixed(mean.inputs[1]).ints() : mean.get<Ints>("axes", {}), rank,
        "axes");
    axis = rank - std::ssize(axes);
    OPDIFF_REQUIRE(flag_of(mean, "keepdims") && !axes.empty() && std::ranges::min(axes) == axis,
                   "its mean is not over the last axes, or does not keep them");
    return mean.inputs[0];
  }

  std::vector<const Node*> nodes;

 private:
  GraphEditor& editor_;
};

// The operator that computes what a pattern does.
struct Contracted {
  std::string op_type;
  int since = 1;  // the first opset that has it
  std::string input;
  Attributes attributes{};
  std::optional<Tensor> scale{};
};

// The x of erf(x / √2).
std::string read_erf_gate(PatternReader& pattern, const std::string& gate) {
  const std::string scaled = pattern.take(gate, "Erf").inputs.at(0);
  return pattern.is_from(scaled, "Div") ? pattern.take_with(scaled, "Div", std::numbers::sqrt2)
                                        : pattern.take_with(scaled, "Mul", std::numbers::sqrt2 / 2);
}

// The x of tanh(√(2/π) · (x + 0.044715 · x³)).
std::string read_tanh_gate(PatternReader& pattern, const std::string& gate) {
  const std::string cubic = pattern.take_with(pattern.take(gate, "Tanh").inputs.at(0), "Mul",
                                              std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
  const Strings& terms = pattern.take(cubic, "Add").inputs;
  const std::string& x = terms.at(0);
  const std::string cube = pattern.take_with(terms.at(1), "Mul", 0.044715);
  OPDIFF_REQUIRE(pattern.take_power(cube, x, 3), "it has no cube");
  return x;
}

// x · (1 + gate) · 0.5
Contracted read_gelu(GraphEditor& editor, PatternReader& pattern, const std::string& result) {
  // x may be a product itself, so it is found first, by way of the gate.
  for (const std::string& gate : PatternReader(editor).take_factors(result, "", 2)) {
    const auto adds = [&](std::string_view op_type) {
      return pattern.is_from(gate, "Add") &&
             std::ranges::any_of(editor.producer(gate)->inputs, [&](const std::string& name) {
               return pattern.is_from(name, op_type);
             });
    };
    if (!adds("Erf") && !adds("Tanh")) continue;
    const std::string x =
        (adds("Erf") ? read_erf_gate : read_tanh_gate)(pattern, pattern.take_with(gate, "Add", 1));
    Strings factors = pattern.take_factors(result, x, 2);
    OPDIFF_REQUIRE(factors.size() == 3 && std::erase(factors, x) == 1 &&
                       std::erase(factors, gate) == 1 && pattern.is_number(factors[0], 0.5, x),
                   "it has other factors");
    Contracted gelu{"Gelu", 20, x};
    if (adds("Tanh")) gelu.attributes["approximate"] = std::string("tanh");
    return gelu;
  }
  fail("it has no Erf or Tanh");
}

// log(1 + exp(x))
Contracted read_softplus(GraphEditor& /*editor*/, PatternReader& pattern,
                         const std::string& result) {
  const std::string power = pattern.take_with(pattern.take(result, "Log").inputs.at(0), "Add", 1);
  return {"Softplus", 1, pattern.take(power, "Exp").inputs.at(0)};
}

// d / √(mean(d²) + epsilon), with d = x − mean(x)
Contracted read_layer_norm(GraphEditor& editor, PatternReader& pattern, const std::string& result) {
  const Strings& quotient = pattern.take(result, "Div").inputs;
  const std::string& centred = quotient.at(0);
  Strings terms = pattern.take(pattern.take(quotient.at(1), "Sqrt").inputs.at(0), "Add").inputs;
  if (!pattern.is_from(terms.at(0), "ReduceMean")) std::ranges::reverse(terms);
  const std::optional<double> epsilon = pattern.scalar(terms.at(1), centred);
  int64_t axis = 0;
  const std::string square = pattern.take_mean(terms[0], axis);
  const bool is_square = pattern.take_power(square, centred, 2);
  const Strings& difference = pattern.take(centred, "Sub").inputs;
  int64_t axis_of_mean = 0;
  const std::string x = pattern.take_mean(difference.at(1), axis_of_mean);
  const Tensor& data = editor.value(x);
  if (!epsilon || !is_square || x != difference[0] || axis != axis_of_mean ||
      data.type() == ElementType::kFloat64)
    fail("it has other operands");
  for (int64_t k = axis; k < data.rank(); ++k)
    OPDIFF_REQUIRE(editor.has_fixed_length(x, k), "{}", kNeedsFixedLengths);
  const Shape normalised(data.shape().begin() + axis, data.shape().end());
  const std::vector<double> ones(element_count(normalised), 1);
  Attributes attributes{{"axis", axis}, {"epsilon", static_cast<float>(*epsilon)}};
  return {"LayerNormalization", 17, x, std::move(attributes),
          Tensor::from_reals(data.type(), normalised, ones)};
}

// The edited node may be any of the pattern, so its end is looked for among the nodes that follow.
template <Contracted (*Read)(GraphEditor&, PatternReader&, const std::string&)>
void contract_pattern(GraphEditor& editor) {
  constexpr size_t kMostEndsTried = 24;
  std::vector<const Node*> ends{&editor.node()};
  for (size_t k = 0; k < std::min(ends.size(), kMostEndsTried); ++k) {
    if (!ends[k]->has_output(0)) continue;
    const std::string& result = ends[k]->outputs[0];
    for (const Node* reader : editor.readers(result)) {
      if (!contains(ends, reader)) ends.push_back(reader);
    }
    PatternReader pattern(editor);
    Contracted whole;
    try {
      whole = Read(editor, pattern, result);
    } catch (const Error&) {
      continue;
    }
    if (std::ranges::count(pattern.nodes, editor.node().origin, &Node::origin) == 0) continue;
    OPDIFF_REQUIRE(editor.graph().opset >= whole.since, "that needs opset {}", whole.since);
    for (const Node* node : pattern.nodes) editor.remove(*node);
    Strings inputs{whole.input};
    if (whole.scale) inputs.push_back(editor.constant(*whole.scale));
    return editor.give(result, editor.add(whole.op_type, inputs, whole.attributes));
  }
  fail("{}", kNoSuchPattern);
}

}  // namespace

Rewrites contracting_rewrites() {
  return {{"the primitives as one Gelu",
           {"Div", "Erf", "Add", "Mul", "Pow", "Tanh"},
           5,
           contract_pattern<read_gelu>,
           true},
          {"the primitives as one Softplus",
           {"Exp", "Add", "Log"},
           5,
           contract_pattern<read_softplus>,
           true},
          {"the primitives as one LayerNormalization",
           {"ReduceMean", "Sub", "Pow", "Mul", "Add", "Sqrt", "Div"},
           5,
           contract_pattern<read_layer_norm>,
           true}};
}

}  // namespace opdiff
