#include "reference_ops/ops/signal/circle.h"

namespace opdiff::formula {
namespace {

// Each group is one transform, which is summed term by term.
struct FourierTransforms : Formula {
  int64_t length = 0;   // of the transform
  int64_t samples = 0;  // that it reads; the rest are zeros
  int64_t bins = 0;     // that it writes
  int64_t parts_in = 1;
  int64_t parts_out = 2;
  bool is_inverse = false;
  bool has_window = false;
  // The data is [outer, extent, inner, parts], and each line holds `frames` frames, `hop` apart.
  int64_t extent = 0;
  int64_t inner = 1;
  int64_t frames = 1;
  int64_t hop = 0;

  void set_signal(const Tensor& x, int64_t transform_length) {
    parts_in = x.shape().back();
    OPDIFF_REQUIRE(parts_in == 1 || parts_in == 2,
                   "the signal's last axis must have length 1 or 2, but its shape is {}",
                   to_text(x.shape()));
    length = transform_length;
    OPDIFF_REQUIRE(length > 0 && length <= kMaxElements,
                   "the transform's length must lie in [1, {}], but is {}", kMaxElements, length);
  }

  template <class A>
  void compute(A& a, int64_t group) const {
    using Number = typename A::Number;
    for (auto k = std::ssize(a.table) / 2; k < length; ++k) {
      a.table.push_back(cosine_of_turns(a, k, length));
      a.table.push_back((is_inverse ? 1.0 : -1.0) * sine_of_turns(a, k, length));
    }
    const std::vector<Number> x = frame(a, group);
    double error = 0;
    if constexpr (A::kBounds) error = transform_error(a, x);
    const int64_t first = group / inner * bins * inner + group % inner;
    for (int64_t k = 0; k < bins; ++k) {
      for (int64_t part = 0; part < parts_out; ++part) {
        a.output(0, (first + k * inner) * parts_out + part, [&] {
          auto sum = a.sum();
          for (int64_t n = 0, turn = 0; n < samples; ++n) {
            sum.add(x[n * parts_in] * a.table[2 * turn + part]);
            if (parts_in == 2) {
              const Number term = x[2 * n + 1] * a.table[2 * turn + 1 - part];
              sum.add(part == 0 ? -term : term);
            }
            turn += turn + k < length ? k : k - length;
          }
          Number y = sum.total();
          if constexpr (A::kBounds) y.radius += error;
          return is_inverse ? a.rounded(y / static_cast<double>(length), 2) : y;
        });
      }
    }
  }

 private:
  template <class A, class Number = typename A::Number>
  [[nodiscard]] std::vector<Number> frame(const A& a, int64_t group) const {
    const int64_t line = group / inner;
    const int64_t first = (line / frames * extent + line % frames * hop) * inner + group % inner;
    std::vector<Number> x;
    for (int64_t n = 0; n < samples; ++n) {
      for (int64_t part = 0; part < parts_in; ++part) {
        Number value = a.input(0, (first + n * inner) * parts_in + part);
        if (has_window) value = a.rounded(value * a.input(2, n));
        // A bin of a one-sided spectrum also stands for its mirror image.
        x.push_back(parts_out == 1 && n > 0 && 2 * n < length ? 2 * value : value);
      }
    }
    return x;
  }

