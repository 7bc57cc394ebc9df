#include "reference_ops/numerics/integer_activations.h"

#include <boost/crc.hpp>

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using namespace tfl;

template <class Function>
uint32_t digest_over_int16(Function function) {
  boost::crc_32_type digest;
  for (int64_t x = INT16_MIN; x <= INT16_MAX; ++x) {
    const auto y = static_cast<int16_t>(function(x));
    digest.process_bytes(&y, sizeof y);
  }
  return digest.checksum();
}

// The digests are those of gemmlowp's and CMSIS-NN's own functions.
TEST(IntegerActivations, EqualTheRealKernelsOnEveryInput) {
  EXPECT_EQ(digest_over_int16([](int64_t x) { return polynomial_sigmoid(x, 3, 16); }), 0x89b3f38e);
  const std::array<uint32_t, 7> by_whole_bits{0xa348daf8, 0xc979dd1d, 0x742f59b7, 0x70b28dfe,
                                              0x215077b2, 0x3a695108, 0x32e074ae};
  for (int whole = 0; whole < 7; ++whole) {
    EXPECT_EQ(digest_over_int16([&](int64_t x) { return polynomial_tanh(x, whole, 16); }),
              by_whole_bits.at(whole));
  }
  EXPECT_EQ(digest_over_int16(table_sigmoid), 0x928f0a46);
  EXPECT_EQ(digest_over_int16([](int64_t x) { return table_tanh(x, -12); }), 0xabdd53cc);
}

TEST(Multiplier, RoundsTwiceAndDiffersInTies) {
  const Multiplier tenth = Multiplier::of(0.1F);
  EXPECT_EQ(std::pair(tenth.mantissa, tenth.exponent), std::pair(int64_t{1717986944}, -3));
  const Multiplier quarter = Multiplier::of(0.25);
  EXPECT_EQ(quarter.times(1), 1);  // 0.25 goes to 0.5, and then to 1
  EXPECT_EQ(quarter.times(-6), -2);
  EXPECT_EQ(quarter.times_ties_up(-6), -1);
  EXPECT_EQ(Multiplier::inverse_sqrt(1000).mantissa, 271637587);
  EXPECT_THAT(error_of([] { return Multiplier::of(HUGE_VAL); }), HasSubstr("multiplier"));
}

}  // namespace
}  // namespace opdiff::testing
