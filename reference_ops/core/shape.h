#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opdiff {

using Ints = std::vector<int64_t>;
using Shape = Ints;

constexpr int64_t kMaxRank = 32;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr int64_t kMaxElements = int64_t{1}
                                 << 12;  // or a fuzzer would spend its time on large cases
#else
constexpr int64_t kMaxElements = int64_t{1} << 28;
#endif

// Throws for a shape that is past the limits above. An empty axis counts as 1 towards them, so that
// no stride can overflow.
int64_t element_count(std::span<const int64_t> shape);
Ints row_major_strides(const Shape& shape);
std::string to_text(std::span<const int64_t> numbers);  // "[2,3]"

// Counts a negative axis from the end. `what` names the attribute or input in errors.
int64_t resolve_axis(int64_t axis, int64_t rank, std::string_view what);
Ints resolve_distinct_axes(Ints axes, int64_t rank, std::string_view what);
Ints iota(int64_t count);
constexpr int64_t round_up(int64_t count, int64_t step) { return (count + step - 1) / step * step; }

Shape broadcast_shapes(const Shape& a, const Shape& b);

// Steps `index` through `shape` in row-major order; false once it wraps round.
bool advance(Ints& index, const Shape& shape);
Ints unflatten(int64_t position, const Shape& shape);

// A shape seen as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int64_t axis);
  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace opdiff
