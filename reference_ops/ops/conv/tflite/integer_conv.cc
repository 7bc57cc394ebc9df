#include "reference_ops/ops/conv/tflite/integer_conv.h"

namespace opdiff::tfl {
namespace {

// One position of the kernel, and the position of the input that it meets.
struct KernelTap {
  int64_t in_kernel;
  int64_t in_input;
};
using KernelTaps = std::vector<KernelTap>;

// Finds the taps along one axis that add to the result at `position`. Padding has none.
void find_kernel_taps(const pool::WindowAxis& axis, bool is_transposed, int64_t position,
                      KernelTaps& taps) {
  taps.clear();
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    if (is_transposed) {
      const int64_t start = position + axis.pad_begin - tap;
      if (start >= 0 && start % axis.stride == 0 && start / axis.stride < axis.windows)
        taps.push_back({tap, start / axis.stride});
    } else {
      const int64_t at = position * axis.stride - axis.pad_begin + tap * axis.dilation;
      if (at >= 0 && at < axis.length) taps.push_back({tap, at});
    }
  }
}

// Calls `visit` for each pixel of the result, with its taps as flat numbers of pixels.
template <class Visit>
void for_each_result_pixel(const IntegerConv& conv, Visit visit) {
  KernelTaps rows;
  KernelTaps columns;
  KernelTaps taps;
  for (int64_t image = 0; image < conv.result[0]; ++image) {
    for (int64_t y = 0; y < conv.result[1]; ++y) {
      find_kernel_taps(conv.window[0], conv.is_transposed, y, rows);
      for (int64_t x = 0; x < conv.result[2]; ++x) {
        find_kernel_taps(conv.window[1], conv.is_transposed, x, columns);
        taps.clear();
        for (const KernelTap& row : rows) {
          const int64_t first = (image * conv.input[1] + row.in_input) * conv.input[2];
          for (const KernelTap& column : columns) {
            taps.push_back({row.in_kernel * conv.window[1].kernel + column.in_kernel,
                            first + column.in_input});
          }
        }
        visit(taps);
      }
    }
  }
}

}  // namespace

void IntegerConv::dense_sums(const Steps& x, const Steps& weights, const RowOfSums& take) const {
  const int64_t channels = input[3] / groups;
  const int64_t filters = result[3] / groups;
  const int64_t depth = window[0].kernel * window[1].kernel * channels;
  std::vector<IntegerWeights> products;
  for (int64_t group = 0; group < groups; ++group) {
    products.emplace_back(std::span(weights).subspan(group * filters * depth, filters * depth),
                          filters, is_plain);
  }
  Steps patch;
  Ints sums;
  for_each_result_pixel(*this, [&](const KernelTaps& taps) {
    sums.assign(result[3], 0);
    patch.assign(depth, 0);
    for (int64_t group = 0; group < groups; ++group) {
      for (const KernelTap& tap : taps) {
        std::copy_n(&x[tap.in_input * input[3] + group * channels], channels,
                    &patch[tap.in_kernel * channels]);
      }
      products[group].add_products(patch, std::span(sums).subspan(group * filters, filters));
    }
    take(sums);
  });
}

void IntegerConv::depthwise_sums(const Steps& x, const Steps& weights,
                                 const RowOfSums& take) const {
  const int64_t channels = input[3];
  const int64_t multiplier = result[3] / channels;
  Ints sums;
  for_each_result_pixel(*this, [&](const KernelTaps& taps) {
    sums.assign(result[3], 0);
    for (const KernelTap& tap : taps) {
      const int16_t* const pixel = &x[tap.in_input * channels];
      for (int64_t copy = 0; copy < multiplier; ++copy) {
        const int16_t* const factors = &weights[tap.in_kernel * result[3] + copy];
        int64_t* const own = &sums[copy];
        for (int64_t c = 0; c < channels; ++c)
          own[c * multiplier] += int64_t{pixel[c]} * factors[c * multiplier];
      }
    }
    take(sums);
  });
}

}  // namespace opdiff::tfl
