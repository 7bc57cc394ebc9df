#include "reference_ops/ops/conv/winograd.h"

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

// For each output, the largest square among the inputs of any tile that the output may lie in.
template <class Element>
Tensor largest_squares(const ConvGeometry& geometry, const Tensor& x, int64_t tile) {
  const ConvAxis& down = geometry.axes[0];
  const ConvAxis& across = geometry.axes[1];
  const int64_t planes = geometry.images * geometry.groups * geometry.channels;
  Tensor result = Tensor::scratch(ElementType::kFloat64, planes * down.outputs * across.outputs);
  double* to = result.writable_values<double>().data();
  const int64_t reach = 2 * tile + 1;
  const int64_t margin = across.pad_begin + tile - 1;
  std::vector<double> line(across.outputs + reach + 1);  // a row's maxima down the columns
  for (int64_t row = 0; row < planes * down.outputs; ++row, to += across.outputs) {
    const int64_t top = row % down.outputs - down.pad_begin - (tile - 1);
    std::ranges::fill(line, 0);
    for (int64_t i = std::max<int64_t>(top, 0); i < std::min(top + reach, down.length); ++i) {
      const Element* from =
          x.values<Element>().data() + (row / down.outputs * down.length + i) * across.length;
      for (int64_t j = 0; j < across.length; ++j) {
        // A NaN spoils its whole tile, as an infinity does.
        const double square = std::isnan(from[j]) ? HUGE_VAL : double{from[j]} * from[j];
        line[margin + j] = std::max(line[margin + j], square);
      }
    }
    std::fill_n(to, across.outputs, 0);
    for (int64_t shift = 0; shift < reach; ++shift) {
      for (int64_t j = 0; j < across.outputs; ++j) to[j] = std::max(to[j], line[j + shift]);
    }
  }
  return result;
}

template <class Element>
Tensor squared_kernel_norms(const Tensor& w) {
  constexpr int64_t kTaps = 9;
  Tensor result(ElementType::kFloat64, {w.size() / kTaps});
  const Element* from = w.values<Element>().data();
  for (double& square : result.writable_values<double>()) {
    for (int64_t tap = 0; tap < kTaps; ++tap, ++from) square += double{*from} * *from;
  }
  return result;
}

}  // namespace

// The channels' errors are taken as independent, so they add up as squares.
std::optional<Tensor> winograd_allowance(const ConvGeometry& geometry, const Tensor& x,
                                         const Tensor& w, const ErrorModel& model) {
  const auto fits = [](const ConvAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1 && axis.length > 0;
  };
  if (geometry.axes.size() != 2 || !std::ranges::all_of(geometry.axes, fits) || w.size() == 0)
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
