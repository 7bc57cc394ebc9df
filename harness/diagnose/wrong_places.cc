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

// Which kinds of place fit the wrong values along one axis, which is counted from the end.
std::optional<Symptom::Kind> places_along(const std::vector<WrongOutput>& outputs,
                                          int64_t from_end) {
  size_t long_enough = 0;
  bool after_first = true;
  bool at_end = true;
  bool at_edges = true;
  for (const WrongOutput& output : outputs) {
    const Shape& shape = output.actual->shape();
    const int64_t length = shape.rbegin()[from_end];
    long_enough += length > 2 ? 1 : 0;
    for (const int64_t position : output.deviation->positions) {
      const int64_t index = unflatten(position, shape).rbegin()[from_end];
      after_first = after_first && index > 0;
      at_end = at_end && 2 * index + 1 >= length;
      at_edges = at_edges && 4 * std::min(index, length - 1 - index) < std::max<int64_t>(length, 4);
    }
  }
  if (long_enough < kLeastTrials) return std::nullopt;
  if (at_end) return Symptom::Kind::kAtEnd;
  if (at_edges) return Symptom::Kind::kAtEdges;
  return after_first ? std::optional(Symptom::Kind::kAfterFirst) : std::nullopt;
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
    if (const std::optional<Symptom::Kind> kind = places_along(outputs, from_end)) {
      plain.kind = *kind;
      plain.axis = name_of_axis(outputs, from_end);
      return plain;
    }
  }
  return std::nullopt;
}

}  // namespace opdiff
