#include "reference_ops/core/gather.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "reference_ops/core/error.h"
#include "reference_ops/core/tiles.h"

namespace opdiff {
namespace {

// Calls `copy` with the length of a run, as a constant where memcpy then becomes one move.
template <class Copy>
void with_run_bytes(int64_t bytes, Copy copy) {
  switch (bytes) {
    case 1:
      return copy(std::integral_constant<int64_t, 1>{});
    case 2:
      return copy(std::integral_constant<int64_t, 2>{});
    case 4:
      return copy(std::integral_constant<int64_t, 4>{});
    case 8:
      return copy(std::integral_constant<int64_t, 8>{});
    default:
      return copy(bytes);
  }
}

// One loop of a copy. Its steps are in bytes.
struct CopyAxis {
  int64_t length = 1;
  int64_t from_step = 0;
  int64_t to_step = 0;
};

// Runs of bytes on two axes. A tile's rows in the source and in the result stay in the cache.
void copy_plane(const char* from, char* to, CopyAxis outer, CopyAxis inner, int64_t run) {
  const bool transposes = outer.from_step == run && inner.from_step != run;
  const int64_t inner_tile = transposes ? 16 : inner.length;
  // Short rows of the result are written whole, and in order.
  const int64_t outer_tile = !transposes ? outer.length : inner.length <= 64 ? 16 : 256;
  with_run_bytes(run, [&](auto bytes) {
    for (int64_t top = 0; top < outer.length; top += outer_tile) {
      const int64_t rows = std::min(outer_tile, outer.length - top);
      for (int64_t left = 0; left < inner.length; left += inner_tile) {
        const int64_t columns = std::min(inner_tile, inner.length - left);
        const char* source = from + top * outer.from_step + left * inner.from_step;
        char* target = to + top * outer.to_step + left * bytes;
        if (transposes && bytes == 4) {
          transpose_words(source, inner.from_step / 4, target, outer.to_step / 4, columns, rows);
          continue;
        }
        const int64_t step = inner.from_step;
        for (int64_t i = 0; i < rows; ++i) {
          const char* source_row = source + i * outer.from_step;
          char* target_row = target + i * outer.to_step;
#pragma GCC unroll 4
          for (int64_t j = 0; j < columns; ++j)
            std::memcpy(target_row + j * bytes, source_row + j * step, bytes);
        }
      }
    }
  });
}

// The last axis first. Axes of length 1 are left out, and those that continue each other joined.
std::vector<CopyAxis> copy_axes(const Shape& shape, const Ints& strides, int64_t width) {
  std::vector<CopyAxis> axes{{1, width, width}};
  for (size_t k = shape.size(); k-- > 0;) {
    CopyAxis& last = axes.back();
    if (shape[k] == 1 || strides[k] * width == last.length * last.from_step) {
      last.length *= shape[k];
    } else {
      axes.push_back({shape[k], strides[k] * width, last.length * last.to_step});
    }
  }
  return axes;
}

// The byte offsets that each axis picks. After the last axis come runs of bytes.
class GridCopy {
 public:
  GridCopy(std::vector<Ints> offsets, int64_t run) : offsets_(std::move(offsets)), run_(run) {
    const Ints& last = offsets_.back();
    doubles_words_ = run == 4 && last.size() % 2 == 0;
    for (int64_t j = 0; doubles_words_ && j < std::ssize(last); ++j)
      doubles_words_ = last[j] == j / 2 * run;
  }

  // Copies from `axis` on, and returns the end of the result.
  char* copy(const char* from, char* to, size_t axis = 0) const {
    const Ints& own = offsets_[axis];
    if (axis + 1 == offsets_.size()) {
      copy_row(from, to, own.data(), std::ssize(own));
      return to + own.size() * run_;
    }
    const char* before = to;
    for (size_t j = 0; j < own.size(); ++j) {
      char* const start = to;
      to = j > 0 && own[j] == own[j - 1] ? std::copy<const char*>(before, start, start)
                                         : copy(from + own[j], start, axis + 1);
      before = start;
    }
    return to;
  }

 private:
  void copy_row(const char* from, char* to, const int64_t* picks, int64_t count) const {
    if (doubles_words_) return double_words(from, to, count / 2);
    with_run_bytes(run_, [=](auto bytes) {
#pragma GCC unroll 4
      for (int64_t j = 0; j < count; ++j) std::memcpy(to + j * bytes, from + picks[j], bytes);
    });
  }

