#include "reference_ops/numerics/rational.h"

#include "reference_ops/numerics/real.h"

namespace opdiff {
namespace {

double round_to_format(const Rational& value, const FloatFormat& format) {
  // Rounds to odd at 128 bits: truncates to one bit fewer, and sets the last if that lost any.
  BigFloat odd(0, 127);
  const int lost = mpfr_set_q(odd.get(), value.get_mpq_t(), MPFR_RNDZ);
  mpfr_prec_round(odd.get(), 128, MPFR_RNDN);
  if (lost < 0) mpfr_nextabove(odd.get());
  if (lost > 0) mpfr_nextbelow(odd.get());
  return odd.round(format);
}

mpz_class round_half_even(const Rational& value) {
  const Rational raised = value + Rational(1, 2);
  mpz_class rounded = floor_of(raised);
  if (raised.get_den() == 1 && rounded % 2 != 0) --rounded;
  return rounded;
}

}  // namespace

mpz_class floor_of(const Rational& x) {
  mpz_class result;
  mpz_fdiv_q(result.get_mpz_t(), x.get_num_mpz_t(), x.get_den_mpz_t());
  return result;
}

Rational rational_at(const Tensor& tensor, int64_t position) {
  if (tensor.type_info().is_float()) return tensor.real_at(position);
  if (tensor.type_info().kind == TypeKind::kSigned) return tensor.int_at(position);
  return tensor.bits_at(position);
}

void set_rational(Tensor& tensor, int64_t position, const Rational& value) {
  const TypeInfo& type = tensor.type_info();
  if (type.is_float()) return tensor.set_real(position, round_to_format(value, type.format));
  mpz_class whole = round_half_even(value);
  if (whole < type.lowest()) whole = type.lowest();
  if (whole > type.highest()) whole = type.highest();
  tensor.set_bits(position, whole < 0 ? static_cast<uint64_t>(whole.get_si()) : whole.get_ui());
}

}  // namespace opdiff
