#include "reference_ops/numerics/real.h"

#include <bit>
#include <cfloat>

#include "reference_ops/core/float_format.h"

namespace opdiff {
namespace {

mpfr_rnd_t opposite(mpfr_rnd_t direction) { return direction == MPFR_RNDD ? MPFR_RNDU : MPFR_RNDD; }

int bits_of(mpfr_srcptr x) { return static_cast<int>(mpfr_get_prec(x)); }

}  // namespace

BigFloat::BigFloat(double value, int bits) {
  mpfr_init2(value_, bits);
  mpfr_set_d(value_, value, MPFR_RNDN);
}

BigFloat::BigFloat(const BigFloat& other) {
  mpfr_init2(value_, other.bits());
  mpfr_set(value_, other.value_, MPFR_RNDN);
}

BigFloat::BigFloat(BigFloat&& other) noexcept {
  mpfr_init2(value_, MPFR_PREC_MIN);
  mpfr_swap(value_, other.value_);
}

BigFloat& BigFloat::operator=(BigFloat other) noexcept {
  mpfr_swap(value_, other.value_);
  return *this;
}

BigFloat::~BigFloat() { mpfr_clear(value_); }

double BigFloat::round(const FloatFormat& format) const {
  if (mpfr_zero_p(value_)) return 0;
  if (format.fraction_bits == DBL_MANT_DIG - 1 || mpfr_nan_p(value_)) {
    return mpfr_get_d(value_, MPFR_RNDN);
  }
  // Rounding to odd on the way keeps the second rounding from seeing a false tie.
  const double truncated = mpfr_get_d(value_, MPFR_RNDZ);
  const uint64_t sticky = mpfr_cmp_d(value_, truncated) != 0 ? 1 : 0;
  return format.round(std::bit_cast<double>(std::bit_cast<uint64_t>(truncated) | sticky));
}

std::optional<double> Real::round(const FloatFormat& format) const {
  if (is_nan()) return kNan;
  const double low = low_.round(format);
  const double high = high_.round(format);
  if (format.encode(low) == format.encode(high)) return low;
  if (bits() < kMaxBits) return std::nullopt;
  if (low <= 0 && high >= 0 && sign() == 0) return 0.0;
  return format.encode(low) % 2 == 0 ? low : high;
}

bool Real::exceeds(double threshold) const {
  if (is_nan() || mpfr_cmp_d(high_.get(), threshold) <= 0) return false;
  if (mpfr_cmp_d(low_.get(), threshold) > 0) return true;
  if (bits() < kMaxBits) throw Undecided{};
  return false;
}

bool Real::is_nan() const { return mpfr_nan_p(low_.get()) != 0; }
bool Real::is_infinite() const { return mpfr_inf_p(low_.get()) != 0; }
int Real::sign() const { return exceeds(0) ? 1 : (-*this).exceeds(0) ? -1 : 0; }

template <class Function>
Real& Real::map(Function function) {
  function(low_.get(), MPFR_RNDD);
  function(high_.get(), MPFR_RNDU);
  return *this;
}

void Real::add_product(double a, double b) {
  thread_local BigFloat product(0, 2 * DBL_MANT_DIG);  // exact; reused, as sums are long
  mpfr_set_d(product.get(), a, MPFR_RNDN);
  mpfr_mul_d(product.get(), product.get(), b, MPFR_RNDN);
  map([](mpfr_ptr end, mpfr_rnd_t direction) { mpfr_add(end, end, product.get(), direction); });
}

Real& Real::operator+=(const Real& other) {
  mpfr_add(low_.get(), low_.get(), other.low_.get(), MPFR_RNDD);
  mpfr_add(high_.get(), high_.get(), other.high_.get(), MPFR_RNDU);
  return *this;
}

Real operator-(const Real& a) {
  Real result(0, a.bits());
  mpfr_neg(result.low_.get(), a.high_.get(), MPFR_RNDD);
  mpfr_neg(result.high_.get(), a.low_.get(), MPFR_RNDU);
  return result;
}

Real operator*(const Real& a, const Real& b) {
  if (a.is_nan() || b.is_nan()) return {kNan, a.bits()};
  if (a.is_infinite() || b.is_infinite()) return {a.sign() * b.sign() * kInfinity, a.bits()};
  Real result(kNan, a.bits());  // mpfr_min and mpfr_max pass over NaN
  BigFloat product(0, a.bits());
  for (const BigFloat* x : {&a.low_, &a.high_}) {
    for (const BigFloat* y : {&b.low_, &b.high_}) {
      result.map([&](mpfr_ptr end, mpfr_rnd_t direction) {
        mpfr_mul(product.get(), x->get(), y->get(), direction);
        (direction == MPFR_RNDD ? mpfr_min : mpfr_max)(end, end, product.get(), direction);
      });
    }
  }
  return result;
}

Real operator/(Real a, double divisor) {
  return a.map([&](mpfr_ptr x, mpfr_rnd_t direction) { mpfr_div_d(x, x, divisor, direction); });
}

Real clamp(Real x, double lowest, double highest) {
  if (x.is_nan()) return x;
  return x.map([&](mpfr_ptr v, mpfr_rnd_t direction) {
    if (mpfr_cmp_d(v, lowest) < 0) mpfr_set_d(v, lowest, direction);
    if (mpfr_cmp_d(v, highest) > 0) mpfr_set_d(v, highest, direction);
  });
}

Real sigmoid(Real x) {
  return x.map([](mpfr_ptr v, mpfr_rnd_t direction) {
    mpfr_neg(v, v, direction);
    mpfr_exp(v, v, opposite(direction));
    mpfr_add_ui(v, v, 1, opposite(direction));
    mpfr_ui_div(v, 1, v, direction);
  });
}

Real increasing(Real x, MpfrFunction function) {
  return x.map([=](mpfr_ptr v, mpfr_rnd_t direction) { function(v, v, direction); });
}

Real tanh(Real x) { return increasing(std::move(x), mpfr_tanh); }

Real expm1(Real x) { return increasing(std::move(x), mpfr_expm1); }

Real softplus(Real x) {
  if (x.is_nan()) return x;
  // max(v, 0) + ln(1 + e^-|v|), which cannot overflow.
  return x.map([](mpfr_ptr v, mpfr_rnd_t direction) {
    BigFloat tail(0, bits_of(v));
    mpfr_setsign(tail.get(), v, 1, direction);
    mpfr_exp(tail.get(), tail.get(), direction);
    mpfr_log1p(tail.get(), tail.get(), direction);
    if (mpfr_cmp_d(v, 0) < 0) mpfr_set_zero(v, 1);
    mpfr_add(v, v, tail.get(), direction);
  });
}

Real inverse_sqrt(const Real& x) {
  Real result(0, x.bits());
  mpfr_rec_sqrt(result.low_.get(), x.high_.get(), MPFR_RNDD);
  mpfr_rec_sqrt(result.high_.get(), x.low_.get(), MPFR_RNDU);
  return result;
}

Real softsign(Real x) {
  return x.map([](mpfr_ptr v, mpfr_rnd_t direction) {
    BigFloat divisor(0, bits_of(v));
    mpfr_setsign(divisor.get(), v, 0, direction);
    mpfr_add_ui(divisor.get(), divisor.get(), 1, mpfr_signbit(v) ? direction : opposite(direction));
    mpfr_div(v, v, divisor.get(), direction);
  });
}

}  // namespace opdiff
