#include "reference_ops/ops/matmul/tflite/requantize.h"

#include <cstring>

namespace opdiff::tfl {
namespace {

// Far outside any output's range, and far inside that of int64.
constexpr double kMostSteps = 0x1p30;

}  // namespace

ActivationLimits::ActivationLimits(const Invocation& call, bool ties_to_even) {
  const Affine out = Affine::of_output(call);
  const Tensor unlimited = Tensor::from_reals(ElementType::kFloat32, {2}, {-HUGE_VAL, HUGE_VAL});
  const Tensor reals = float_result(call, unlimited);
  const auto limit = [&](int64_t end) {
    const float steps = reals.values<float>()[end] / out.scale;
    return ties_to_even ? static_cast<int64_t>(
                              info(out.type).round(steps + static_cast<float>(out.zero_point)))
                        : out.from_steps(std::round(steps));
  };
  lowest = limit(0);
  highest = limit(1);
}

Requantizer::Requantizer(const Invocation& call, const Shape& shape, float input_scale,
                         const Floats& weight_scales, Rescaling rescaling)
    : rescaling_(rescaling),
      out_(Affine::of_output(call)),
      limits_(call, rescaling.rounding == SumRounding::kFloat32),
      result_(out_.type, shape) {
  for (const float weight_scale : weight_scales) {
    const double product = rescaling.multiplies_scales_in_float32
                               ? input_scale * weight_scale
                               : static_cast<double>(input_scale) * weight_scale;
    multipliers_.push_back(Multiplier::of(product / out_.scale));
    ratios_.push_back(rescaling.rounding == SumRounding::kFloat32
                          ? input_scale * weight_scale / out_.scale
                          : product / out_.scale);
  }
}

template <class StepsOf>
void Requantizer::write_row(std::span<const int64_t> sums, StepsOf steps_of) {
  const int64_t width = result_.type_info().bytes();
  char* const row = result_.writable_bytes() + written_ * width;
  const auto [lowest, highest] = limits_;
  const int64_t zero_point = out_.zero_point;
  const bool wraps = !rescaling_.has_64_bit_sums;
  for (int64_t channel = 0; channel < std::ssize(sums); ++channel) {
    const int64_t sum = wraps ? static_cast<int32_t>(sums[channel]) : sums[channel];
    const auto q =
        static_cast<int16_t>(std::clamp(steps_of(channel, sum) + zero_point, lowest, highest));
    if (width == 1) {
      row[channel] = static_cast<char>(q);
    } else {
      std::memcpy(row + channel * width, &q, sizeof q);
    }
  }
  written_ += std::ssize(sums);
}

void Requantizer::add_row(std::span<const int64_t> sums) {
  const auto ties_up_before = [&](int64_t past) {
    write_row(sums, [past, multipliers = multipliers_.data()](int64_t channel, int64_t sum) {
      return channel < past ? multipliers[channel].times_ties_up(sum)
                            : multipliers[channel].times(sum);
    });
  };
  switch (rescaling_.rounding) {
    case SumRounding::kDouble:
      return ties_up_before(0);
    case SumRounding::kTiesUp:
      return ties_up_before(std::ssize(sums));
    case SumRounding::kTiesUpInBlocksOf8Channels:
      return ties_up_before(std::ssize(sums) / 8 * 8);
    case SumRounding::kTiesUpInBlocksOf16:
      return ties_up_before(result_.size() / 16 * 16 - written_);
    case SumRounding::kShortMultiplier:
      return write_row(sums, [&](int64_t channel, int64_t sum) {
        return multipliers_[channel].times_wide(sum);
      });
    case SumRounding::kFloat64:
      return write_row(sums, [&](int64_t channel, int64_t sum) -> int64_t {
        const double steps = static_cast<double>(sum) * ratios_[channel];
        return std::llround(std::clamp(steps, -kMostSteps, kMostSteps));
      });
    case SumRounding::kFloat32:
      return write_row(sums, [&](int64_t channel, int64_t sum) -> int64_t {
        const float steps = static_cast<float>(sum) * static_cast<float>(ratios_[channel]);
        return std::llrint(std::fmax(std::fmin(steps, kMostSteps), -kMostSteps));
      });
  }
}

}  // namespace opdiff::tfl
