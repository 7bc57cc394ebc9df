#include "harness/judge/evidence.h"

#include <algorithm>
#include <cmath>

namespace opdiff {
namespace {

double error_at(const Trial& trial, const Deviation& deviation, int64_t position) {
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  if (actual.type_info().kind == TypeKind::kComplex) return 0;
  const double error =
      std::abs(actual.real_at(position) -
               trial.bounds[deviation.call][deviation.output].typical().real_at(position));
  return std::isnan(error) ? HUGE_VAL : error;
}

int64_t worst_position(const Trial& trial, const Deviation& deviation) {
  return std::ranges::max(deviation.positions, {},
                          [&](int64_t position) { return error_at(trial, deviation, position); });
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
  const Deviation& deviation =
      *std::ranges::max_element(trial.deviations, {}, [&](const Deviation& each) {
        return each.kind == Deviation::Kind::kValues
                   ? error_at(trial, each, worst_position(trial, each))
                   : HUGE_VAL;
      });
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
                       bound.typical().describe());
  }
  const int64_t i = worst_position(trial, deviation);
  const double radius = bound.exact() ? 0 : bound.range(i).radius();
  std::string allowed = element_text(bound.typical(), i);
  if (radius > 0 && actual.type_info().is_float()) allowed += fmt::format(" +/- {:.1e}", radius);
  if (radius > 0 && !actual.type_info().is_float())
    allowed = fmt::format("{:.0f} to {:.0f}", std::ceil(bound.range(i).low),
                          std::floor(bound.range(i).high));
  return fmt::format("{}{} is {}, but should be {} ({} of {} values wrong)", name,
                     to_text(unflatten(i, actual.shape())), element_text(actual, i), allowed,
                     deviation.positions.size(), actual.size());
}

}  // namespace opdiff
