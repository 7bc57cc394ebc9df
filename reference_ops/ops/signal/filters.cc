#include "reference_ops/ops/signal/circle.h"

// The windows and the mel filters that go with a Fourier transform.
namespace opdiff::formula {
namespace {

Tensor filter_form(const Node& node, Shape shape) {
  const ElementType type = type_numbered(attribute_of<int64_t>(node, "output_datatype"));
  OPDIFF_REQUIRE(info(type).is_wide_float() || (info(type).is_integer() && info(type).bits >= 8),
                 "output_datatype must name a float or an integer, but names {}", name_of(type));
  return Tensor::placeholder(type, std::move(shape));
}

int64_t count_setting(const Invocation& call, size_t slot, std::string_view name, int64_t lowest) {
  const int64_t count = scalar_setting(call, slot);
  OPDIFF_REQUIRE(count >= lowest && count <= INT32_MAX, "{} must lie in [{}, {}], but is {}", name,
                 lowest, INT32_MAX, count);
  return count;
}

// w = (c0 − c1 · cos θ + c2 · cos 2θ) / (c0 + c1 + c2). Each group is one element.
struct CosineWindow : Formula {
  std::array<double, 3> weights{1, 1, 0};
  int64_t period;

  explicit CosineWindow(const Invocation& call) {
    if (call.node.op_type == "HammingWindow") weights = {25, 21, 0};
    if (call.node.op_type == "BlackmanWindow") weights = {42, 50, 8};
    groups = count_setting(call, 0, "size", 0);
    period = flag_of(call.node, "periodic") ? groups : groups - 1;
    forms = {filter_form(call.node, {groups})};
  }

  template <class A>
  void compute(A& a, int64_t n) const {
    a.output(0, n, [&] {
      if (period == 0) return a.number(0) / 0.0;
      auto w = (weights[2] * cosine_of_turns(a, 2 * n, period) -
                weights[1] * cosine_of_turns(a, n, period) + weights[0]) /
               (weights[0] + weights[1] + weights[2]);
      // The angle is up to 2π, and has a few roundings. ONNX's function gives Hamming's weights to
      // only six digits.
      if constexpr (A::kBounds) w.radius += 2 * a.model.activation;
      return w;
    });
  }
};

// Each group is one triangular filter, whose corners lie on whole bins.
struct MelWeightMatrix : Formula {
  int64_t dft_length;
  int64_t sample_rate;
  int64_t bins;

  explicit MelWeightMatrix(const Invocation& call)
      : dft_length(count_setting(call, 1, "dft_length", 0)),
        sample_rate(count_setting(call, 2, "sample_rate", 1)),
        bins(dft_length / 2 + 1) {
    groups = count_setting(call, 0, "num_mel_bins", 0);
    const Tensor& lower = float_input(call, 3);
    const Tensor& upper = float_input(call, 4);
    OPDIFF_REQUIRE(lower.size() == 1 && upper.size() == 1, "each edge must be one number");
    OPDIFF_REQUIRE(lower.real_at(0) >= 0 && lower.real_at(0) <= upper.real_at(0) &&
                       upper.real_at(0) <= static_cast<double>(sample_rate),
                   "the edges must lie in order between 0 and sample_rate, but are {} and {}",
                   lower.real_at(0), upper.real_at(0));
    forms = {filter_form(call.node, {bins, groups})};
  }

  template <class A>
  void compute(A& a, int64_t filter) const {
    const Corner left = corner(a, filter);
    const Corner centre = corner(a, filter + 1);
    const Corner right = corner(a, filter + 2);
    for (int64_t bin = 0; bin < bins; ++bin) {
      const auto at = static_cast<double>(bin);
      // The weight never falls as the left corner goes down, the right one up, or the centre
      // nearer.
      const auto weight = [&](double from, double top, double to) {
        if (at == top) return a.number(1);
        if (at <= from || at >= to) return a.number(0);
        return at < top ? a.number(at - from) / (top - from) : a.number(to - at) / (to - top);
      };
      a.output(0, bin * groups + filter, [&] {
        auto w = weight(left.nominal, centre.nominal, right.nominal);
        if constexpr (std::is_same_v<decltype(w), Ball>) {
          const Interval tops = centre.range;
          const Ball most =
              weight(left.range.low, std::clamp(at, tops.low, tops.high), right.range.high);
          const double least = std::min(weight(left.range.high, tops.low, right.range.low).middle,
                                        weight(left.range.high, tops.high, right.range.low).middle);
          w.radius += std::max(most.middle - w.middle, w.middle - least);
        }
        return a.coordinate(w);
      });
    }
  }

 private:
  struct Corner {
    double nominal;
    Interval range;  // of the bins that it may be
  };

  // The corners are evenly spaced in log(700 + f), which is the mel scale.
  template <class A>
  [[nodiscard]] Corner corner(const A& a, int64_t k) const {
    auto hertz = a.input(3, 0);
    if (k > 0) {
      const auto span = a.log(a.input(4, 0) + 700.0) - a.log(hertz + 700.0);
      const auto steps = static_cast<double>(groups + 2);
      hertz = (hertz + 700.0) * a.exp(static_cast<double>(k) * span / steps) + -700.0;
    }
    // Backends go to the mel scale and back in float32, which keeps only 0 exact.
    if constexpr (A::kBounds) {
      if (!hertz.is_zero()) hertz.radius += 2 * a.model.activation * (hertz.magnitude() + 700);
    }
    const auto bin = static_cast<double>(dft_length + 1) * hertz / static_cast<double>(sample_rate);
    double whole = std::floor(a.nominal(bin));
    if (a.exceeds(whole - bin, 0).value_or(false)) whole -= 1;
    return {whole, map_ends(a.range(bin), [](double end) { return std::floor(end); })};
  }
};

Operator cosine_window(std::string_view op_type) {
  return computed_by<CosineWindow>({.op_type = op_type,
                                    .since = 17,
                                    .family = "signal",
                                    .kind = OperatorKind::kSumOfProducts,
                                    .inputs = {{"size", OperandRole::kSetting}},
                                    .attributes = {{.name = "output_datatype", .default_value = 1},
                                                   {.name = "periodic", .default_value = 1}}});
}

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators signal_filter_operators() {
  using namespace formula;
  using enum OperandRole;
  return {cosine_window("HannWindow"), cosine_window("HammingWindow"),
          cosine_window("BlackmanWindow"),
          computed_by<MelWeightMatrix>(
              {.op_type = "MelWeightMatrix",
               .since = 17,
               .family = "signal",
               .kind = OperatorKind::kSumOfProducts,
               .inputs = {{"num_mel_bins", kSetting},
                          {"dft_length", kSetting},
                          {"sample_rate", kSetting},
                          {"lower_edge_hertz", kSetting},
                          {"upper_edge_hertz", kSetting}},
               .attributes = {{.name = "output_datatype", .default_value = 1}}})};
}

}  // namespace opdiff
