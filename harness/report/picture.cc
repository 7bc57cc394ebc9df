#include "harness/report/picture.h"

#include <cmath>

#include "harness/report/evidence.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

constexpr size_t kMostValuesListed = 8;
constexpr int64_t kLongestSide = 32;
constexpr int64_t kMostStepsDrawn = 200;

// One wrong output.
struct Output {
  const Deviation& deviation;
  const Bound& bound;
  const Tensor& actual;
  const std::string& name;

  Output(const Trial& trial, const Deviation& of)
      : deviation(of),
        bound(trial.bounds[of.call][of.output]),
        actual(trial.execution.outputs[of.call][of.output]),
        name(trial.graph().outputs[of.output].name) {}

  // Where there is no difference to give, the result is not finite, which JSON writes as null.
  [[nodiscard]] double error(int64_t at) const {
    if (actual.type_info().kind == TypeKind::kComplex) return admits(bound, actual, at) ? 0 : NAN;
    return std::abs(actual.real_at(at) - bound.nominal().real_at(at));
  }
  [[nodiscard]] double allowed(int64_t at) const {
    return bound.exact() ? 0 : bound.range(at).radius();
  }
};

std::optional<int64_t> time_axis(const Trial& trial, const Output& output) {
  if (!trial.spec || !trial.spec->stages.back().reads_sequence() || output.name.starts_with("Y_") ||
      output.actual.rank() < 3)
    return std::nullopt;
  const int64_t axis = trial.spec->stages.back().batch_first() ? 1 : 0;
  return output.actual.shape()[axis] > 2 ? std::optional(axis) : std::nullopt;
}

// Lists, for each time step, the element whose error is largest relative to its bound.
Json over_time(const Output& output, int64_t axis) {
  const AroundAxis around(output.actual.shape(), axis);
  Ints worst(std::min(around.length, kMostStepsDrawn), -1);
  const auto share = [&](int64_t at) {
    return std::isnan(output.error(at)) ? HUGE_VAL
                                        : output.error(at) / (output.allowed(at) + DBL_MIN);
  };
  for (int64_t at = 0; at < output.actual.size(); ++at) {
    const int64_t step = at / around.inner % around.length;
    if (step < std::ssize(worst) && (worst[step] < 0 || share(at) > share(worst[step])))
      worst[step] = at;
  }
  Json json{{"kind", "time"}};
  for (const int64_t at : worst) {
    json["error"].push_back(output.error(at));
    json["bound"].push_back(output.allowed(at));
  }
  return json;
}

// The columns are the last axis that is longer than 1, and the rows are all other axes. The map is
// a window around the first wrong value.
Json heat_map(const Output& output) {
  Shape shape = output.actual.shape();
  std::erase(shape, 1);
  const int64_t width = shape.empty() ? 1 : shape.back();
  const int64_t height = output.actual.size() / width;
  const int64_t first = output.deviation.positions[0];
  const int64_t top = first / width / kLongestSide * kLongestSide;
  const int64_t left = first % width / kLongestSide * kLongestSide;
  Json json{{"kind", "heat"}, {"top", top}, {"left", left}};
  for (int64_t row = top; row < std::min(height, top + kLongestSide); ++row) {
    Json cells;
    for (int64_t column = left; column < std::min(width, left + kLongestSide); ++column) {
      const int64_t at = row * width + column;
      cells.push_back(admits(output.bound, output.actual, at) ? Json(false)
                                                              : Json(output.error(at)));
    }
    json["wrong_by"].push_back(std::move(cells));
  }
  return json;
}

}  // namespace

Json wrong_values_json(const Trial& trial) {
  Json values = Json::array();
  for (const Deviation& deviation : trial.deviations) {
    for (const int64_t at : deviation.positions) {
      if (values.size() == kMostValuesListed) return values;
      const Output output(trial, deviation);
      values.push_back({{"element", output.name + to_text(unflatten(at, output.actual.shape()))},
                        {"expected", element_text(output.bound.nominal(), at)},
                        {"actual", element_text(output.actual, at)},
                        {"allowed", output.allowed(at)}});
    }
  }
  return values;
}

Json picture_json(const Trial& trial) {
  const auto deviation =
      std::ranges::find(trial.deviations, Deviation::Kind::kValues, &Deviation::kind);
  if (deviation == trial.deviations.end() || trial.is_held_to_host) return {};
  const Output output(trial, *deviation);
  const std::optional<int64_t> axis = time_axis(trial, output);
  Json json = axis ? over_time(output, *axis) : heat_map(output);
  json.update({{"case", trial.title}, {"output", output.name + " " + output.actual.describe()}});
  return json;
}

}  // namespace opdiff
