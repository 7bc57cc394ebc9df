#include "reference_ops/ops/recurrent/tflite/narrow_lstm.h"

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/integer_matrix.h"
#include "reference_ops/ops/quantize/affine.h"

// The kernel normalises its gates, and computes their functions, in float32. It takes exp and tanh
// from the C library. Here they are rounded from float64, so that the bits do not depend on that.
namespace opdiff::tfl {
namespace {

constexpr float kNarrowGateStep = 0x1p-12F;
constexpr float kNarrowCellStep = 0x1p-15F;

// Truncates a real in [-1, 1] to 15 fraction bits.
int64_t truncated_fraction(float real) {
  return saturate(static_cast<int64_t>(real * 0x1p15F), 16);
}

int64_t narrow_sigmoid(int64_t sum) {
  const double real = static_cast<double>(sum) * kNarrowGateStep;
  return truncated_fraction(1 / (1 + static_cast<float>(std::exp(-real))));
}

int64_t narrow_tanh(int64_t x, double step) {
  return truncated_fraction(static_cast<float>(std::tanh(static_cast<double>(x) * step)));
}

int64_t fraction_product(int64_t a, int64_t b) {
  return static_cast<int16_t>(shift_away(a * b, 15));
}

int64_t within_clip(int64_t value, float clip, float step, float most) {
  const auto limit = static_cast<int64_t>(std::min(clip / step, most));
  return limit > 0 ? std::clamp(value, -limit, limit) : value;
}

class NarrowLstm {
 public:
  explicit NarrowLstm(const LstmLayer& layer)
      : layer_(layer), slots_(layer.slots), h_affine_(affine(slots_.h)) {
    const Profile profile = profile_of(layer.call);
    OPDIFF_REQUIRE(!is_micro(profile), "profile {} has no 8x8->8 LSTM", name_of(profile));
    OPDIFF_REQUIRE(layer.is_coupled() && layer.has_norm() && layer.has(slots_.projection_bias) &&
                       !layer.has_peepholes(),
                   "an 8x8->8 LSTM needs CIFG, layer norm and a projection with a bias, and has no "
                   "peepholes");
    OPDIFF_REQUIRE(affine(slots_.c).scale == kNarrowCellStep,
                   "the cell state's scale must be 2^-15, but is {}", affine(slots_.c).scale);
  }

  [[nodiscard]] Tensors run() const {
    const Ints forget = gate_sums(kF);
    const Ints update = gate_sums(kG);
    Ints products = gate_sums(kO);
    Ints c = layer_.operand(slots_.c).ints();
    for (size_t k = 0; k < c.size(); ++k) {
      const int64_t f = narrow_sigmoid(forget[k]);
      c[k] = saturate(fraction_product(f, c[k]) +
                          fraction_product(INT16_MAX - f, narrow_tanh(update[k], kNarrowGateStep)),
                      16);
      if (layer_.cell_clip < 1)
        c[k] = within_clip(c[k], layer_.cell_clip, kNarrowCellStep, INT16_MAX);
      products[k] =
          fraction_product(narrow_sigmoid(products[k]), narrow_tanh(c[k], kNarrowCellStep));
    }
    const Tensor h = Tensor::from_ints(h_affine_.type, layer_.output_shape(), projected(products));
    return {h, h.reshaped(layer_.operand(slots_.h).shape()),
            Tensor::from_ints(ElementType::kInt16, layer_.operand(slots_.c).shape(), c)};
  }

 private:
  [[nodiscard]] Affine affine(size_t slot) const { return Affine::of_input(layer_.call, slot); }
  [[nodiscard]] Affine intermediate(size_t k) const {
    return Affine::of(layer_.call.graph, layer_.intermediate(k));
  }

  // The product of a matrix with each row of the batch.
  [[nodiscard]] Ints times_each_row(IntegerMatrix matrix, const Ints& rows, int64_t length) const {
    Ints sums;
    for (int64_t n = 0; n < layer_.batch; ++n) {
      for (const int64_t sum : matrix.times(std::span(rows).subspan(n * length, length)))
        sums.push_back(sum);
    }
    return sums;
  }

