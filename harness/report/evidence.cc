#include "harness/report/evidence.h"

#include <algorithm>
#include <cmath>

namespace opdiff {
namespace {

// One wrong value, or one output of the wrong form.
struct Sample {
  const Deviation* deviation = nullptr;
  int64_t position = 0;
  // False if its bound follows from an earlier wrong value of the backend, and excludes the
  // reference.
  bool is_around_reference = false;
  double error = -1;
};

Sample sample_at(const Trial& trial, const Deviation& deviation, int64_t position) {
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  if (actual.type_info().kind == TypeKind::kComplex) return {&deviation, position, true, 0};
  const Bound& bound = trial.bounds[deviation.call][deviation.output];
  const double error = std::abs(actual.real_at(position) - bound.nominal().real_at(position));
  return {&deviation, position,
          bound.exact() || trial.is_held_to_host ||
              bound.range(position).contains(
                  trial.built.expected[deviation.call][deviation.output].real_at(position)),
          std::isnan(error) ? HUGE_VAL : error};
}

// The largest error among the values whose bound holds the reference, if there are any.
Sample worst_sample(const Trial& trial) {
  Sample worst;
  for (const Deviation& deviation : trial.deviations) {
    if (deviation.kind != Deviation::Kind::kValues) return {&deviation};
    for (const int64_t position : deviation.positions) {
      const Sample sample = sample_at(trial, deviation, position);
      if (std::pair(sample.is_around_reference, sample.error) >
          std::pair(worst.is_around_reference, worst.error))
        worst = sample;
    }
  }
  return worst;
}

}  // namespace

std::string element_text(const Tensor& tensor, int64_t position) {
  const TypeInfo& type = tensor.type_info();
  if (type.kind == TypeKind::kComplex) {
    std::string bytes = "bytes";
    for (const char byte : tensor.element_bytes(position))
      bytes += fmt::format(" {:02x}", static_cast<uint8_t>(byte));
    return bytes;
  }
  if (type.kind == TypeKind::kSigned) return std::to_string(tensor.int_at(position));
  if (!type.is_float()) return std::to_string(tensor.bits_at(position));
  const double value = tensor.real_at(position);
  if (std::isnan(value)) return fmt::format("NaN {:#x}", tensor.bits_at(position));
  return type.bits == 64 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
}

std::string describe_deviation(const Trial& trial) {
  const Sample worst = worst_sample(trial);
  const Deviation& deviation = *worst.deviation;
  const Tensors& outputs = trial.execution.outputs[deviation.call];
  const std::string call =
      trial.bounds.size() > 1 ? fmt::format("in call {}, ", deviation.call + 1) : "";
  if (deviation.kind == Deviation::Kind::kCount) {
    return fmt::format("{}there are {} outputs, but should be {}", call, outputs.size(),
                       trial.graph().outputs.size());
  }
  const Bound& bound = trial.bounds[deviation.call][deviation.output];
  const Tensor& actual = outputs[deviation.output];
  const std::string name = call + trial.graph().outputs[deviation.output].name;
  if (deviation.kind != Deviation::Kind::kValues) {
    return fmt::format("{} is {}, but should be {}", name, actual.describe(),
                       bound.nominal().describe());
  }
  const int64_t i = worst.position;
  if (trial.is_held_to_host)
    return fmt::format("{}{} is {}, where the host has {} ({} of {} values wrong)", name,
                       to_text(unflatten(i, actual.shape())), element_text(actual, i),
                       element_text(bound.nominal(), i), deviation.positions.size(), actual.size());
  const double radius = bound.exact() ? 0 : bound.range(i).radius();
  std::string allowed = element_text(bound.nominal(), i);
  if (radius > 0 && actual.type_info().is_float()) allowed += fmt::format(" +/- {:.1e}", radius);
  if (radius > 0 && !actual.type_info().is_float())
    allowed = fmt::format("{:.0f} to {:.0f}", std::ceil(bound.range(i).low),
                          std::floor(bound.range(i).high));
  if (!worst.is_around_reference) allowed += ", going by the backend's own earlier values";
  return fmt::format("{}{} is {}, but should be {} ({} of {} values wrong)", name,
                     to_text(unflatten(i, actual.shape())), element_text(actual, i), allowed,
                     deviation.positions.size(), actual.size());
}

std::string evidence_of(const Trial& trial) {
  const std::optional<Failure>& failure = trial.execution.failure;
  const std::string own =
      failure ? trimmed(failure->message + "\n" + failure->last_output) : describe_deviation(trial);
  return trimmed(own + "\n" + trial.execution.placement.describe());
}

}  // namespace opdiff
