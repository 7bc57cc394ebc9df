#include "harness/diagnose/wrong_places.h"

#include <algorithm>

namespace opdiff {
namespace {

// Fewer trials than this agree by chance.
constexpr size_t kLeastTrials = 3;

// The first wrong output of one trial.
struct WrongOutput {
  const Trial* trial;
  const Deviation* deviation;
  const Tensor* actual;
};

// Whether each wrong value is the right one of another wrong place.
bool is_reordered(const WrongOutput& output) {
  const Bound& bound = output.trial->bounds[output.deviation->call][output.deviation->output];
  const Ints& positions = output.deviation->positions;
  return std::ranges::all_of(positions, [&](int64_t given) {
    return std::ranges::any_of(positions, [&](int64_t wanted) {
      return bound.range(wanted).contains(output.actual->real_at(given));
    });
  });
}

// The size that has the axis's length in every trial, or else the axis's place from the end.
std::string name_of_axis(const std::vector<WrongOutput>& outputs, int64_t from_end) {
  for (const auto& size : outputs[0].trial->traits.sizes) {
    const bool is_its_length = std::ranges::all_of(outputs, [&](const WrongOutput& output) {
      const auto own = output.trial->traits.sizes.find(size.first);
      return own != output.trial->traits.sizes.end() &&
             own->second == output.actual->shape().rbegin()[from_end];
    });
    if (is_its_length && !size.first.name.starts_with("the ")) return size.first.name;
  }
  return from_end == 0 ? "the last axis" : fmt::format("axis -{}", from_end + 1);
}

// Where the wrong values lie along one axis, which is counted from the end.
std::optional<Symptom> places_along(const std::vector<WrongOutput>& outputs, int64_t from_end,
                                    Symptom symptom) {
  size_t long_enough = 0;
  int64_t first = INT64_MAX;
  bool at_last = true;
  bool at_edges = true;
  for (const WrongOutput& output : outputs) {
    const Shape& shape = output.actual->shape();
    const int64_t length = shape.rbegin()[from_end];
    long_enough += length > 2 ? 1 : 0;
    for (const int64_t position : output.deviation->positions) {
      const int64_t index = unflatten(position, shape).rbegin()[from_end];
      first = std::min(first, index);
      at_last = at_last && index + 1 == length;
      at_edges = at_edges && 4 * std::min(index, length - 1 - index) < std::max<int64_t>(length, 4);
    }
  }
  if (long_enough < kLeastTrials || !(at_last || at_edges || first > 0)) return std::nullopt;
  using enum Symptom::Kind;
  symptom.kind = at_last ? kAtEnd : first > 0 ? kFromIndex : kAtEdges;
  symptom.number = symptom.kind == kFromIndex ? static_cast<double>(first) : 0;
  symptom.axis = name_of_axis(outputs, from_end);
  return symptom;
}

}  // namespace

std::optional<Symptom> wrong_places(const Trials& trials, Symptom plain) {
  constexpr size_t kMostValuesCompared = 256;
  std::vector<WrongOutput> outputs;
  for (const Trial* trial : trials) {
    const Deviation& deviation = trial->deviations.front();
    if (deviation.kind != Deviation::Kind::kValues ||
        deviation.output != trials[0]->deviations[0].output)
      continue;
    const Tensor& actual = trial->execution.outputs[deviation.call][deviation.output];
    if (actual.type_info().kind != TypeKind::kComplex)
      outputs.push_back({trial, &deviation, &actual});
  }
  if (outputs.size() < kLeastTrials) return std::nullopt;
  if (std::ranges::all_of(outputs, [](const WrongOutput& output) {
        return output.deviation->positions.size() > kMostValuesCompared || is_reordered(output);
      })) {
    plain.kind = Symptom::Kind::kReordered;
    return plain;
  }
  for (int64_t from_end = 0; from_end < outputs[0].actual->rank(); ++from_end) {
    std::erase_if(outputs, [&](const WrongOutput& each) { return each.actual->rank() <= from_end; });
    if (std::optional<Symptom> placed = places_along(outputs, from_end, plain)) return placed;
  }
  return std::nullopt;
}

}  // namespace opdiff
