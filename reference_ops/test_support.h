#pragma once

#include <gmock/gmock.h>

#include "reference_ops/single_node.h"

// For tests only.
namespace opdiff::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline auto near(const Reals& values, double tolerance = 1e-5) {
  return ::testing::Pointwise(::testing::DoubleNear(tolerance), values);
}

// Whether the range is finite and holds the value. Interval::contains is also true of a range that
// says nothing.
inline bool encloses(Interval range, double value) {
  return range.bounded() && range.contains(value);
}

// The message of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    std::ignore = action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}
inline std::string error_in(const Single& single) {
  return error_of([&] { return single.run(); });
}

}  // namespace opdiff::testing
