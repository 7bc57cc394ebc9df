#include <random>

#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/functions.h"
#include "reference_ops/numerics/rational.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

bool holds_exactly(Interval range, const Rational& value) {
  return range.bounded() && Rational(range.low) <= value && value <= Rational(range.high);
}

TEST(Interval, ArithmeticEnclosesTheExactResultTightly) {
  std::mt19937_64 random(1);
  const auto draw = [&] {
    const auto mantissa = static_cast<double>(static_cast<int64_t>(random()));
    return std::ldexp(mantissa, -static_cast<int>(random() % 120));
  };
  for (int i = 0; i < 500; ++i) {
    const double a = draw();
    const double b = draw();
    const auto check = [&](auto operation) {
      const Interval range = operation(Interval::point(a), Interval::point(b));
      EXPECT_TRUE(holds_exactly(range, operation(Rational(a), Rational(b)))) << a << " " << b;
      EXPECT_LE(range.radius(), 8 * DBL_EPSILON * range.magnitude());
    };
    check([]<class T>(const T& x, const T& y) -> T { return x + y; });
    check([]<class T>(const T& x, const T& y) -> T { return x - y; });
    check([]<class T>(const T& x, const T& y) -> T { return x * y; });
    check([]<class T>(const T& x, const T& y) -> T { return x / y; });
  }
}

TEST(Interval, AProductTakesTheExtremeCorners) {
  const Interval product = Interval{-2, 3} * Interval{-5, 4};
  EXPECT_NEAR(product.low, -15, 1e-12);
  EXPECT_NEAR(product.high, 12, 1e-12);
  EXPECT_TRUE((Interval{} * Interval{-5, 4}).is_zero());
}

TEST(Interval, OverflowAndDivisionByZeroAreUnbounded) {
  EXPECT_FALSE((Interval::point(DBL_MAX) + Interval::point(DBL_MAX)).bounded());
  EXPECT_FALSE((Interval{1, 2} / Interval{-1, 1}).bounded());
  EXPECT_FALSE(hull({1, 2}, Interval::point(kNan)).bounded());
  EXPECT_FALSE((Interval{} * Interval::unbounded()).bounded());
}

TEST(Interval, DecidesARoundingOnlyIfBothEndsAgree) {
  const TypeInfo& type = info(ElementType::kFloat32);
  const double tie = 1 + 0x1p-24;
  EXPECT_EQ(decide({1 - 0x1p-40, tie - 0x1p-40}, type), 1);
  EXPECT_EQ(decide({tie - 0x1p-40, tie + 0x1p-40}, type), std::nullopt);
  EXPECT_EQ(decide({-DBL_MIN, DBL_MIN}, type), std::nullopt);  // -0 and +0 differ
}

TEST(Interval, AnIncreasingFunctionEnclosesTheValueOfMpfr) {
  for (const double x : {-30.0, -1.5, 1e-9, 0.7, 12.0}) {
    const double exact = correctly_rounded(info(ElementType::kFloat64).format, [&](int bits) {
      return increasing(Real(x, bits), mpfr_atan);
    });
    const Interval range = increasing(Interval::point(x), {}, std::atan);
    EXPECT_TRUE(encloses(range, exact));
    EXPECT_LT(range.radius(), 1e-13 * std::abs(exact));
  }
}

}  // namespace
}  // namespace opdiff::testing