  // An FFT spreads each sample's error over all bins, so every bin gets the same allowance.
  [[nodiscard]] double transform_error(const Allowance& a, const std::vector<Ball>& x) const {
    double magnitude = 0;
    for (const Ball& value : x) magnitude += value.magnitude();
    // Bluestein's algorithm has three transforms of up to four times the length. Each of their
    // stages has a rounded twiddle factor, a product and a sum.
    const auto n = static_cast<double>(length);
    const double stages = 3 * std::log2(4 * n);
    // A direct sum has n terms. A chirp's angle is up to π·n, and may be rounded before it is
    // reduced.
    const double direct = a.sum_error(n * static_cast<double>(parts_in), magnitude, 0);
    const double angles = 4 * n * a.model.accumulator * magnitude;
    return a.rounded({magnitude}, 4 * stages).radius + direct + angles;
  }
};

struct Dft : FourierTransforms {
  explicit Dft(const Invocation& call) {
    const Tensor& x = float_input(call, 0);
    OPDIFF_REQUIRE(call.opset >= 20 || !call.node.has_input(2), "the input axis needs opset 20");
    const int64_t given = call.opset < 20          ? attribute_of<int64_t>(call.node, "axis")
                          : call.node.has_input(2) ? scalar_setting(call, 2)
                                                   : -2;
    const int64_t axis = resolve_axis(given, x.rank(), "axis");
    OPDIFF_REQUIRE(axis < x.rank() - 1, "axis cannot be the last, which holds the complex parts");
    is_inverse = flag_of(call.node, "inverse");
    const bool is_onesided = flag_of(call.node, "onesided");
    const bool gives_reals = is_onesided && is_inverse;
    extent = x.shape()[axis];
    set_signal(x, call.node.has_input(1) ? scalar_setting(call, 1)
                  : gives_reals          ? 2 * (extent - 1)
                                         : extent);
    OPDIFF_REQUIRE(!is_onesided || parts_in == (is_inverse ? 2 : 1),
                   "a one-sided transform takes a real signal, and its inverse a complex one");
    samples = std::min(extent, gives_reals ? length / 2 + 1 : length);
    bins = is_onesided && !is_inverse ? length / 2 + 1 : length;
    parts_out = gives_reals ? 1 : 2;
    const AroundAxis around(x.shape(), axis);
    inner = around.inner / parts_in;
    groups = around.outer * inner;
    Shape shape = x.shape();
    shape[axis] = bins;
    shape.back() = parts_out;
    forms = {Tensor::placeholder(x.type(), shape)};
  }
};

struct Stft : FourierTransforms {
  explicit Stft(const Invocation& call) {
    const Tensor& x = float_input(call, 0);
    OPDIFF_REQUIRE(x.rank() == 3, "signal must have rank 3, but has shape {}", to_text(x.shape()));
    const Tensor* window = call.optional_input(2);
    has_window = window != nullptr;
    extent = x.shape()[1];
    set_signal(x, call.node.has_input(3) ? scalar_setting(call, 3)
                  : window               ? window->size()
                                         : extent);
    if (window) {
      require_same_type(x, "signal", *window, "window");
      OPDIFF_REQUIRE(window->shape() == Shape{length},
                     "window must have shape [{}], but has shape {}", length,
                     to_text(window->shape()));
    }
    OPDIFF_REQUIRE(length <= extent, "a frame has {} samples, but the signal has only {}", length,
                   extent);
    hop = scalar_setting(call, 1);
    OPDIFF_REQUIRE(hop > 0, "frame_step must be positive, but is {}", hop);
    frames = (extent - length) / hop + 1;
    samples = length;
    bins = flag_of(call.node, "onesided") ? length / 2 + 1 : length;
    groups = x.shape()[0] * frames;
    forms = {Tensor::placeholder(x.type(), {x.shape()[0], frames, bins, 2})};
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators fourier_operators() {
  using namespace formula;
  using enum OperandRole;
  return {computed_by<Dft>({.op_type = "DFT",
                            .since = 17,
                            .family = "signal",
                            .kind = OperatorKind::kSumOfProducts,
                            .inputs = {{"input", kData},
                                       {"dft_length", kSetting, Arity::kOptional},
                                       {"axis", kSetting, Arity::kOptional, 20}},
                            .attributes = {{.name = "axis", .until = 19, .default_value = 1},
                                           {.name = "inverse", .default_value = 0},
                                           {.name = "onesided", .default_value = 0}}}),
          computed_by<Stft>({.op_type = "STFT",
                             .since = 17,
                             .family = "signal",
                             .kind = OperatorKind::kSumOfProducts,
                             .inputs = {{"signal", kData},
                                        {"frame_step", kSetting},
                                        {"window", kData, Arity::kOptional},
                                        {"frame_length", kSetting, Arity::kOptional}},
                             .attributes = {{.name = "onesided", .default_value = 1}}})};
}

}  // namespace opdiff
