#include "reference_ops/ops/recurrent/tflite/integer_lstm.h"

#include <numeric>

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/numerics/integer_matrix.h"
#include "reference_ops/ops/quantize/affine.h"

namespace opdiff::tfl {
namespace {

constexpr int kGatePower = -12;

Profile profile_for(const LstmLayer& layer) {
  const bool is_wide = layer.arithmetic == LstmLayer::Arithmetic::kInt16;
  const Profile profile =
      layer.call.options.profile.value_or(is_wide ? Profile::kTflm : Profile::kLitert);
  OPDIFF_REQUIRE(!is_wide || is_micro(profile), "profile {} has no 16x8 LSTM", name_of(profile));
  const bool is_plain = !layer.is_coupled() && !layer.has_peepholes() && !layer.has_norm() &&
                        !layer.has(layer.slots.projection) && layer.call.node.op_type != "tfl.LSTM";
  OPDIFF_REQUIRE(is_plain || !is_micro(profile),
                 "profile {} has only UNIDIRECTIONAL_SEQUENCE_LSTM, with no CIFG, peephole, "
                 "projection or layer norm",
                 name_of(profile));
  // LiteRT ignores the activation. The microcontroller kernels each make something else of it.
  OPDIFF_REQUIRE(!is_micro(profile) ||
                     layer.call.node.get<std::string>("fused_activation_function", "") == "TANH",
                 "profile {} needs fused_activation_function TANH", name_of(profile));
  // LiteRT would read past the cell state.
  OPDIFF_REQUIRE(!layer.has_peepholes() || layer.width <= layer.cells,
                 "with peepholes, the projection must have at most {} outputs, but has {}",
                 layer.cells, layer.width);
  return profile;
}

int cell_power(const LstmLayer& layer) {
  const float scale = Affine::of_input(layer.call, layer.slots.c).scale;
  const int power = std::ilogb(scale);
  OPDIFF_REQUIRE(std::ldexp(1.0F, power) == scale && power >= -15 && power <= -9,
                 "the cell state's scale must be a power of two from 2^-15 to 2^-9, but is {}",
                 scale);
  return power;
}

struct GateParameters {
  IntegerMatrix weights{};
  IntegerMatrix recurrent{};
  Ints peephole{};
  Ints bias{};
  Ints norm{};
  Multiplier from_x{};
  Multiplier from_h{};
  Multiplier from_c{};
  Multiplier from_norm{};
  int64_t least_variance = 1;
};

class IntegerLstm {
 public:
  explicit IntegerLstm(const LstmLayer& layer)
      : layer_(layer),
        slots_(layer.slots),
        profile_(profile_for(layer)),
        power_(cell_power(layer)),
        x_affine_(Affine::of_input(layer.call, slots_.x)),
        h_affine_(Affine::of_input(layer.call, slots_.h)),
        product_affine_(is_micro(profile_) ? h_affine_
                                           : Affine::of(layer.call.graph, layer.intermediate(4))),
        x_(ints(slots_.x)),
        h_(ints(slots_.h)),
        c_(ints(slots_.c)),
        projects_(layer.has(slots_.projection)),
        sigmoid_(sigmoid_table(is_micro(profile_))),
        gate_tanh_(tanh_table(is_micro(profile_), kGatePower)),
        cell_tanh_(tanh_table(is_micro(profile_), power_)),
        cell_limit_(clip_steps(layer.cell_clip, std::ldexp(1.0F, power_), INT16_MAX)) {
    for (const Gate gate : kGates) {
      if (layer.has(slots_.weights.at(gate))) gates_.at(gate) = parameters_of(gate);
    }
    const double to_product = 0x1p-30 / product_affine_.scale;
    to_product_ = Multiplier::of(is_micro(profile_) ? to_product : static_cast<float>(to_product));
    if (!projects_) return;
    to_h_ = Multiplier::of(scale(slots_.projection) * product_affine_.scale / h_affine_.scale);
    projection_ = {layer.operand(slots_.projection), -product_affine_.zero_point,
                   ints(slots_.projection_bias)};
  }

