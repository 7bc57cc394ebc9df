#include "reference_ops/ops/elementwise/broadcast.h"

// The operators on the bits of integers.
namespace opdiff::elementwise {
namespace {

void require_integer_bits(const Tensor& x) {
  OPDIFF_REQUIRE(x.type_info().is_integer(), "the input must be an integer, but is {}",
                 name_of(x.type()));
}

// Completes an operator from its operands, and the function of their positions.
Operator on_bits(Operator op, Pair (*operands)(const Invocation&),
                 Pair::WholeFunction (*function)(const Node&, const Pair&)) {
  op.family = "elementwise";
  op.kind = OperatorKind::kElementwise;
  op.has_precision_causes = false;
  op.infer = [=](const Invocation& call) {
    return operands(call).placeholder(call.input(0).type());
  };
  op.evaluate = [=](const Invocation& call) {
    const Pair pair = operands(call);
    return Tensors{pair.map_wholes(function(call.node, pair)).tensor()};
  };
  op.bound = [=](const BoundInvocation& bounding) {
    const Pair pair = operands(bounding.call);
    return only(pair.bound_wholes(*bounding.inputs.front(), *bounding.inputs.back(),
                                  function(bounding.call.node, pair)));
  };
  return op;
}

Pair two_integers(const Invocation& call) {
  require_integer_bits(call.input(0));
  require_same_type(call.input(0), "the first input", call.input(1), "the second input");
  return Pair(call);
}

// An operator with one input reads it as both operands.
Pair one_integer(const Invocation& call) {
  require_integer_bits(call.input(0));
  return {call.input(0), call.input(0)};
}

template <class Operation>
Operator bitwise(std::string_view op_type) {
  return on_bits(
      {.op_type = op_type,
       .since = 18,
       .inputs = {{"A", OperandRole::kData}, {"B", OperandRole::kData}}},
      two_integers, [](const Node&, const Pair& pair) {
        return pair.on_wholes([](Whole x, Whole y) { return WholeResult::of(Operation()(x, y)); });
      });
}

// The integer that the low bits of `value` stand for in the type. Losing the others is no overflow.
WholeResult low_bits(uint64_t value, const TypeInfo& type) {
  const int unused = 64 - type.bits;
  if (type.kind == TypeKind::kSigned)
    return WholeResult::of(static_cast<int64_t>(value << unused) >> unused);
  return WholeResult::of(value << unused >> unused);
}

Pair::WholeFunction complement(const Node&, const Pair& pair) {
  return [&](int64_t i, int64_t) { return low_bits(~pair.a.bits_at(i), pair.a.type_info()); };
}

bool shifts_left(const Node& node) {
  std::ignore = node.required<std::string>("direction");
  return choice(node, "direction", {"LEFT", "RIGHT"}) == 0;
}

Pair shift_operands(const Invocation& call) {
  shifts_left(call.node);
  return two_integers(call);
}

Pair::WholeFunction shifting(const Node& node, const Pair& pair) {
  return [&pair, left = shifts_left(node)](int64_t i, int64_t j) {
    const Whole by = whole_at(pair.b, j);
    // Processors disagree on a shift by the whole width or more, and ONNX is silent.
    if (by < 0 || by >= pair.a.type_info().bits) return WholeResult::undefined();
    return left ? low_bits(pair.a.bits_at(i) << static_cast<int>(by), pair.a.type_info())
                : WholeResult::of(whole_at(pair.a, i) >> static_cast<int>(by));
  };
}

}  // namespace

Operators bit_operators() {
  using enum OperandRole;
  return {
      bitwise<std::bit_and<>>("BitwiseAnd"),
      bitwise<std::bit_or<>>("BitwiseOr"),
      bitwise<std::bit_xor<>>("BitwiseXor"),
      on_bits({.op_type = "BitwiseNot", .since = 18, .inputs = {{"X", kData}}}, one_integer,
              complement),
      on_bits({.op_type = "BitShift",
               .since = 11,
               .inputs = {{"X", kTerm}, {"Y", kExponent}},
               .attributes = {{"direction"}}},
              shift_operands, shifting),
  };
}

}  // namespace opdiff::elementwise