  // W·x or R·h. It is rounded to the int8 intermediate `held`, and then to the gate's sum.
  [[nodiscard]] Ints narrow_product(size_t weights, size_t operand, const Affine& held,
                                    const Affine& sum) const {
    const Affine in = affine(operand);
    const Multiplier to_held = Multiplier::of(affine(weights).scale * in.scale / held.scale);
    const Multiplier to_sum = Multiplier::of(held.scale / sum.scale);
    const Tensor& matrix = layer_.operand(weights);
    Ints products = times_each_row({matrix, in.zero_point, {}}, layer_.operand(operand).ints(),
                                   matrix.shape()[1]);
    for (int64_t& product : products)
      product =
          to_sum.times(saturate(to_held.times(product) + held.zero_point, 8) - held.zero_point);
    return products;
  }

  // The gate's argument, after layer norm.
  [[nodiscard]] Ints gate_sums(Gate gate) const {
    const Affine sum = intermediate(3 * gate);
    Ints sums = narrow_product(slots_.weights.at(gate), slots_.x, intermediate(3 * gate + 1), sum);
    // LiteRT reads the multiplier of the output gate's R·h from beyond its array. What it finds
    // there is so small that the product is always 0.
    const Ints of_h = gate == kO ? Ints(sums.size())
                                 : narrow_product(slots_.recurrent.at(gate), slots_.h,
                                                  intermediate(3 * gate + 2), sum);
    for (size_t k = 0; k < sums.size(); ++k) sums[k] = saturate(sums[k] + of_h[k], 16);
    for (int64_t n = 0; n < layer_.batch; ++n)
      normalise(gate, std::span(sums).subspan(n * layer_.cells, layer_.cells));
    return sums;
  }

  void normalise(Gate gate, std::span<int64_t> sums) const {
    float total = 0;
    float squares = 0;
    for (const int64_t sum : sums) {
      total += static_cast<float>(sum);
      squares += static_cast<float>(sum * sum);
    }
    const auto count = static_cast<float>(sums.size());
    const float mean = total / count;
    const float variance = squares / count - mean * mean;
    const float inverse = 1 / std::sqrt(variance == 0 ? 1e-8F : variance);
    const float scale = affine(slots_.norms.at(gate)).scale;
    for (int64_t j = 0; j < std::ssize(sums); ++j) {
      const auto element = [&](size_t slot) {
        return static_cast<float>(layer_.operand(slot).int_at(j));
      };
      const float real =
          (static_cast<float>(sums[j]) - mean) * inverse * element(slots_.norms.at(gate)) * scale +
          element(slots_.biases.at(gate)) * (scale * 0x1p-10F);
      // The variance of equal sums can round below zero. LiteRT 2.4 turns the NaN into 0.
      const float steps = std::round(real / kNarrowGateStep);
      sums[j] = std::isnan(steps) ? 0 : static_cast<int64_t>(std::clamp(steps, -32768.F, 32767.F));
    }
  }

  [[nodiscard]] Ints projected(const Ints& products) const {
    const Multiplier to_h = Multiplier::of(static_cast<float>(
        affine(slots_.projection).scale * static_cast<double>(kNarrowCellStep) / h_affine_.scale));
    Ints h = times_each_row(
        {layer_.operand(slots_.projection), 0, layer_.operand(slots_.projection_bias).ints()},
        products, layer_.cells);
    for (int64_t& q : h) {
      q = within_clip(saturate(to_h.times_wide(q) + h_affine_.zero_point, 8),
                      layer_.projection_clip, h_affine_.scale, INT8_MAX);
    }
    return h;
  }

  const LstmLayer& layer_;
  const LstmSlots& slots_;
  Affine h_affine_;
};

}  // namespace

Tensors evaluate_narrow_lstm(const LstmLayer& layer) { return NarrowLstm(layer).run(); }

}  // namespace opdiff::tfl