  Tensors run() {
    Ints y(element_count(layer_.output_shape()));
    for (int64_t t = 0; t < layer_.steps; ++t) {
      for (int64_t n = 0; n < layer_.batch; ++n) {
        const int64_t row = layer_.time_major ? t * layer_.batch + n : n * layer_.steps + t;
        step(n, std::span(x_).subspan(row * layer_.input, layer_.input));
        std::copy_n(&h_[n * layer_.width], layer_.width, &y[row * layer_.width]);
      }
    }
    return {Tensor::from_ints(h_affine_.type, layer_.output_shape(), y),
            Tensor::from_ints(h_affine_.type, layer_.operand(slots_.h).shape(), h_),
            Tensor::from_ints(ElementType::kInt16, layer_.operand(slots_.c).shape(), c_)};
  }

 private:
  [[nodiscard]] Ints ints(size_t slot) const {
    return layer_.has(slot) ? layer_.operand(slot).ints() : Ints{};
  }
  [[nodiscard]] float scale(size_t slot) const { return Affine::of_input(layer_.call, slot).scale; }

  [[nodiscard]] GateParameters parameters_of(Gate gate) const {
    GateParameters p{{},
                     {layer_.operand(slots_.recurrent.at(gate)), h_affine_.zero_point, {}},
                     ints(slots_.peepholes.at(gate)),
                     ints(slots_.biases.at(gate)),
                     ints(slots_.norms.at(gate))};
    for (int64_t& bias : p.bias) bias = saturate(bias, 48);
    p.weights = {layer_.operand(slots_.weights.at(gate)), x_affine_.zero_point,
                 p.norm.empty() ? p.bias : Ints{}};
    const float sum_scale = p.norm.empty()
                                ? std::ldexp(1.0F, kGatePower)
                                : Affine::of(layer_.call.graph, layer_.intermediate(gate)).scale;
    const auto to_sum = [&](size_t weights, float operand) {
      return Multiplier::of(profile_ == Profile::kTflm
                                ? static_cast<double>(scale(weights)) * operand / sum_scale
                                : scale(weights) * operand / sum_scale);
    };
    p.from_x = to_sum(slots_.weights.at(gate), x_affine_.scale);
    p.from_h = to_sum(slots_.recurrent.at(gate), h_affine_.scale);
    if (!p.peephole.empty()) {
      p.from_c = Multiplier::of(static_cast<float>(std::ldexp(1.0, power_) *
                                                   scale(slots_.peepholes.at(gate)) / sum_scale));
    }
    if (p.norm.empty()) return p;
    const float norm_scale = scale(slots_.norms.at(gate));
    p.from_norm = Multiplier::of(norm_scale * 0x1p12);
    p.least_variance = std::max<int64_t>(1, static_cast<int64_t>(10000 * norm_scale));
    return p;
  }

  void step(int64_t n, std::span<const int64_t> x) {
    const Ints forget = gate(kF, n, x);
    const Ints update = gate(kG, n, x);
    const Ints input = layer_.is_coupled() ? Ints{} : gate(kI, n, x);
    const auto c = std::span(c_).subspan(n * layer_.cells, layer_.cells);
    for (size_t j = 0; j < c.size(); ++j) {
      c[j] = new_cell(forget[j] * c[j],
                      (input.empty() ? INT16_MAX - forget[j] : input[j]) * update[j]);
    }
    Ints products = gate(kO, n, x);
    for (size_t j = 0; j < c.size(); ++j)
      products[j] = to_product_.times(products[j] * cell_tanh_(c[j]));
    if (projects_) products = project(products);
    const int64_t zero_point = (projects_ ? h_affine_ : product_affine_).zero_point;
    const int64_t limit =
        !projects_ ? 0 : clip_steps(layer_.projection_clip, h_affine_.scale, INT8_MAX);
    const int bits = info(h_affine_.type).bits;
    for (int64_t j = 0; j < layer_.width; ++j)
      h_[n * layer_.width + j] = clipped(saturate(products[j] + zero_point, bits), limit);
  }

