#pragma once

#include <cstdint>

#include "reference_ops/numerics/fixed_point.h"

// The two families of integer sigmoid and tanh, and the functions that a softmax is made of. Each
// result is a fraction with the input's bits, unless its comment says otherwise.
namespace opdiff::tfl {

// The error allowed to a 16-bit sigmoid or tanh. The worst of those below is 12 steps off.
constexpr double kIntegerActivationError = 16 * 0x1p-15;

// A polynomial and Newton's method, as in gemmlowp. x has `bits` bits: the sign, `whole` integer
// bits, and the fraction.
int64_t polynomial_sigmoid(int64_t x, int whole, int bits);
int64_t polynomial_tanh(int64_t x, int whole, int bits);

// One interpolated table, for int16. The real value is x · 2^power; for the sigmoid, x · 2^-12.
int64_t table_sigmoid(int64_t x);
int64_t table_tanh(int64_t x, int power);
// The same at a position in the table, which is the real value times 3 · 2^12.
int64_t table_sigmoid_at(int64_t position);
int64_t table_tanh_at(int64_t position);

// exp(x) for an int32 x <= 0 with `whole` integer bits.
int64_t polynomial_exp(int64_t x, int whole);
// 1 / x by Newton's method, for an int32 x > 0 with `whole` integer bits.
Multiplier newton_reciprocal(int64_t x, int whole);
// log(x) for an int32 x >= 1 with 12 integer bits. The result has 5.
int64_t rational_log(int64_t x);

// One of those functions, computed once for every int16.
struct ActivationTable {
  const int16_t* at_zero;
  int64_t operator()(int64_t x) const { return at_zero[x]; }
};
ActivationTable sigmoid_table(bool interpolated);
ActivationTable tanh_table(bool interpolated, int power);

}  // namespace opdiff::tfl
