#include "reference_ops/ops/norm/lp_norm.h"

// The normalisations that divide by a norm, and subtract nothing.
namespace opdiff::formula {
namespace {

// Each group is one line along an axis.
struct NormLines : Formula {
  int64_t length = 0;
  int64_t stride = 0;

  void lay_along(const Tensor& x, int64_t axis) {
    const AroundAxis around(x.shape(), axis);
    length = around.length;
    stride = around.inner;
    groups = around.outer * around.inner;
    forms = {Tensor::placeholder(x.type(), x.shape())};
  }
  [[nodiscard]] int64_t start(int64_t line) const {
    return line / stride * length * stride + line % stride;
  }
};

struct LpNormalization : NormLines {
  int64_t p;

  explicit LpNormalization(const Invocation& call) : p(attribute_of<int64_t>(call.node, "p")) {
    const Tensor& x = float_input(call, 0, 22);
    OPDIFF_REQUIRE(p == 1 || p == 2, "p must be 1 or 2, but is {}", p);
    lay_along(x, resolve_axis(attribute_of<int64_t>(call.node, "axis"), x.rank(), "axis"));
  }

  template <class A>
  void compute(A& a, int64_t line) const {
    const auto for_each = [&, first = start(line)](const auto& visit) {
      for (int64_t i = 0; i < length; ++i) visit(first + i * stride);
    };
    const auto norm = lp_norm(a, static_cast<double>(p), for_each);
    const auto inverse = a.is_zero(norm) ? norm : a.rounded(a.reciprocal(norm));
    for_each([&](int64_t at) { a.output(0, at, [&] { return a.input(0, at) * inverse; }); });
  }
};

struct LocalResponseNorm : NormLines {
  int64_t size;
  double alpha;
  double beta;
  double bias;

  explicit LocalResponseNorm(const Invocation& call)
      : size(call.node.required<int64_t>("size")),
        alpha(attribute_of<float>(call.node, "alpha")),
        beta(attribute_of<float>(call.node, "beta")),
        bias(attribute_of<float>(call.node, "bias")) {
    const Tensor& x = float_input(call, 0, 13);
    OPDIFF_REQUIRE(x.rank() >= 2, "X must have rank 2 or more, but has shape {}",
                   to_text(x.shape()));
    OPDIFF_REQUIRE(size > 0 && size <= kMaxElements, "size must lie in [1, {}], but is {}",
                   kMaxElements, size);
    lay_along(x, 1);
  }

  template <class A>
  void compute(A& a, int64_t line) const {
    const int64_t first = start(line);
    const auto weight = a.coordinate(a.number(alpha) / static_cast<double>(size));
    double drift = 0;
    for (int64_t c = 0; c < length; ++c) {
      a.output(0, first + c * stride, [&] {
        auto squares = a.sum();
        const int64_t last = std::min(c + size / 2, length - 1);
        for (int64_t i = std::max<int64_t>(c - (size - 1) / 2, 0); i <= last; ++i) {
          const auto x = a.input(0, first + i * stride);
          squares.add(x * x);
        }
        auto base = a.rounded(weight * a.summed(squares, 1), 2) + bias;
        if constexpr (A::kBounds) {
          // The sum may slide along the channels, and keep the errors of the earlier windows. The
          // first one has a rounding for each term, and each later one has two.
          const double roundings = c == 0 ? squares.terms() + 1 : 2;
          drift += roundings * a.model.accumulator * (2 * base.magnitude() + std::abs(bias));
          base.radius += drift;
        }
        return a.input(0, first + c * stride) * inverse_power(a, a.rounded(base));
      });
    }
  }

 private:
  template <class A, class Number>
  [[nodiscard]] Number inverse_power(const A& a, const Number& base) const {
    if (beta == 0) return a.number(1);
    // A negative number has whole powers only.
    const bool is_negated = std::trunc(beta) == beta && a.exceeds(-base, 0).value_or(false);
    const Number magnitude = power(a, is_negated ? -base : base, a.number(-beta));
    return is_negated && std::fmod(beta, 2) != 0 ? -magnitude : magnitude;
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators norm_scaling_operators() {
  using namespace formula;
  return {
      computed_by<LpNormalization>({.op_type = "LpNormalization",
                                    .family = "norm",
                                    .kind = OperatorKind::kReduction,
                                    .inputs = {{"input", OperandRole::kData}},
                                    .attributes = {{.name = "axis", .default_value = -1},
                                                   {.name = "p", .default_value = 2}}}),
      computed_by<LocalResponseNorm>({.op_type = "LRN",
                                      .family = "norm",
                                      .kind = OperatorKind::kReduction,
                                      .inputs = {{"X", OperandRole::kData}},
                                      .attributes = {{.name = "size"},
                                                     {.name = "alpha", .default_value = 1e-4F},
                                                     {.name = "beta", .default_value = 0.75F},
                                                     {.name = "bias", .default_value = 1.0F}}})};
}

}  // namespace opdiff