  [[nodiscard]] Ints gate(Gate which, int64_t n, std::span<const int64_t> x) {
    GateParameters& p = gates_.at(which);
    const auto h = std::span(h_).subspan(n * layer_.width, layer_.width);
    const auto rescale = [&](const Multiplier& multiplier, int64_t sum) {
      return h_affine_.type == ElementType::kInt16 ? multiplier.times_wide(sum)
                                                   : multiplier.times(sum);
    };
    const std::span<const int64_t> of_x = p.weights.times(x);
    const std::span<const int64_t> of_h = p.recurrent.times(h);
    Ints sums(layer_.cells);
    for (size_t j = 0; j < sums.size(); ++j) {
      const int64_t from_x = rescale(p.from_x, of_x[j]);
      const int64_t from_h = rescale(p.from_h, of_h[j]);
      sums[j] = saturate(
          saturate(from_x, 16) + (profile_ == Profile::kTflm ? saturate(from_h, 16) : from_h), 16);
    }
    if (!p.peephole.empty()) add_peephole(p, n, sums);
    if (!p.norm.empty()) normalise(p, sums);
    std::ranges::transform(sums, sums.begin(), which == kG ? gate_tanh_ : sigmoid_);
    return sums;
  }

  // LiteRT takes the width of h for the number of cells, in a loop over all rows of a time step.
  void add_peephole(const GateParameters& p, int64_t n, Ints& sums) const {
    const int64_t first = layer_.time_major ? n * layer_.cells : 0;
    const int64_t past = (layer_.time_major ? layer_.batch : 1) * layer_.width;
    // Its vector code breaks ties in another way than its code for the rest. 2.14 has only that.
    const int64_t in_vectors = profile_ == Profile::kTflite214 ? 0 : layer_.width / 16 * 16;
    for (int64_t j = 0; j < std::min(layer_.cells, past - first); ++j) {
      const int64_t k = (first + j) % layer_.width;
      const int64_t product = p.peephole[k] * c_[n * layer_.cells + j];
      sums[j] = saturate(
          sums[j] + (k < in_vectors ? p.from_c.times_ties_up(product) : p.from_c.times(product)),
          16);
    }
  }

  static void normalise(const GateParameters& p, Ints& sums) {
    const int64_t count = std::ssize(sums);
    const int64_t mean = 1024 * std::accumulate(sums.begin(), sums.end(), int64_t{0}) / count;
    const int64_t squares = std::inner_product(sums.begin(), sums.end(), sums.begin(), int64_t{0});
    const int64_t variance = (squares * ((1 << 20) / count) - mean * mean) / (1 << 20);
    const Multiplier divide = Multiplier::inverse_sqrt(variance < 1 ? p.least_variance : variance);
    for (int64_t j = 0; j < count; ++j) {
      sums[j] = saturate(p.from_norm.times(shift_away(
                             divide.times(1024 * sums[j] - mean) * p.norm[j] + p.bias[j], 10)),
                         16);
    }
  }

  // `kept` has 15 − power fraction bits, and `added` has 30.
  [[nodiscard]] int64_t new_cell(int64_t kept, int64_t added) const {
    const auto drop_bits = [&](int64_t value, int bits) {
      return is_micro(profile_) ? Multiplier{1 << 30, 1 - bits}.times(value)
                                : shift_away(value, bits);
    };
    const int64_t c = saturate(drop_bits(kept, 15) + drop_bits(added, 30 + power_), 16);
    return clipped(c, cell_limit_);
  }

  [[nodiscard]] Ints project(Ints products) {
    // LiteRT subtracts the zero point here and adds it again below, which moves the saturation.
    for (int64_t& product : products) product = saturate(product - product_affine_.zero_point, 8);
    Ints h;
    for (const int64_t sum : projection_.times(products)) h.push_back(to_h_.times(sum));
    return h;
  }

  static int64_t clip_steps(float clip, float scale, float most) {
    return static_cast<int64_t>(std::min(clip / scale, most));
  }
  static int64_t clipped(int64_t value, int64_t limit) {
    return limit > 0 ? std::clamp(value, -limit, limit) : value;
  }

  const LstmLayer& layer_;
  const LstmSlots& slots_;
  Profile profile_;
  int power_;
  Affine x_affine_;
  Affine h_affine_;
  Affine product_affine_;
  Ints x_;
  Ints h_;
  Ints c_;
  bool projects_;
  IntegerMatrix projection_;
  ActivationTable sigmoid_;
  ActivationTable gate_tanh_;
  ActivationTable cell_tanh_;
  int64_t cell_limit_;
  std::array<GateParameters, 4> gates_;
  Multiplier to_product_;
  Multiplier to_h_;
};

}  // namespace

Tensors evaluate_integer_lstm(const LstmLayer& layer) { return IntegerLstm(layer).run(); }

}  // namespace opdiff::tfl
