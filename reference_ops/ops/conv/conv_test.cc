#include <array>

#include "reference_ops/core/threads.h"
#include "reference_ops/numerics/simd/dispatch.h"
#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// A Conv or ConvTranspose with explicit pads, in plain loops of the given arithmetic.
template <class Number>
Reals naive_convolution(const Single& conv, const Shape& shape) {
  const Node node = conv.graph().nodes[0];
  const Tensor& x = *conv.inputs[0];
  const Tensor& w = *conv.inputs[1];
  const size_t rank = shape.size() - 2;
  const Ints strides = node.get("strides", Ints(rank, 1));
  const Ints dilations = node.get("dilations", Ints(rank, 1));
  const Ints pads = node.get("pads", Ints(2 * rank, 0));
  const int64_t filters = shape[1] / node.get<int64_t>("group", 1);
  const int64_t channels = x.shape()[1] / node.get<int64_t>("group", 1);
  const bool is_transposed = conv.op_type == "ConvTranspose";
  const Shape kernel(w.shape().begin() + 2, w.shape().end());
  const int64_t taps = element_count(kernel);
  Reals y;
  Ints at(shape.size());
  do {
    Number sum = conv.inputs.size() > 2 ? conv.inputs[2]->real_at(at[1]) : 0;
    Ints tap(rank);
    for (int64_t term = 0; term < channels * taps; ++term, advance(tap, kernel)) {
      const int64_t channel = at[1] / filters * channels + term / taps;
      int64_t in_x = at[0] * x.shape()[1] + channel;
      bool is_inside = true;
      for (size_t k = 0; k < rank; ++k) {
        const int64_t shift = tap[k] * dilations[k] - pads[k];
        const int64_t i =
            is_transposed ? (at[k + 2] - shift) / strides[k] : at[k + 2] * strides[k] + shift;
        is_inside &= i >= 0 && i < x.shape()[k + 2] &&
                     (!is_transposed || i * strides[k] + shift == at[k + 2]);
        in_x = in_x * x.shape()[k + 2] + i;
      }
      const int64_t in_w = is_transposed
                               ? (channel * filters + at[1] % filters) * taps + term % taps
                               : at[1] * channels * taps + term;
      if (is_inside)
        sum += static_cast<Number>(x.real_at(in_x)) * static_cast<Number>(w.real_at(in_w));
    }
    y.push_back(sum);
  } while (advance(at, shape));
  return y;
}

Single random_convolution(unsigned seed, const std::string& op, ElementType type) {
  std::mt19937 random(seed);
  ExampleData data(seed);
  const auto draw = [&](int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  };
  const int64_t rank = draw(1, 3);
  const int64_t groups = draw(1, 2);
  const int64_t channels = draw(1, 3);
  const int64_t filters = draw(1, rank == 1 ? 13 : 2);
  Shape x{draw(1, rank == 3 ? 1 : 2), groups * channels};
  Shape w = op == "ConvTranspose" ? Shape{x[1], filters} : Shape{groups * filters, channels};
  Ints strides;
  Ints dilations;
  Ints pads(2 * rank);
  for (int64_t k = 0; k < rank; ++k) {
    strides.push_back(draw(1, rank == 3 ? 2 : 3));
    dilations.push_back(draw(1, rank == 3 ? 1 : 3));
    w.push_back(draw(1, rank == 1 ? 5 : 2));
    x.push_back((w.back() - 1) * dilations[k] + draw(3, rank == 1 ? 20 : 6 - rank));
    pads[k] = draw(0, 1);
    pads[rank + k] = draw(0, 1);
  }
  return {op,
          {data(x, type), data(w, type), data({groups * filters}, type)},
          {{"strides", strides}, {"dilations", dilations}, {"pads", pads}, {"group", groups}}};
}

void expect_tight_bound_around(const Bound& bound, const Reals& values, double nudge) {
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    ASSERT_TRUE(encloses(bound.range(i), values[i])) << i;
    ASSERT_FALSE(bound.range(i).contains(values[i] + nudge)) << i;
  }
}

void expect_definition_at_every_width(const Single& single) {
  const Tensor exact = evaluate(single.graph(), {}, {.definition_only = true})[0];
  for (const int lanes : supported_lanes()) {
    chosen_lanes() = lanes;
    EXPECT_TRUE(single.run() == exact) << lanes << " lanes";
  }
}

