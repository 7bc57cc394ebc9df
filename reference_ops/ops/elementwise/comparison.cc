#include "reference_ops/ops/elementwise/broadcast.h"

// The operators that give bools: comparisons, logic, and tests for special values.
namespace opdiff::elementwise {
namespace {

using enum ElementType;

using OperandCheck = void (*)(const Tensor&);

void check_number(const Tensor& x) { require_number(x, "A"); }
void check_bool(const Tensor& x) { require_type(x, "A", {kBool}); }
void check_number_or_bool(const Tensor& x) {
  if (x.type() != kBool) check_number(x);
}

// The result of a test for each way in which its operands may relate. NaN makes every test false.
struct Relation {
  bool if_less;
  bool if_equal;
  bool if_greater;

  template <class Number>
  bool operator()(Number x, Number y) const {
    return x < y ? if_less : x == y ? if_equal : x > y && if_greater;
  }

  [[nodiscard]] Interval enclose(Interval x, Interval y) const {
    if (std::isnan(x.low) || std::isnan(y.low)) return {};
    if (!is_ordered(x) || !is_ordered(y)) return Interval::unbounded();
    const auto may_give = [&](bool result) {
      return (if_less == result && x.low < y.high) || (if_greater == result && x.high > y.low) ||
             (if_equal == result && x.low <= y.high && x.high >= y.low);
    };
    return {may_give(false) ? 0.0 : 1.0, may_give(true) ? 1.0 : 0.0};
  }
};

template <class Test>
struct Connective {
  template <class Number>
  bool operator()(Number x, Number y) const {
    return Test()(x != 0, y != 0);
  }

  [[nodiscard]] Interval enclose(Interval x, Interval y) const {
    if (!x.bounded() || !y.bounded()) return Interval::unbounded();
    const auto [low, high] = std::minmax({(*this)(x.low, y.low), (*this)(x.low, y.high),
                                          (*this)(x.high, y.low), (*this)(x.high, y.high)});
    return {low ? 1.0 : 0.0, high ? 1.0 : 0.0};
  }
};

template <class Test>
Tensor apply_test(const Pair& pair, const Test& test) {
  // A double holds all other types exactly.
  if (pair.a.type() != kInt64 && pair.a.type() != kUint64) return pair.map_reals(kBool, test);
  RealWriter result(kBool, pair.shape);
  for_each_element<2>(pair.runs(), [&](int64_t i, auto at) {
    result.set(i, test(whole_at(pair.a, at[0]), whole_at(pair.b, at[1])));
  });
  return result.take();
}

template <class Test>
Operator test_of_two(std::string_view op_type, int since, OperandCheck check, Test test) {
  const auto operands = [=](const Invocation& call) {
    check(call.input(0));
    require_same_type(call.input(0), "A", call.input(1), "B");
    return Pair(call);
  };
  const auto bound = [=](const BoundInvocation& bounding) {
    const Pair pair = operands(bounding.call);
    Tensor nominal = apply_test(pair, test);
    if (!pair.a.type_info().is_float() && std::ranges::all_of(bounding.inputs, &Bound::exact))
      return Bounds{Bound(nominal)};
    return only(exact_if_certain(
        std::move(nominal),
        pair.map_ranges(*bounding.inputs[0], *bounding.inputs[1], bounding.model(),
                        [&](Interval x, Interval y) { return test.enclose(x, y); })));
  };
  return {
      .op_type = op_type,
      .since = since,
      .family = "elementwise",
      .kind = OperatorKind::kElementwise,
      .inputs = {{"A", OperandRole::kCompared}, {"B", OperandRole::kCompared}},
      .attributes = since < 7 ? old_broadcast_attributes() : std::vector<AttributeRule>{},
      .infer = [=](const Invocation& call) { return operands(call).placeholder(kBool); },
      .evaluate = [=](const Invocation& call) { return Tensors{apply_test(operands(call), test)}; },
      .bound = bound,
      .has_precision_causes = false};
}

using ValueTest = std::function<bool(double)>;

// Completes a test of one operand, which must be the same for all finite floats.
Operator test_of_one(Operator op, OperandCheck check, ValueTest (*test_of)(const Node&)) {
  op.family = "elementwise";
  op.kind = OperatorKind::kElementwise;
  op.has_precision_causes = false;
  op.infer = [=](const Invocation& call) {
    check(call.input(0));
    return Tensors{Tensor::placeholder(kBool, call.input(0).shape())};
  };
  op.evaluate = [=](const Invocation& call) {
    check(call.input(0));
    const ValueTest test = test_of(call.node);
    const RealReader x(call.input(0));
    RealWriter y(kBool, call.input(0).shape());
    for (int64_t i = 0; i < call.input(0).size(); ++i) y.set(i, test(x[i]));
    return Tensors{y.take()};
  };
  op.bound = [=, evaluate = op.evaluate](const BoundInvocation& bounding) {
    Tensor nominal = evaluate(bounding.call)[0];
    const ValueTest test = test_of(bounding.call.node);
    const RangeReader x(*bounding.inputs[0], bounding.model());
    Intervals ranges(nominal.size(), Interval::unbounded());
    for (int64_t i = 0; i < nominal.size(); ++i) {
      const Interval range = x[i];
      if (is_ordered(range) || std::isnan(range.low))
        ranges[i] = hull(Interval::point(test(range.low)), Interval::point(test(range.high)));
    }
    return only(exact_if_certain(std::move(nominal), std::move(ranges)));
  };
  return op;
}

void check_any_float(const Tensor& x) {
  OPDIFF_REQUIRE(x.type_info().is_float(), "X must be a float, but is {}", name_of(x.type()));
}

ValueTest infinity_test(const Node& node) {
  return [negative = flag_of(node, "detect_negative"), positive = flag_of(node, "detect_positive")](
             double x) { return std::isinf(x) && (x < 0 ? negative : positive); };
}

}  // namespace

Operators comparison_operators() {
  using enum OperandRole;
  return {
      test_of_two("Equal", 1, check_number_or_bool, Relation{false, true, false}),
      test_of_two("Less", 1, check_number, Relation{true, false, false}),
      test_of_two("Greater", 1, check_number, Relation{false, false, true}),
      test_of_two("LessOrEqual", 12, check_number, Relation{true, true, false}),
      test_of_two("GreaterOrEqual", 12, check_number, Relation{false, true, true}),
      test_of_two("And", 1, check_bool, Connective<std::logical_and<>>()),
      test_of_two("Or", 1, check_bool, Connective<std::logical_or<>>()),
      test_of_two("Xor", 1, check_bool, Connective<std::not_equal_to<>>()),
      test_of_one(
          {.op_type = "Not", .inputs = {{"X", kCompared}}},
          [](const Tensor& x) { require_type(x, "X", {kBool}); },
          [](const Node&) -> ValueTest { return [](double x) { return x == 0; }; }),
      test_of_one({.op_type = "IsNaN", .since = 9, .inputs = {{"X", kData}}}, check_any_float,
                  [](const Node&) -> ValueTest { return [](double x) { return std::isnan(x); }; }),
      test_of_one({.op_type = "IsInf",
                   .since = 10,
                   .inputs = {{"X", kData}},
                   .attributes = {{.name = "detect_negative", .default_value = 1},
                                  {.name = "detect_positive", .default_value = 1}}},
                  check_any_float, infinity_test),
  };
}

}  // namespace opdiff::elementwise
