#pragma once

// For *_simd.cc only. Code there must call no inline function that other files use too: the linker
// could keep its AVX-512 copy for all of them. So everything here has internal linkage.

#include <cstdint>
#include <cstring>

#ifdef __AVX__
#include <immintrin.h>
#endif

namespace opdiff::simd {

constexpr int64_t kLanes = OPDIFF_LANES;

using Doubles = double __attribute__((vector_size(8 * kLanes)));
using Longs = int64_t __attribute__((vector_size(8 * kLanes)));
using Floats = float __attribute__((vector_size(4 * kLanes)));
using Words = int32_t __attribute__((vector_size(4 * kLanes)));

template <class Vector>
static Vector load_as(const void* from) {
  Vector values;
  std::memcpy(&values, from, sizeof values);
  return values;
}

template <class Vector>
static void store(void* to, Vector values) {
  std::memcpy(to, &values, sizeof values);
}

static inline Doubles load(const double* from) { return load_as<Doubles>(from); }

static inline Doubles widened(Floats values) {
  // g++ 12 would convert each half apart.
#if defined(__AVX512F__) && OPDIFF_LANES == 8
  return _mm512_maskz_cvtps_pd(0xff, values);
#elif defined(__AVX__) && OPDIFF_LANES == 4
  return _mm256_cvtps_pd(values);
#else
  return __builtin_convertvector(values, Doubles);
#endif
}

static inline Doubles load(const float* from) { return widened(load_as<Floats>(from)); }

static inline Doubles gather(const float* from, const int32_t* indices) {
  Floats values;
#pragma GCC unroll 8
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = from[indices[lane]];
  return widened(values);
}

static inline Doubles all(double value) { return value - Doubles{}; }

static inline Doubles magnitude(Doubles x) { return Doubles(Longs(x) & INT64_MAX); }

static inline double total(Doubles x) {
  double sum = 0;
  for (int lane = 0; lane < kLanes; ++lane) sum += x[lane];
  return sum;
}

// The float32 that every number within `reach` of `middle` rounds to, or else NaN.
static inline Floats decide(Doubles middle, Doubles reach) {
  middle += 0.0;  // only underflow gives -0
  const auto low = Words(__builtin_convertvector(middle - reach, Floats));
  const auto high = Words(__builtin_convertvector(middle + reach, Floats));
  return Floats(low | (low != high));
}

// Notes whether any of many results is NaN.
namespace {
struct Undecided {
  Words lanes{};

  Floats note(Floats values) {
    lanes |= (Words(values) & INT32_MAX) > 0x7f800000;
    return values;
  }
  [[nodiscard]] bool any() const {
    int32_t found = 0;
    for (int lane = 0; lane < kLanes; ++lane) found |= lanes[lane];
    return found != 0;
  }
};
}  // namespace

}  // namespace opdiff::simd
