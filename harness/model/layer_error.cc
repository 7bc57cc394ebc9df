#include "harness/model/layer_error.h"

#include <cmath>

#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

constexpr int64_t kMostCellsOfASide = 48;
constexpr size_t kMostMappedAxes = 4;

// One map for each pair of neighbouring axes that are longer than 1. An image so gets one of its
// height and width, whether its channels come first or last.
std::vector<ErrorMap> blank_maps(const Shape& shape) {
  std::vector<ErrorMap::Side> sides;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t block = (shape[axis] + kMostCellsOfASide - 1) / kMostCellsOfASide;
    if (shape[axis] > 1) sides.push_back({axis, (shape[axis] + block - 1) / block, block});
  }
  while (sides.size() < 2) sides.insert(sides.begin(), ErrorMap::Side{});
  std::vector<ErrorMap> maps;
  for (size_t k = sides.size() - std::min(sides.size(), kMostMappedAxes); k + 1 < sides.size(); ++k)
    maps.push_back(
        {sides[k], sides[k + 1], std::vector<uint8_t>(sides[k].cells * sides[k + 1].cells)});
  return maps;
}

void draw_maps(LayerError& layer, const std::vector<std::pair<int64_t, double>>& wrong) {
  const Shape& shape = layer.form.shape();
  const auto stride_of = [&](const ErrorMap::Side& side) {
    return element_count(std::span(shape).subspan(side.axis + 1));
  };
  layer.maps = blank_maps(shape);
  for (ErrorMap& map : layer.maps) {
    const int64_t row_stride = stride_of(map.rows);
    const int64_t column_stride = stride_of(map.columns);
    const auto cell_along = [&](const ErrorMap::Side& side, int64_t index) {
      return side.axis < 0 ? 0 : index % shape[side.axis] / side.block;
    };
    for (const auto& [position, error] : wrong) {
      const double level =
          std::isfinite(error) && error > 0
              ? std::ceil(error / layer.largest_wrong_error * ErrorMap::kLargestLevel)
              : ErrorMap::kLevelWithoutSize;
      uint8_t& cell = map.levels[(cell_along(map.rows, position / row_stride) * map.columns.cells) +
                                 cell_along(map.columns, position / column_stride)];
      cell = std::max({cell, static_cast<uint8_t>(level), uint8_t{1}});
    }
  }
}

}  // namespace

SharedLayerError measure_error(const Bound& bound, const Tensor& expected, const Tensor& actual) {
  if (!have_one_form(bound.nominal(), actual) || !have_one_form(expected, actual) ||
      actual.type_info().kind == TypeKind::kComplex)
    return nullptr;
  LayerError layer{Tensor::placeholder(actual.type(), actual.shape())};
  if (bound.exact() && bound.nominal() == actual) return std::make_shared<LayerError>(layer);
  const std::vector<double> references = expected.reals();
  const std::vector<double> values = actual.reals();
  std::vector<std::pair<int64_t, double>> wrong;
  layer.share = -1;
  for (int64_t i = 0; i < actual.size(); ++i) {
    const Interval range = bound.range(i);
    const bool is_right = (!bound.exact() && range.bounded() && range.contains(values[i])) ||
                          admits(bound, actual, i);
    if (is_right && !range.bounded()) continue;
    // A bound that starts from the target's own earlier results need not hold the reference.
    const double centre = range.contains(references[i]) ? references[i] : range.middle();
    const double error = std::abs(values[i] - centre);
    // After a Relu, a range may end at the reference. Its other side then shows the allowance.
    const double below = centre - range.low;
    const double above = range.high - centre;
    const double allowance = is_right ? std::max(below, above) : values[i] < centre ? below : above;
    double share = is_right && error == 0 ? 0 : error / allowance;
    if (!is_right) {
      share = share > 1 ? share : HUGE_VAL;
      wrong.emplace_back(i, error);
      if (std::isfinite(error))
        layer.largest_wrong_error = std::max(layer.largest_wrong_error, error);
    }
    if (std::pair(share, error) <= std::pair(layer.share, layer.error)) continue;
    layer.position = i;
    layer.error = error;
    layer.allowance = allowance;
    layer.share = share;
  }
  if (layer.share < 0) return nullptr;
  layer.wrong_elements = std::ssize(wrong);
  if (!wrong.empty()) draw_maps(layer, wrong);
  return std::make_shared<LayerError>(std::move(layer));
}

SharedLayerError measure_piece(const Case& piece, const Bounds& bounds, const Tensors& actual) {
  Tensors expected;
  try {
    // The middle of a bound is not the reference where a Relu or a Clip has cut the bound short.
    if (!std::ranges::all_of(bounds, &Bound::exact))
      expected = evaluate(piece.graph, piece.calls[0]);
  } catch (const Error&) {
    return nullptr;
  }
  SharedLayerError worst;
  for (size_t k = 0; k < bounds.size(); ++k) {
    worst = worse_of(
        worst,
        measure_error(bounds[k], expected.empty() ? bounds[k].nominal() : expected[k], actual[k]));
  }
  return worst;
}

LayerErrors measure_errors(const Trial& trial) {
  LayerErrors errors;
  const std::vector<Port>& ports = trial.graph().outputs;
  for (size_t call = 0; !trial.is_held_to_host && call < trial.bounds.size(); ++call) {
    const Tensors& actual = trial.execution.outputs[call];
    for (size_t k = 0; actual.size() == ports.size() && k < ports.size(); ++k) {
      SharedLayerError& worst = errors[ports[k].name];
      worst = worse_of(
          worst, measure_error(trial.bounds[call][k], trial.built.expected[call][k], actual[k]));
    }
  }
  return errors;
}

SharedLayerError worse_of(const SharedLayerError& a, const SharedLayerError& b) {
  return !a || (b && b->share > a->share) ? b : a;
}

SharedLayerError worst_of(const LayerErrors& errors) {
  SharedLayerError worst;
  for (const auto& entry : errors) worst = worse_of(worst, entry.second);
  return worst;
}

}  // namespace opdiff
