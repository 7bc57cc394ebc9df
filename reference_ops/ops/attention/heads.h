#pragma once

#include "reference_ops/core/error.h"
#include "reference_ops/core/tensor.h"

namespace opdiff::formula {

// A tensor that has one vector for each sample, head and token.
struct Heads {
  int64_t batch = 0;
  int64_t count = 0;
  int64_t length = 0;
  int64_t size = 0;
  bool is_packed = false;  // [batch, length, count · size], and not [batch, count, length, size]

  struct Place {
    int64_t sample;
    int64_t head;
    int64_t token;
  };

  // `heads` is the attribute that a packed tensor needs.
  static Heads of(const Tensor& tensor, std::string_view name, int64_t heads) {
    const Shape& shape = tensor.shape();
    if (shape.size() == 4) return {shape[0], shape[1], shape[2], shape[3], false};
    OPDIFF_REQUIRE(shape.size() == 3, "{} must have rank 3 or 4, but has shape {}", name,
                   to_text(shape));
    OPDIFF_REQUIRE(heads > 0 && heads <= shape[2] && shape[2] % heads == 0,
                   "{} has shape {}, so it needs a number of heads that divides {}, but has {}",
                   name, to_text(shape), shape[2], heads);
    return {shape[0], heads, shape[1], shape[2] / heads, true};
  }

  [[nodiscard]] Shape shape() const {
    return is_packed ? Shape{batch, length, count * size} : Shape{batch, count, length, size};
  }
  [[nodiscard]] int64_t vectors() const { return batch * count * length; }
  [[nodiscard]] Place place(int64_t vector) const {
    return {vector / length / count, vector / length % count, vector % length};
  }
  [[nodiscard]] int64_t start(int64_t sample, int64_t head, int64_t token) const {
    return size * (is_packed ? (sample * length + token) * count + head
                             : (sample * count + head) * length + token);
  }
};

}  // namespace opdiff::formula