  std::vector<Ints> offsets_;
  int64_t run_;
  bool doubles_words_;  // the commonest Resize
};

}  // namespace

Tensor gather_strided(const Tensor& data, Shape shape, int64_t start, const Ints& strides) {
  if (!data.has_elements()) return Tensor::placeholder(data.type(), std::move(shape));
  Tensor result = Tensor::unwritten(data.type(), std::move(shape));
  if (result.size() == 0) return result;
  const int64_t width = data.type_info().bytes();
  std::vector<CopyAxis> axes = copy_axes(result.shape(), strides, width);
  const int64_t run = axes[0].length * width;
  axes.resize(std::max<size_t>(axes.size(), 3));
  // The plane takes in the axis along which the source is contiguous, if there is one.
  const auto contiguous = std::find_if(axes.begin() + 2, axes.end(),
                                       [&](const CopyAxis& axis) { return axis.from_step == run; });
  if (contiguous != axes.end()) std::rotate(axes.begin() + 2, contiguous, contiguous + 1);

  Shape planes;
  for (size_t k = axes.size(); k-- > 3;) planes.push_back(axes[k].length);
  Ints index(planes.size());
  do {
    const char* from = data.bytes().data() + start * width;
    char* to = result.writable_bytes();
    for (size_t k = 0; k < index.size(); ++k) {
      from += index[k] * axes[axes.size() - 1 - k].from_step;
      to += index[k] * axes[axes.size() - 1 - k].to_step;
    }
    copy_plane(from, to, axes[2], axes[1], run);
  } while (advance(index, planes));
  return result;
}

Tensor gather_grid(const Tensor& data, const std::map<int64_t, Ints>& picks) {
  if (picks.empty()) return data;
  Shape shape = data.shape();
  for (const auto& [axis, own] : picks) shape[axis] = std::ssize(own);
  if (!data.has_elements()) return Tensor::placeholder(data.type(), shape);
  Tensor result = Tensor::unwritten(data.type(), shape);
  if (result.size() == 0) return result;
  const Ints strides = row_major_strides(data.shape());
  const int64_t width = data.type_info().bytes();
  const int64_t last = picks.rbegin()->first;
  std::vector<Ints> offsets;
  for (int64_t axis = 0; axis <= last; ++axis) {
    offsets.push_back(picks.contains(axis) ? picks.at(axis) : iota(shape[axis]));
    for (int64_t& offset : offsets.back()) offset *= strides[axis] * width;
  }
  GridCopy(std::move(offsets), strides[last] * width)
      .copy(data.bytes().data(), result.writable_bytes());
  return result;
}

Tensor gather_along(const Tensor& data, int64_t axis, const Ints& picks) {
  return gather_grid(data, {{axis, picks}});
}

Tensor broadcast_to(const Tensor& data, const Shape& shape) {
  if (data.shape() == shape) return data;
  OPDIFF_REQUIRE(broadcast_shapes(data.shape(), shape) == shape,
                 "shape {} does not broadcast to {}", to_text(data.shape()), to_text(shape));
  Ints strides = row_major_strides(data.shape());
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    if (data.shape()[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.size() - strides.size(), 0);
  return gather_strided(data, shape, 0, strides);
}

std::map<int64_t, Ints> picks_behind(const Tensor& positions, const Shape& shape) {
  const Ints strides = row_major_strides(shape);
  std::map<int64_t, Ints> all;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Ints picks;
    std::vector<bool> seen(shape[axis]);
    for (const int64_t position : positions.values<int64_t>()) {
      const int64_t index = position / strides[axis] % shape[axis];
      if (!seen[index]) picks.push_back(index);
      seen[index] = true;
    }
    if (picks != iota(shape[axis])) all.emplace(axis, std::move(picks));
  }
  return all;
}

Ints broadcast_positions(const Shape& from, const Shape& to) {
  return broadcast_to(counting_tensor(from), to).ints();
}

Tensor counting_tensor(const Shape& shape, int64_t first) {
  Tensor result = Tensor::unwritten(ElementType::kInt64, shape);
  const std::span<int64_t> values = result.writable_values<int64_t>();
  std::iota(values.begin(), values.end(), first);
  return result;
}

}  // namespace opdiff
