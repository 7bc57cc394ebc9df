#include "reference_ops/ops/matmul/tflite/integer_weights.h"

#include <algorithm>
#include <numeric>

namespace opdiff::tfl {

Steps steps_of(const Tensor& quantized, int64_t zero_point) {
  Steps steps(quantized.size());
  const auto subtract = [&](const auto& values) {
    std::ranges::transform(values, steps.begin(),
                           [=](int64_t q) { return static_cast<int16_t>(q - zero_point); });
  };
  if (quantized.type() == ElementType::kInt8) {
    subtract(quantized.values<int8_t>());
  } else if (quantized.type() == ElementType::kUint8) {
    subtract(quantized.values<uint8_t>());
  } else {
    subtract(quantized.ints());
  }
  return steps;
}

IntegerWeights::IntegerWeights(std::span<const int16_t> weights, int64_t rows, bool is_plain)
    : weights_(weights) {
  if (is_plain || weights.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(weights);
  if (highest - lowest > UINT8_MAX) return;
  offset_ = lowest < INT8_MIN ? lowest - INT8_MIN : std::max(highest - INT8_MAX, 0);
  Tensor narrow(ElementType::kInt8, {rows, std::ssize(weights) / rows});
  std::ranges::transform(weights, narrow.writable_values<int8_t>().begin(),
                         [&](int16_t weight) { return static_cast<int8_t>(weight - offset_); });
  narrow_.emplace(narrow, 0, Ints{});
}

void IntegerWeights::add_products(std::span<const int16_t> values, std::span<int64_t> sums) {
  if (!narrow_) {
    for (size_t row = 0; row < sums.size(); ++row) {
      sums[row] = std::inner_product(values.begin(), values.end(),
                                     weights_.subspan(row * values.size()).begin(), sums[row]);
    }
    return;
  }
  values_.assign(values.begin(), values.end());
  const int64_t of_offset =
      offset_ == 0 ? 0 : offset_ * std::accumulate(values.begin(), values.end(), int64_t{0});
  const std::span<const int64_t> products = narrow_->times(values_);
  for (size_t row = 0; row < sums.size(); ++row) sums[row] += products[row] + of_offset;
}

}  // namespace opdiff::tfl
