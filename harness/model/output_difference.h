#pragma once

#include "harness/judge/comparison.h"

namespace opdiff {

// How far one output of a whole model is from another run's. No bound holds through a deep model,
// so the limits here come from measurement. They decide what counts as verified or compared, and
// never make a finding.
class OutputDifference {
 public:
  OutputDifference(const Tensor& actual, const Tensor& other);

  // Whether the difference is as small as it is between correct backends.
  [[nodiscard]] bool is_rounding(const AccuracyPolicy& policy) const;
  // The same for a quantised model, where a tie that is rounded the other way moves later values by
  // whole steps.
  [[nodiscard]] bool is_quantization_noise() const;
  // The RMS error as a share of the RMS. It is infinite if the forms or the NaNs differ.
  [[nodiscard]] double relative_rms() const { return rms_error_ == 0 ? 0 : rms_error_ / rms_; }
  // "by up to 0.3, with an RMS error of 0.1 at an RMS of 1"
  [[nodiscard]] std::string text() const;

 private:
  Tensor actual_;
  Tensor other_;
  double rms_ = 0;  // of the other run's finite values
  double rms_error_ = 0;
  double largest_error_ = 0;
  double largest_value_ = 0;
};

}  // namespace opdiff