TEST(Conv, AgreesWithPlainLoopsAndWithItsDefinition) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const Single conv =
        random_convolution(seed, seed % 2 == 0 ? "Conv" : "ConvTranspose", ElementType::kFloat32);
    const Tensor y = conv.run();
    expect_definition_at_every_width(conv);
    const Bound bound = conv.bound();
    ASSERT_THAT(bound.nominal().reals(), near(y.reals(), 1e-6));
    expect_tight_bound_around(bound, y.reals(), 1e-4);
    expect_tight_bound_around(bound, naive_convolution<float>(conv, y.shape()), 1e-4);
  }
}

TEST(Conv, RoundsOnceInEveryType) {
  using enum ElementType;
  for (const ElementType type : {kFloat16, kBfloat16, kFloat64}) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      const Single conv = random_convolution(seed, seed % 2 == 0 ? "Conv" : "ConvTranspose", type);
      const Tensor y = conv.run();
      const Reals plain = naive_convolution<double>(conv, y.shape());
      expect_definition_at_every_width(conv);
      // These sums of 16-bit floats are exact in double.
      if (type != kFloat64) {
        EXPECT_TRUE(y == Tensor::from_reals(type, y.shape(), plain));
      }
      expect_tight_bound_around(conv.bound(), plain, type == kFloat64 ? 1e-12 : 1);
    }
  }
}

// The sizes leave a rest in the blocks of rows, of terms and of columns.
TEST(Conv, GivesTheSameBitsInBlocksAndOnThreads) {
  ExampleData data(1);
  expect_definition_at_every_width(
      {"Conv", {data({1, 30, 16, 17}), data({2, 30, 3, 3})}, {{"pads", Ints(4, 1)}}});
  expect_definition_at_every_width({"Conv", {data({1, 29, 10}), data({261, 29, 9})}});
  const Single large{"Conv", {data({1, 40, 20, 30}), data({45, 40, 3, 3}), data({45})}};
  const Tensor alone = large.run();
  set_reference_threads(3);
  EXPECT_TRUE(large.run() == alone);
  set_reference_threads(1);
}

TEST(Conv, DecidesTiesAndSumsThatCancel) {
  const auto sum = [](const Reals& terms) {
    const Shape shape{1, 1, std::ssize(terms)};
    return Single{"Conv", {floats(shape, terms), floats(shape, Reals(terms.size(), 1))}}.run();
  };
  EXPECT_EQ(sum({1, 0x1p-24}).real_at(0), 1);
  EXPECT_EQ(sum({1, 0x1p-24, 0x1p-100}).real_at(0), 1 + 0x1p-23);
  EXPECT_EQ(sum({0x1p100, 0x1p-60, 3, -0x1p100, -3}).real_at(0), 0x1p-60);
  EXPECT_EQ(sum({-1, 1}).bits_at(0), 0);
}

TEST(Conv, SkipsPaddingBesideAnInfiniteWeight) {
  const Single conv{"Conv",
                    {floats({1, 1, 2}, {1, 2}), floats({1, 1, 2}, {HUGE_VAL, 3})},
                    {{"pads", Ints{1, 0}}}};
  EXPECT_THAT(conv.run().reals(), ElementsAre(3, HUGE_VAL));
  EXPECT_FALSE(conv.bound().range(0).bounded());
}

TEST(Conv, PlacesTheOddElementOfPadding) {
  const Single conv{"Conv", {floats({1, 1, 3}, {1, 2, 3}), floats({1, 1, 2}, {1, 10})}};
  EXPECT_THAT(conv.with("auto_pad", "SAME_UPPER").run().reals(), ElementsAre(21, 32, 3));
  EXPECT_THAT(conv.with("auto_pad", "SAME_LOWER").run().reals(), ElementsAre(10, 21, 32));
  const Single transposed{"ConvTranspose", conv.inputs};
  EXPECT_THAT(transposed.with("auto_pad", "SAME_UPPER").run().reals(), ElementsAre(1, 12, 23));
  EXPECT_THAT(transposed.with("output_shape", Ints{3}).run().reals(), ElementsAre(12, 23, 30));
  EXPECT_THAT(transposed.with("output_shape", Ints{5}).run().reals(),
              ElementsAre(1, 12, 23, 30, 0));
}

