#pragma once

#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

// For tests only.
namespace opdiff::testing {

// `naive` holds the results of a float32 implementation. They must lie inside the bound, and most
// must leave it once they are moved by this share of their RMS.
inline void expect_tight_bound(const Single& single, const Floats& naive, double share = 1e-3) {
  SCOPED_TRACE(single.op_type);
  const Bound bound = single.bound();
  ASSERT_EQ(bound.nominal().size(), std::ssize(naive));
  double squares = 0;
  for (const double value : naive) squares += value * value;
  const double nudge = share * std::sqrt(squares / static_cast<double>(naive.size()));
  int64_t caught = 0;
  for (int64_t i = 0; i < std::ssize(naive); ++i) {
    const Interval range = bound.range(i);
    ASSERT_TRUE(encloses(range, naive[i]))
        << i << ": " << naive[i] << " in [" << range.low << ", " << range.high << "]";
    caught += range.contains(naive[i] + nudge) ? 0 : 1;
  }
  EXPECT_GT(10 * caught, 9 * std::ssize(naive));
}

// Each float32 element times `factor`, plus `offset`.
inline Tensor stretched(Tensor tensor, float factor, float offset = 0) {
  for (float& value : tensor.writable_values<float>()) value = value * factor + offset;
  return tensor;
}

}  // namespace opdiff::testing
