// Pow, Div and Mod by way of exact products. Backends compute those three in floats, which loses
// the digits of integers.

#include <bit>

#include "harness/fix/rewrites/rewrite.h"

namespace opdiff {
namespace {

// A higher power of 2 or more fits no integer type.
constexpr int64_t kHighestExponent = 63;

// Goes through the exponent's bits from the highest, so that no product is larger than the result.
std::string constant_power(GraphEditor& editor, const std::string& x, uint64_t exponent) {
  std::string power = x;
  for (uint64_t bit = std::bit_floor(exponent) / 2; bit > 0; bit /= 2) {
    power = editor.add("Mul", {power, power});
    if ((exponent & bit) != 0) power = editor.add("Mul", {power, x});
  }
  return power;
}

// The same, with the bits found at run time.
std::string variable_power(GraphEditor& editor, const std::string& x, const std::string& exponent) {
  const auto count = [&](int64_t value) {
    return editor.number(static_cast<double>(value), exponent);
  };
  const auto where = [&](const std::string& condition, const std::string& a, const std::string& b) {
    return editor.add("Where", {condition, a, b});
  };
  const std::string one = editor.number(1, x);
  // A negative power is truncated to 0, unless the base is 1 or −1.
  const std::string truncated =
      where(editor.add("Greater", {editor.add("Abs", {x}), one}), editor.number(0, x), x);
  const std::string is_negative = editor.add("Less", {exponent, count(0)});
  const std::string base = where(is_negative, truncated, x);
  // Beyond the highest exponent, only the bases 0, 1 and −1 have a result. Its parity decides that.
  const std::string like_parity =
      editor.add("Add", {editor.add("Mod", {exponent, count(2)}), count(kHighestExponent - 1)});
  const std::string is_beyond =
      editor.add("Or", {is_negative, editor.add("Greater", {exponent, count(kHighestExponent)})});
  std::string rest = where(is_beyond, like_parity, exponent);
  std::string power;
  for (int64_t bit = (kHighestExponent + 1) / 2; bit > 0; bit /= 2) {
    const std::string weight = count(bit);
    const std::string is_clear = editor.add("Less", {rest, weight});
    const std::string factor = where(is_clear, one, base);
    power = power.empty() ? factor : editor.add("Mul", {editor.add("Mul", {power, power}), factor});
    rest = where(is_clear, rest, editor.add("Sub", {rest, weight}));
  }
  return power;
}

void power_as_products(GraphEditor& editor) {
  const Node& node = editor.node();
  const std::string& x = node.inputs.at(0);
  const Tensor& exponent = editor.value(node.inputs.at(1));
  if (editor.is_fixed(node.inputs[1]) && exponent.size() == 1 &&
      exponent.rank() <= editor.value(x).rank()) {
    const double value = exponent.real_at(0);
    if (value >= 2 && value <= kHighestExponent && value == std::trunc(value))
      return editor.give(node.outputs[0], constant_power(editor, x, static_cast<uint64_t>(value)));
  }
  OPDIFF_REQUIRE(editor.value(x).type_info().is_integer() && exponent.type_info().is_integer(),
                 "it has floats, and its exponent is no whole constant from 2 to {}",
                 kHighestExponent);
  std::string count = node.inputs[1];
  // Backends have few operators for the other integer types.
  if (exponent.type_info().bits < 32 || exponent.type() == ElementType::kUint32)
    count = editor.add("Cast", {count}, {{"to", static_cast<int64_t>(ElementType::kInt64)}});
  editor.give(node.outputs[0], variable_power(editor, x, count));
}

// Each division of what remains adds the digits that a float32 has. The quotient is then off by at
// most 1, which the sign of a difference shows even if the backend compares in floats.
void corrected_division(GraphEditor& editor) {
  const Node& node = editor.node();
  const std::string& a = node.inputs.at(0);
  const std::string& b = node.inputs.at(1);
  const ElementType type = editor.value(a).type();
  OPDIFF_REQUIRE(type == ElementType::kInt32 || type == ElementType::kInt64,
                 "its data are not int32 or int64");
  const auto number = [&](double value) { return editor.number(value, a); };
  const auto times = [&](const std::string& x, const std::string& y) {
    return editor.add("Mul", {x, y});
  };
  const auto if_negative = [&](const std::string& x, double then, double otherwise) {
    return editor.add("Where",
                      {editor.add("Less", {x, number(0)}), number(then), number(otherwise)});
  };
  std::string quotient = editor.add("Div", {a, b});
  const auto remainder = [&] { return editor.add("Sub", {a, times(quotient, b)}); };
  for (int digits = 24; digits < info(type).bits; digits += 24)
    quotient = editor.add("Add", {quotient, editor.add("Div", {remainder(), b})});
  const std::string sign_of_a = if_negative(a, -1, 1);
  const std::string sign_of_b = if_negative(b, -1, 1);
  // In a quotient that is rounded down, the remainder has the divisor's sign.
  const bool rounds_down = node.op_type == "Mod" && !flag_of(node, "fmod");
  const std::string& sign = rounds_down ? sign_of_b : sign_of_a;
  const std::string rest = times(remainder(), sign);
  const std::string excess = editor.add("Sub", {rest, times(b, sign_of_b)});
  const std::string step = editor.add("Add", {if_negative(rest, -1, 0), if_negative(excess, 0, 1)});
  quotient = editor.add("Add", {quotient, times(step, times(sign, sign_of_b))});
  editor.give(node.outputs[0], node.op_type == "Mod" ? remainder() : quotient);
}

}  // namespace

Rewrites arithmetic_rewrites() {
  return {{"Pow as products", {"Pow"}, 15, power_as_products, true},
          {"the quotient corrected by its remainder", {"Div", "Mod"}, 15, corrected_division}};
}

}  // namespace opdiff