TEST(Conv, GivesTheBiasWhereThereAreNoTerms) {
  const Tensor bias = floats({7});
  EXPECT_THAT((Single{"Conv", {floats({1, 0, 2}, {}), floats({1, 0, 1}, {}), bias}}).run().reals(),
              ElementsAre(7, 7));
  const Single empty{
      "Conv", {floats({1, 1, 0}, {}), floats({1, 1, 1}, {2}), bias}, {{"pads", Ints{1, 1}}}};
  EXPECT_THAT(empty.run().reals(), ElementsAre(7, 7));
}

TEST(Conv, RefusesInvalidNodes) {
  ExampleData data(1);
  const Single conv{"Conv", {data({1, 4, 3}), data({2, 4, 2})}};
  EXPECT_THAT(error_in(conv.with("group", 2)), HasSubstr("has 2 channels"));
  EXPECT_THAT(error_in(conv.with("group", 0)), HasSubstr("group must divide"));
  EXPECT_THAT(error_in(conv.with("dilations", Ints{3})), HasSubstr("spans 4 elements"));
  EXPECT_THAT(error_in(conv.with("strides", Ints{INT64_MAX})), HasSubstr("strides must lie"));
  EXPECT_THAT(error_in(conv.with("kernel_shape", Ints{3})), HasSubstr("kernel_shape is [3]"));
  EXPECT_THAT(error_in(conv.with_input(2, data({3}))), HasSubstr("B must have shape [2]"));
}

// Winograd's F(6x6, 3x3) in float32, with the points that backends use.
class WinogradSix {
 public:
  WinogradSix() {
    const Reals points{0, 1, -1, 2, -2, 0.5, -0.5};
    for (size_t p = 0; p < 8; ++p) {
      Reals polynomial{1, 0, 0, 0, 0, 0, 0, 0};
      double divisor = 1;
      for (size_t q = 0; q < 7; ++q) {
        if (q == p) continue;
        for (size_t k = 8; k-- > 0;)
          polynomial[k] = (k > 0 ? polynomial[k - 1] : 0) - points[q] * polynomial[k];
        if (p < 7) divisor *= points[p] - points[q];
      }
      for (size_t k = 0; k < 8; ++k) {
        inputs_[p * 8 + k] = static_cast<float>(polynomial[k]);
        const double power = p < 7 ? std::pow(points[p], k) : 0;
        if (k < 3) kernels_[p * 8 + k] = p == 7 && k == 2 ? 1 : static_cast<float>(power / divisor);
        if (k < 6) outputs_[k * 8 + p] = p == 7 && k == 5 ? 1 : static_cast<float>(power);
      }
    }
  }

  // One filter on one tile: x is [1, channels, 8, 8].
  [[nodiscard]] Reals operator()(const Tensor& x, const Tensor& w) const {
    Square sums{};
    for (int64_t channel = 0; channel < x.shape()[1]; ++channel) {
      Square tile{};
      Square kernel{};
      for (int64_t k = 0; k < 64; ++k) tile[k] = x.values<float>()[channel * 64 + k];
      for (int64_t k = 0; k < 9; ++k)
        kernel[k / 3 * 8 + k % 3] = w.values<float>()[channel * 9 + k];
      tile = on_both_axes(inputs_, tile);
      kernel = on_both_axes(kernels_, kernel);
      for (size_t k = 0; k < 64; ++k) sums[k] += tile[k] * kernel[k];
    }
    sums = on_both_axes(outputs_, sums);
    Reals y;
    for (size_t k = 0; k < 36; ++k) y.push_back(sums[k / 6 * 8 + k % 6]);
    return y;
  }

 private:
  using Square = std::array<float, 64>;

  static Square on_both_axes(const Square& matrix, Square values) {
    for (int axis = 0; axis < 2; ++axis) {
      Square turned{};
      for (size_t k = 0; k < 512; ++k)
        turned[k / 8] += matrix[k / 64 * 8 + k % 8] * values[k / 8 % 8 * 8 + k % 8];
      values = turned;
    }
    return values;
  }

  Square inputs_{};
  Square kernels_{};
  Square outputs_{};
};

TEST(Conv, AllowsWinogradsMethodEvenWhereAWindowIsZero) {
  const WinogradSix winograd;
  int inexact_zeros = 0;
  for (unsigned seed = 0; seed < 128; ++seed) {
    ExampleData data(seed);
    const int64_t channels = seed % 8 == 1 ? 32 : 1;
    Tensor x = seed % 3 == 0 ? data.positive({1, channels, 8, 8}) : data({1, channels, 8, 8});
    for (int64_t i = 0; seed % 2 == 0 && i < 64; ++i) {
      if (i != seed / 2) x.set_real(i, 0);
    }
    const Single conv{"Conv", {x, data({1, channels, 3, 3})}};
    const Reals y = winograd(x, *conv.inputs[1]);
    expect_tight_bound_around(conv.bound(), y, channels == 1 ? 4e-4 : 1e-2);
    const Tensor exact = conv.run();
    for (int64_t i = 0; i < 36; ++i) inexact_zeros += exact.real_at(i) == 0 && y[i] != 0 ? 1 : 0;
  }
  EXPECT_GT(inexact_zeros, 0);
}

