#include "harness/findings/value_sample.h"

#include <cmath>

namespace opdiff {

bool ValueSample::agrees_with(const ValueSample& other) const {
  return std::abs(checksum - other.checksum) <= tolerance + other.tolerance;
}

ValueSample sample_of(const Trial& trial) {
  // A fault magnifies rounding errors as it does values, and the stored checksum has few digits.
  constexpr double kRelativeTolerance = 1e-3;
  ValueSample sample{trial.title};
  for (const Deviation& deviation : trial.deviations) {
    const Tensors& outputs = trial.execution.outputs[deviation.call];
    if (deviation.kind != Deviation::Kind::kValues) {
      sample.checksum += static_cast<double>(deviation.kind == Deviation::Kind::kCount
                                                 ? std::ssize(outputs)
                                                 : outputs[deviation.output].size());
      continue;
    }
    const Tensor& actual = outputs[deviation.output];
    const Bound& bound = trial.bounds[deviation.call][deviation.output];
    for (int64_t i = 0; i < actual.size() && actual.type_info().kind != TypeKind::kComplex; ++i) {
      if (!bound.exact() && !bound.range(i).bounded()) continue;
      const double error = actual.real_at(i) - bound.nominal().real_at(i);
      if (!std::isfinite(error)) continue;
      // The weights differ, so that errors do not cancel, and moving one changes the sum.
      const double weight = 1 + static_cast<double>(i * 7 % 11) / 11;
      sample.checksum += weight * error;
      sample.tolerance += weight * (kRelativeTolerance * std::abs(error) + bound.range(i).radius());
    }
  }
  if (!std::isfinite(sample.checksum + sample.tolerance)) sample.checksum = sample.tolerance = 0;
  return sample;
}

bool has_repeatable_values(const Diagnosis& diagnosis) {
  using enum Symptom::Kind;
  // These symptoms are also what memory that was never written looks like.
  return diagnosis.symptom && diagnosis.has_stable_values && !diagnosis.damages_memory &&
         diagnosis.symptom->kind != kNotZero && diagnosis.symptom->kind != kZeros;
}

}  // namespace opdiff
