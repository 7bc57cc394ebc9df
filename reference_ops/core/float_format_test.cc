#include <rapidcheck.h>

#include <bit>

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

using enum ElementType;

TEST(FloatFormat, RoundsAsTheHardwareDoesForFloat32) {
  EXPECT_TRUE(rc::check([](uint32_t single, uint32_t below) {
    // A float32 with more bits after it, and often exactly half a step more.
    const auto base = static_cast<double>(std::bit_cast<float>(single));
    const uint64_t extra = below % 2 == 0 ? uint64_t{1} << 28 : below >> 3;
    const auto value = std::bit_cast<double>(std::bit_cast<uint64_t>(base) | extra);
    RC_PRE(std::abs(value) < FLT_MAX);
    RC_ASSERT(info(kFloat32).format.encode(value) ==
              std::bit_cast<uint32_t>(static_cast<float>(value)));
  }));
}

TEST(FloatFormat, EveryNarrowValueSurvivesDecodingAndEncoding) {
  for (const TypeInfo& type : all_types()) {
    for (uint64_t bits = 0; type.is_float() && type.bits <= 16 && bits < uint64_t{1} << type.bits;
         ++bits) {
      const double value = type.format.decode(bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(type.format.encode(value), bits) << type.name;
    }
  }
}

TEST(FloatFormat, Float16TiesGoToEvenAtBothEndsOfItsRange) {
  const TypeInfo& half = info(kFloat16);
  EXPECT_EQ(half.round(2049), 2048);
  EXPECT_EQ(half.round(2051), 2052);
  EXPECT_EQ(half.round(65519.99), 65504);
  EXPECT_EQ(half.round(65520), INFINITY);
  EXPECT_EQ(half.round(0x1p-25), 0);
  EXPECT_EQ(half.round(0x3p-25), 0x1p-23);
}

}  // namespace
}  // namespace opdiff::testing
