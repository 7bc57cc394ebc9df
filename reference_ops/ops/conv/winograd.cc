#include "reference_ops/ops/conv/winograd.h"

#include <numeric>

#include "reference_ops/numerics/contraction/blocked.h"

namespace opdiff {
namespace {

// The largest tile in use, and its error in roundoffs of one channel's ‖kernel‖ · max|input|.
struct WinogradTile {
  int64_t outputs;  // along each axis
  double roundoffs;
};
constexpr WinogradTile kDenseTile{6, 512};
constexpr WinogradTile kDepthwiseTile{2, 16};

// The sum over the channels rounds as much as the transforms do, once it has so many terms.
constexpr double kChannelsLikeTheTransforms = 16;

// Replaces each value by the largest of the `count` that begin with it and lie `step` apart. Each
// pass doubles that number. Values too near the end to have so many are left with any value.
void running_maxima(std::vector<double>& values, std::vector<double>& spare, int64_t count,
                    int64_t step) {
  for (int64_t covered = 1; covered < count; covered *= 2) {
    const int64_t shift = std::min(covered, count - covered) * step;
    std::transform(values.begin() + shift, values.end(), values.begin(), spare.begin(),
                   [](double a, double b) { return a > b ? a : b; });
    values.swap(spare);
  }
}

// For each output, the largest square among the inputs of any tile that the output may lie in.
template <class Element>
Tensor largest_squares(const ConvGeometry& geometry, const Tensor& x, int64_t tile) {
  const ConvAxis& down = geometry.axes[0];
  const ConvAxis& across = geometry.axes[1];
  const int64_t planes = geometry.images * geometry.groups * geometry.channels;
  Tensor result = Tensor::scratch(ElementType::kFloat64, planes * down.outputs * across.outputs);
  double* to = result.writable_values<double>().data();
  const Element* from = x.values<Element>().data();
  const int64_t reach = 2 * tile + 1;
  const int64_t width = across.outputs + reach - 1;
  std::vector<double> padded((down.outputs + reach - 1) * width);
  std::vector<double> spare(padded.size());
  for (int64_t plane = 0; plane < planes; ++plane) {
    std::ranges::fill(padded, 0);
    for (int64_t i = 0; i < down.length; ++i, from += across.length) {
      // A NaN spoils its whole tile, as an infinity does.
      std::transform(from, from + across.length,
                     &padded[(i + down.pad_begin + tile - 1) * width + across.pad_begin + tile - 1],
                     [](double value) { return std::isnan(value) ? HUGE_VAL : value * value; });
    }
    running_maxima(padded, spare, reach, 1);
    running_maxima(padded, spare, reach, width);
    for (int64_t i = 0; i < down.outputs; ++i)
      to = std::copy_n(&padded[i * width], across.outputs, to);
  }
  return result;
}

template <class Element>
Tensor squared_kernel_norms(const Tensor& w) {
  constexpr int64_t kTaps = 9;
  Tensor result(ElementType::kFloat64, {w.size() / kTaps});
  const Element* from = w.values<Element>().data();
  for (double& square : result.writable_values<double>()) {
    square =
        std::inner_product(from, from + kTaps, from, 0.0, std::plus<>(), std::multiplies<double>());
    from += kTaps;
  }
  return result;
}

}  // namespace

// The channels' errors are taken as independent, so they add up as squares.
std::optional<Tensor> winograd_allowance(const ConvGeometry& geometry, const Tensor& x,
                                         const Tensor& w, const ErrorModel& model) {
  const auto fits = [](const ConvAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  if (geometry.axes.size() != 2 || !std::ranges::all_of(geometry.axes, fits) || w.size() == 0 ||
      x.size() == 0)
    return std::nullopt;
  const WinogradTile tile =
      geometry.groups > 1 && geometry.channels == 1 ? kDepthwiseTile : kDenseTile;
  ConvGeometry pointwise = geometry;
  for (ConvAxis& axis : pointwise.axes) axis = {axis.outputs, 1, 1, 1, 0, 0, axis.outputs};
  Tensor allowance =
      x.type() == ElementType::kFloat64
          ? sums_in_double(pointwise.sums(), squared_kernel_norms<double>(w),
                           largest_squares<double>(geometry, x, tile.outputs))
          : sums_in_double(pointwise.sums(), squared_kernel_norms<float>(as_factor(w)),
                           largest_squares<float>(geometry, as_factor(x), tile.outputs));
  const double factor =
      model.sum_error(tile.roundoffs) *
      std::sqrt(1 + static_cast<double>(geometry.channels) / kChannelsLikeTheTransforms);
  for (double& value : allowance.writable_values<double>()) value = factor * std::sqrt(value);
  return allowance;
}

}  // namespace opdiff
