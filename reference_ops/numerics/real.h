#pragma once

#include <mpfr.h>

#include <optional>

#include "reference_ops/core/float_format.h"

namespace opdiff {

using MpfrFunction = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

// One MPFR number.
class BigFloat {
 public:
  BigFloat(double value, int bits);
  BigFloat(const BigFloat& other);
  BigFloat(BigFloat&& other) noexcept;
  BigFloat& operator=(BigFloat other) noexcept;
  ~BigFloat();

  mpfr_ptr get() { return value_; }
  [[nodiscard]] mpfr_srcptr get() const { return value_; }
  [[nodiscard]] int bits() const { return static_cast<int>(mpfr_get_prec(value_)); }
  // To nearest, ties to even. Zero gives +0; a negative value that underflows gives -0.
  [[nodiscard]] double round(const FloatFormat& format) const;

 private:
  mpfr_t value_;
};

// A real number, known to lie between two MPFR numbers; or an infinity, or NaN.
class Real {
 public:
  // At this precision, a value that still cannot be told from a tie or from zero counts as one.
  static constexpr int kMaxBits = 4096;
  // Thrown where the result depends on a comparison that needs more bits.
  struct Undecided {};

  Real(double value, int bits) : low_(value, bits), high_(value, bits) {}
  [[nodiscard]] int bits() const { return low_.bits(); }

  // The value that every number between the ends rounds to, if there is one.
  [[nodiscard]] std::optional<double> round(const FloatFormat& format) const;
  // False for NaN.
  [[nodiscard]] bool exceeds(double threshold) const;

  void add_product(double a, double b);
  Real& operator+=(const Real& other);
  friend Real operator+(Real a, const Real& b) { return a += b; }
  friend Real operator-(const Real& a);
  friend Real operator-(const Real& a, const Real& b) { return a + -b; }
  friend Real operator*(const Real& a, const Real& b);
  friend Real operator+(const Real& a, double b) { return a + Real(b, a.bits()); }
  friend Real operator-(double a, const Real& b) { return -b + a; }
  friend Real operator*(double a, const Real& b) { return Real(a, b.bits()) * b; }
  // The divisor must not be negative.
  friend Real operator/(Real a, double divisor);

  friend Real clamp(Real x, double lowest, double highest);
  friend Real increasing(Real x, MpfrFunction function);  // for any non-decreasing function
  friend Real sigmoid(Real x);
  friend Real tanh(Real x);
  friend Real expm1(Real x);
  friend Real softplus(Real x);
  friend Real softsign(Real x);
  friend Real inverse_sqrt(const Real& x);  // of a positive x

 private:
  // Applies a non-decreasing function in place, rounding the ends outwards.
  template <class Function>
  Real& map(Function function);
  [[nodiscard]] bool is_nan() const;
  [[nodiscard]] bool is_infinite() const;
  [[nodiscard]] int sign() const;

  BigFloat low_;
  BigFloat high_;
};

// Calls `attempt(bits)` with ever more bits, until it returns a value.
template <class Attempt>
auto with_enough_bits(Attempt attempt) {
  for (const int bits : {128, 256, 1024}) {
    try {
      if (auto result = attempt(bits)) return *result;
    } catch (const Real::Undecided&) {
      continue;
    }
  }
  return attempt(Real::kMaxBits).value();
}

// Rounds the real value of `formula(bits)` once.
template <class Formula>
double correctly_rounded(const FloatFormat& format, Formula formula) {
  return with_enough_bits([&](int bits) { return formula(bits).round(format); });
}

}  // namespace opdiff