Tensor less_zero_points(const Tensor& values, const Reals& zeros) {
  Reals steps = values.reals();
  for (size_t i = 0; i < steps.size(); ++i) steps[i] -= zeros[i * zeros.size() / steps.size()];
  return floats(values.shape(), steps);
}

TEST(ConvInteger, AndQLinearConvAgreeWithPlainLoops) {
  using enum ElementType;
  for (unsigned seed = 0; seed < 10; ++seed) {
    ExampleData data(seed);
    const Single drawn = random_convolution(seed, "Conv", kInt8);
    const Tensor& x = *drawn.inputs[0];
    const Tensor& w = *drawn.inputs[1];
    const Tensor zero = data({}, kInt8);
    const Tensor zeros = data({w.shape()[0]}, kInt8);
    const Single integer{"ConvInteger", {x, w, zero, zeros}, drawn.attributes};
    const Tensor y = integer.run();
    const Reals sums = naive_convolution<double>(
        {"Conv",
         {less_zero_points(x, zero.reals()), less_zero_points(w, zeros.reals())},
         drawn.attributes},
        y.shape());
    ASSERT_EQ(y.reals(), sums);
    EXPECT_TRUE(integer.bound().exact());

    const Tensor scales = data.positive(zeros.shape());
    const Tensor bias = int32s(drawn.inputs[2]->ints());
    const Single linear{"QLinearConv",
                        {x, floats({}, {0.1}), zero, w, scales, zeros, floats({}, {3}),
                         integers(kUint8, {120}), bias},
                        drawn.attributes};
    Reals in_float;
    for (int64_t i = 0; i < y.size(); ++i) {
      const int64_t filter = unflatten(i, y.shape())[1];
      const float factor = 0.1F * scales.values<float>()[filter] / 3;
      const float steps = static_cast<float>(sums[i] + bias.real_at(filter)) * factor;
      in_float.push_back(std::clamp(std::round(steps + 120), 0.0F, 255.0F));
    }
    expect_definition_at_every_width(linear);
    expect_tight_bound_around(linear.bound(), in_float, 2);
    expect_tight_bound_around(linear.bound(), linear.run().reals(), 2);
  }
}

TEST(DeformConv, WithoutOffsetsIsConv) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    const Single conv = random_convolution(seed, "Conv", ElementType::kFloat32);
    const Tensor y = conv.run();
    Shape offsets = y.shape();
    offsets[1] = element_count(std::span(conv.inputs[1]->shape()).subspan(2)) * (y.rank() - 2);
    const Tensor none(ElementType::kFloat32, offsets);
    EXPECT_TRUE(
        (Single{
             "DeformConv", {conv.inputs[0], conv.inputs[1], none, conv.inputs[2]}, conv.attributes})
            .run() == y);
  }
}

TEST(DeformConv, AllowsCoordinatesAndWeightsInFloat32) {
  ExampleData data(1);
  constexpr int64_t kLength = 50;
  const Shape row{1, 1, kLength};
  const Single conv{"DeformConv",
                    {data(row), floats({1, 1, 1}, {0.7}), data(row), std::nullopt, data(row)}};
  const auto at = [&](size_t slot, int64_t i) {
    return i >= 0 && i < kLength ? conv.inputs[slot]->values<float>()[i] : 0;
  };
  Reals y;
  for (int64_t i = 0; i < kLength; ++i) {
    const float place = static_cast<float>(i) + at(2, i);
    const float part = place - std::floor(place);
    const auto left = static_cast<int64_t>(std::floor(place));
    y.push_back(0.7F * (at(4, i) * ((1 - part) * at(0, left) + part * at(0, left + 1))));
  }
  expect_definition_at_every_width(conv);
  expect_tight_bound_around(conv.bound(), y, 3e-5);
  expect_tight_bound_around(conv.bound(), conv.run().reals(), 3e-5);
}

}  // namespace
}  // namespace opdiff::testing
