#include <complex>
#include <numbers>

#include "reference_ops/numerics/formula/test_support.h"

namespace opdiff::testing {
namespace {

using Spectrum = std::vector<std::complex<float>>;
constexpr float kFloatTurn = 2 * std::numbers::pi_v<float>;

Spectrum radix_2(const Spectrum& x) {
  if (x.size() == 1) return x;
  std::array<Spectrum, 2> halves;
  for (size_t i = 0; i < x.size(); ++i) halves.at(i % 2).push_back(x[i]);
  for (Spectrum& half : halves) half = radix_2(half);
  Spectrum y;
  for (size_t k = 0; k < x.size(); ++k) {
    const float angle = -kFloatTurn * static_cast<float>(k) / static_cast<float>(x.size());
    y.push_back(halves[0][k % (x.size() / 2)] +
                std::polar(1.0F, angle) * halves[1][k % (x.size() / 2)]);
  }
  return y;
}

TEST(Fourier, AllowsAnFftInFloat) {
  const Tensor x = ExampleData(7)({1, 64, 1});
  Floats y;
  for (const auto bin : radix_2({x.values<float>().begin(), x.values<float>().end()}))
    y.insert(y.end(), {bin.real(), bin.imag()});
  expect_tight_bound({"DFT", {x}}, y);
  expect_tight_bound({"STFT", {x, int64s({1})}, {{"onesided", 0}}}, y);
}

TEST(Fourier, GivesExactZerosWhereTermsCancel) {
  EXPECT_TRUE((Single{"DFT", {floats({1, 5, 1}, Reals(5, 1))}, {{"onesided", 1}}}.run()) ==
              floats({1, 3, 2}, {5, 0, 0, 0, 0, 0}));
}

TEST(Windows, AllowCosinesInFloat) {
  const std::map<std::string, Floats> windows{{"HannWindow", {0.5F, 0.5F, 0}},
                                              {"HammingWindow", {0.543478F, 0.456522F, 0}},
                                              {"BlackmanWindow", {0.42F, 0.5F, 0.08F}}};
  for (const auto& [name, c] : windows) {
    Floats y;
    for (int n = 0; n < 100; ++n) {
      const float angle = kFloatTurn / 100 * static_cast<float>(n);
      y.push_back(c[0] - c[1] * std::cos(angle) + c[2] * std::cos(2 * angle));
    }
    expect_tight_bound({name, {int64s({100})}}, y, 1e-5);
  }
}

// The corners are at 0, 619 and 1,785 Hz, which are bins 0, 1 and 3.
TEST(MelWeightMatrix, PutsATriangleOnWholeBins) {
  const Single single{"MelWeightMatrix",
                      {int64s({1}), int64s({14}), int64s({8000}), floats({0}), floats({3982})}};
  expect_tight_bound(single, {0, 1, 0.5, 0, 0, 0, 0, 0}, 1e-5);
  EXPECT_THAT(error_in(single.with_input(3, floats({-1}))), HasSubstr("must lie in order"));
}

}  // namespace
}  // namespace opdiff::testing
