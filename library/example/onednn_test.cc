#include <gtest/gtest.h>
#include <opdiff/testing.h>

#include "onednn_kernels.h"

TEST(OneDnn, Lstm) {
  const opdiff::KernelReport report = opdiff::test_kernel("LSTM", onednn_lstm, {.cases = 400});
  EXPECT_TRUE(report) << report;
}

TEST(OneDnn, Gru) {
  const opdiff::KernelReport report = opdiff::test_kernel("GRU", onednn_gru, {.cases = 400});
  EXPECT_TRUE(report) << report;
}

TEST(OneDnn, Resampling) {
  const opdiff::KernelReport report = opdiff::test_kernel("Resize", onednn_resize, {.cases = 2000});
  EXPECT_TRUE(report) << report;
}

// What a slip in the glue looks like.
TEST(OneDnn, ALostAttributeIsNamed) {
  const opdiff::KernelReport report =
      opdiff::test_kernel("GRU",
                          [](opdiff::Operation& op) {
                            op.attributes.erase("linear_before_reset");
                            onednn_gru(op);
                          },
                          {.cases = 100});
  ASSERT_FALSE(report);
  EXPECT_EQ(report.findings.at(0).cause, "linear_before_reset is ignored") << report;
}
