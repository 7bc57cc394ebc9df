#include "reference_ops/numerics/dot_products.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/product.h"
#include "reference_ops/numerics/real.h"

namespace opdiff {
namespace {

Intervals operand(const Bound& source, const Ints& positions, const ErrorModel& model) {
  Intervals ranges;
  for (const int64_t position : positions) ranges.push_back(model.load(source.range(position)));
  return ranges;
}

Intervals enclose(const DotProducts& dot, const std::vector<const Bound*>& inputs,
                  const ErrorModel& model) {
  const int64_t terms = dot.depth + 4;  // c, and the products with alpha, beta and 1 / divisor
  const int64_t a_size = dot.rows * dot.depth;
  const int64_t b_size = dot.columns * dot.depth;
  const Intervals a = operand(*inputs[0], dot.a, model);
  const Intervals b = dot.b ? operand(*inputs[1], *dot.b, model) : Intervals(b_size, {1, 1});
  const Intervals c = dot.c ? operand(*inputs[2], *dot.c, model) : Intervals();
  Intervals y;
  for (int64_t k = 0; k < dot.batches; ++k) {
    const auto matrix = std::span(b).subspan(k * b_size, b_size);
    const ProductEnclosure times_b(matrix, dot.columns, dot.depth, terms, model);
    append(y, times_b(std::span(a).subspan(k * a_size, a_size), dot.rows));
  }
  const Interval factor = model.load(Interval::point(dot.alpha) / Interval::point(dot.divisor));
  const double term_error = model.sum_error(static_cast<double>(terms));
  for (size_t i = 0; i < y.size(); ++i) {
    const Interval addend = dot.c ? model.load(Interval::point(dot.beta)) * c[i] : Interval{};
    y[i] = model.store(factor * y[i] + widen(addend, term_error * addend.magnitude()));
  }
  return y;
}

// Calls `add(position in a, position in b)` for each term of result i.
template <class Add>
void for_each_term(const DotProducts& dot, int64_t i, Add add) {
  const int64_t row = i / dot.columns;
  const int64_t column = row / dot.rows * dot.columns + i % dot.columns;
  for (int64_t k = 0; k < dot.depth; ++k) {
    add(dot.a[row * dot.depth + k], dot.b ? (*dot.b)[column * dot.depth + k] : 0);
  }
}

Real real_result(const DotProducts& dot, const Invocation& call, int64_t i, int bits) {
  Real sum(0, bits);
  for_each_term(dot, i, [&](int64_t a, int64_t b) {
    sum.add_product(call.inputs[0]->real_at(a), dot.b ? call.inputs[1]->real_at(b) : 1);
  });
  sum = dot.alpha * sum / dot.divisor;
  if (dot.c) sum.add_product(dot.beta, call.inputs[2]->real_at((*dot.c)[i]));
  return sum;
}

uint64_t integer_result(const DotProducts& dot, const Invocation& call, int64_t i) {
  OPDIFF_REQUIRE(dot.alpha == 1 && dot.beta == 1,
                 "alpha and beta must be 1 for integers, but are {} and {}", dot.alpha, dot.beta);
  OPDIFF_REQUIRE(dot.divisor > 0, "the mean of no integers is undefined");
  uint64_t sum = dot.c ? call.inputs[2]->int_at((*dot.c)[i]) : 0;
  for_each_term(dot, i, [&](int64_t a, int64_t b) {
    sum +=
        static_cast<uint64_t>(call.inputs[0]->int_at(a)) * (dot.b ? call.inputs[1]->int_at(b) : 1);
  });
  return static_cast<int64_t>(sum) / static_cast<int64_t>(dot.divisor);
}

Bound bound_integers(const DotProducts& dot, const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Tensor nominal = dot.evaluate(call);
  if (!std::ranges::all_of(bounding.inputs,
                           [](const Bound* input) { return !input || input->exact(); }))
    return {nominal, Intervals(nominal.size(), Interval::unbounded())};
  std::vector<double> sums(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) {
    sums[i] = dot.c ? call.inputs[2]->real_at((*dot.c)[i]) : 0;
    for_each_term(dot, i, [&](int64_t a, int64_t b) {
      sums[i] += call.inputs[0]->real_at(a) * (dot.b ? call.inputs[1]->real_at(b) : 1);
    });
  }
  if (dot.divisor == 1) return Bound::unless_overflowed(nominal, sums);
  // ONNX does not say how a mean of integers is rounded, nor how wide its sum is.
  Intervals ranges;
  for (const double sum : sums) {
    const bool fits = std::abs(sum) < 0x1p53 && nominal.type_info().round(sum) == sum;
    ranges.push_back(fits ? Interval{std::floor(sum / dot.divisor), std::ceil(sum / dot.divisor)}
                          : Interval::unbounded());
  }
  return {nominal, std::move(ranges)};
}

}  // namespace

Tensor DotProducts::infer(const Invocation& call) const {
  require_number(*call.inputs[0], "the input");
  return Tensor::placeholder(call.inputs[0]->type(), shape);
}

Tensor DotProducts::evaluate(const Invocation& call) const {
  const TypeInfo& type = infer(call).type_info();
  Tensor y(type.type, shape);
  if (type.is_integer()) {
    for (int64_t i = 0; i < y.size(); ++i) y.set_bits(i, integer_result(*this, call, i));
    return y;
  }
  Bounds points;
  for (const Tensor* input : call.inputs) points.emplace_back(input ? *input : Tensor());
  std::vector<const Bound*> inputs;
  for (const Bound& input : points) inputs.push_back(&input);
  const Intervals enclosures = enclose(*this, inputs, {});
  for (int64_t i = 0; i < y.size(); ++i) {
    const auto decided = decide(enclosures[i], type);
    y.set_real(i, decided && !call.options.definition_only
                      ? *decided
                      : correctly_rounded(type.format, [&](int bits) {
                          return real_result(*this, call, i, bits);
                        }));
  }
  return y;
}

Bound DotProducts::bound(const BoundInvocation& bounding) const {
  const Tensor& first = *bounding.call.inputs[0];
  if (!first.type_info().is_float()) return bound_integers(*this, bounding);
  Bound result(first.type(), shape, enclose(*this, bounding.inputs, bounding.model()));
  result.summed_terms = depth;
  return result;
}

Tensor positions_in(const Tensor& input) {
  return input.has_elements() ? counting_tensor(input.shape())
                              : Tensor::placeholder(ElementType::kInt64, input.shape());
}

Ints listed_positions(const Tensor& positions) {
  return positions.has_elements() ? positions.ints() : Ints{};
}

Operator summing(DotProducts (*plan)(const Invocation&), Operator op) {
  op.infer = [plan](const Invocation& call) { return Tensors{plan(call).infer(call)}; };
  op.evaluate = [plan](const Invocation& call) { return Tensors{plan(call).evaluate(call)}; };
  op.bound = [plan](const BoundInvocation& bounding) {
    return Bounds{plan(bounding.call).bound(bounding)};
  };
  return op;
}

}  // namespace opdiff
