#include "harness/model/output_difference.h"

#include <cmath>

namespace opdiff {
namespace {

// In float32 this is 3e-5 of the RMS. Right backends differ by up to 8e-6 on whole models, and
// small faults such as float16 weights move the outputs by 1e-4 or more.
constexpr double kRoundoffsOfAModel = 512;
// For 16-bit floats and for quantised models.
constexpr double kLargestRelativeError = 0.03;
// One wrong element must not hide among many right ones.
constexpr double kLargestToRmsError = 4;

}  // namespace

OutputDifference::OutputDifference(const Tensor& actual, const Tensor& other)
    : actual_(actual), other_(other) {
  if (actual == other) return;
  if (!have_one_form(actual, other) || other.type_info().kind == TypeKind::kComplex) {
    rms_error_ = largest_error_ = HUGE_VAL;
    return;
  }
  for (int64_t i = 0; i < other.size(); ++i) {
    const double value = other.real_at(i);
    const double own = actual.real_at(i);
    if (!std::isfinite(value) || !std::isfinite(own)) {
      if (own != value && !(std::isnan(own) && std::isnan(value)))
        rms_error_ = largest_error_ = HUGE_VAL;
      continue;
    }
    rms_ += value * value;
    rms_error_ += (own - value) * (own - value);
    largest_value_ = std::max(largest_value_, std::abs(value));
    largest_error_ = std::max(largest_error_, std::abs(own - value));
  }
  rms_ = std::sqrt(rms_ / static_cast<double>(other.size()));
  rms_error_ = std::sqrt(rms_error_ / static_cast<double>(other.size()));
}

bool OutputDifference::is_rounding(const AccuracyPolicy& policy) const {
  if (actual_ == other_) return true;
  if (std::isinf(largest_error_)) return false;
  if (policy.tolerance)
    return wrong_positions(within_tolerance(other_, *policy.tolerance), actual_).empty();
  if (!other_.type_info().is_float()) return false;
  const ErrorModel model = ErrorModel::of(other_.type(), policy.precision);
  const double share =
      std::min(kRoundoffsOfAModel * std::max({model.storage, model.operand, model.accumulator}),
               kLargestRelativeError);
  return rms_error_ <= share * rms_ &&
         largest_error_ <= kLargestToRmsError * share * largest_value_;
}

bool OutputDifference::is_quantization_noise() const {
  // Integers of up to 16 bits are quantised values, whose zero point says nothing of their size.
  const TypeInfo& type = other_.type_info();
  if (type.is_integer() && type.bits <= 16)
    return rms_error_ <= std::ldexp(kLargestRelativeError, type.bits);
  return type.is_float() && rms_error_ <= kLargestRelativeError * rms_;
}

std::string OutputDifference::text() const {
  if (!have_one_form(actual_, other_))
    return fmt::format("in its form: {}, not {}", actual_.describe(), other_.describe());
  if (other_.type_info().kind == TypeKind::kComplex || largest_error_ == 0) return "in some bits";
  if (std::isinf(largest_error_)) return "in where it holds NaN or infinity";
  return fmt::format("by up to {:.3g}, with an RMS error of {:.2g} at an RMS of {:.3g}",
                     largest_error_, rms_error_, rms_);
}

}  // namespace opdiff
