#include "reference_ops/core/shape.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "reference_ops/core/error.h"
#include "reference_ops/core/text.h"

namespace opdiff {

int64_t element_count(std::span<const int64_t> shape) {
  OPDIFF_REQUIRE(std::ssize(shape) <= kMaxRank, "rank {} is past the limit of {}", shape.size(),
                 kMaxRank);
  int64_t count = 1;
  bool empty = false;
  for (const int64_t length : shape) {
    OPDIFF_REQUIRE(length >= 0, "shape {} has a negative length", to_text(shape));
    if (length > kMaxElements / count)
      throw SizeLimitError(
          fmt::format("shape {} is past the limit of {} elements", to_text(shape), kMaxElements));
    count *= std::max<int64_t>(length, 1);
    empty = empty || length == 0;
  }
  return empty ? 0 : count;
}

Ints row_major_strides(const Shape& shape) {
  Ints strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1},
                      std::multiplies<>());
  return strides;
}

std::string to_text(std::span<const int64_t> numbers) { return "[" + join(numbers, ",") + "]"; }

int64_t resolve_axis(int64_t axis, int64_t rank, std::string_view what) {
  OPDIFF_REQUIRE(axis >= -rank && axis < rank, "{} must lie in [{}, {}] for rank {}, but is {}",
                 what, -rank, rank - 1, rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Ints resolve_distinct_axes(Ints axes, int64_t rank, std::string_view what) {
  const Ints given = axes;
  std::set<int64_t> seen;
  for (int64_t& axis : axes) {
    axis = resolve_axis(axis, rank, what);
    OPDIFF_REQUIRE(seen.insert(axis).second, "{} must not repeat an axis, but {} has {} twice",
                   what, to_text(given), axis);
  }
  return axes;
}

Ints iota(int64_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  Shape result(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= result.size(); ++back) {
    const int64_t from_a = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t from_b = back <= b.size() ? b[b.size() - back] : 1;
    OPDIFF_REQUIRE(from_a == from_b || from_a == 1 || from_b == 1,
                   "shapes {} and {} do not broadcast", to_text(a), to_text(b));
    result[result.size() - back] = from_a == 1 ? from_b : from_a;
  }
  return result;
}

bool advance(Ints& index, const Shape& shape) {
  for (size_t axis = index.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) return true;
    index[axis] = 0;
  }
  return false;
}

Ints unflatten(int64_t position, const Shape& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

AroundAxis::AroundAxis(const Shape& shape, int64_t axis)
    : outer(element_count(std::span(shape).first(axis))),
      length(shape[axis]),
      inner(element_count(std::span(shape).subspan(axis + 1))) {}

}  // namespace opdiff
