// Uses only the installed headers, as a user does.
#include <gmock/gmock.h>

#include <csignal>

#include "opdiff/testing.h"

namespace {

using namespace opdiff;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The reference, after `spoil` has changed the operation.
Kernel faulty(const std::function<void(Operation&)>& spoil, const std::string& profile = "") {
  return [=](Operation& op) {
    spoil(op);
    op.outputs = reference(op, profile);
  };
}

const Kernel kCorrect = faulty([](Operation&) {});

TEST(Reference, ComputesAnOperation) {
  const Operation resize{"Resize",
                         {Array::of<float>({2}, {1, 2}), {}, Array::of<float>({1}, {2})},
                         {{"mode", "linear"}}};
  const std::vector<Array> outputs = reference(resize);
  EXPECT_THAT(outputs.at(0).values<float>(), ElementsAre(1, 1.25, 1.75, 2));
}

TEST(Reference, FollowsAProfile) {
  Operation product{"tfl.FULLY_CONNECTED",
                    {Array::of<int8_t>({1, 1}, {1}), Array::of<int8_t>({1, 1}, {1})}};
  for (auto& input : product.inputs)
    input = Array{DataType::kInt8, {1, 1}, {std::byte{1}}, {1}, {0}};
  product.outputs = {{DataType::kInt8, {}, {}, {4}, {0}}};
  // A quarter, rounded once, or first to a half.
  EXPECT_EQ(reference(product, "litert").at(0).values<int8_t>()[0], 0);
  EXPECT_EQ(reference(product, "tflm").at(0).values<int8_t>()[0], 1);
}

TEST(Reference, BadInputNamesItsCause) {
  const auto names = [](const char* cause) {
    return ThrowsMessage<InvalidInput>(HasSubstr(cause));
  };
  const Array x = Array::of<float>({2}, {1, 2});
  EXPECT_THAT([&] { reference({"StringSplit", {x}}); }, names("no operator StringSplit"));
  EXPECT_THAT([&] { reference({"Transpose", {Array::of<float>({3}, {1})}}); }, names("input 0"));
  EXPECT_THAT([&] { reference({"Transpose", {x}}, "npu"); }, names("'npu'"));
  EXPECT_THAT([&] { std::ignore = x.values<int32_t>(); }, names("own type"));
  EXPECT_THAT([] { test_kernel("lstm", kCorrect); }, names("no operator lstm"));
  EXPECT_THAT([] { test_kernel("LSTM", kCorrect, {.lines = {"gru"}}); }, names("has no LSTM"));
}

TEST(TestKernel, PassesACorrectOne) {
  for (const char* type : {"LSTM", "GRU", "Slice", "Transpose", "Resize", "tfl.STRIDED_SLICE"}) {
    const KernelReport report = test_kernel(type, kCorrect, {.cases = 150});
    EXPECT_TRUE(report) << report;
    EXPECT_GT(report.counts.at("pass"), 140) << type;
  }
}

TEST(TestKernel, ShrinksAndNamesAFault) {
  const KernelReport report = test_kernel(
      "LSTM", faulty([](Operation& op) { op.attributes.erase("input_forget"); }), {.cases = 200});
  EXPECT_FALSE(report);
  ASSERT_EQ(report.findings.size(), 1U) << report;
  EXPECT_EQ(report.findings[0].cause, "input_forget is ignored");
  EXPECT_THAT(report.findings[0].line, HasSubstr("hidden=1 "));
  EXPECT_TRUE(test_kernel("LSTM", kCorrect, {.lines = {report.findings[0].line}}));
}

TEST(TestKernel, DrawsAnyOperatorThatHasCases) {
  for (const char* type :
       {"Softmax", "MatMul", "ReduceMax", "Gather", "Pow", "tfl.CONV_2D", "tfl.MUL"}) {
    const KernelReport report = test_kernel(type, kCorrect, {.cases = 40});
    EXPECT_TRUE(report) << report;
    EXPECT_GT(report.counts.at("pass"), 35) << type;
  }
  const KernelReport report = test_kernel(
      "Gemm", faulty([](Operation& op) { op.attributes.erase("beta"); }), {.cases = 100});
  ASSERT_FALSE(report.findings.empty());
  EXPECT_THAT(report.findings[0].cause, HasSubstr("beta is ignored"));
}

TEST(TestKernel, HoldsAnIntegerLstmToItsProfile) {
  const std::string type = "tfl.UNIDIRECTIONAL_SEQUENCE_LSTM";
  const KernelOptions options{.cases = 100, .types = {DataType::kInt8}, .profile = "tflm"};
  EXPECT_TRUE(test_kernel(type, faulty([](Operation&) {}, "tflm"), options));
  EXPECT_THAT(test_kernel(type, kCorrect, options).text,
              HasSubstr("imprecise: rounds its integers"));
}

TEST(TestKernel, NeitherSilenceNorRefusalPasses) {
  EXPECT_FALSE(test_kernel("Transpose", [](Operation&) {}, {.cases = 20}));
  EXPECT_FALSE(test_kernel("Transpose", [](Operation& op) { op.outputs.clear(); }, {.cases = 20}));
  const KernelReport refused =
      test_kernel("Transpose", [](Operation&) { throw std::runtime_error("no"); }, {.cases = 20});
  EXPECT_FALSE(refused);
  EXPECT_THAT(refused.text, HasSubstr("none was judged"));
}

TEST(TestKernelDeathTest, ACrashNamesItsCase) {
  EXPECT_EXIT(test_kernel("GRU", [](Operation&) { std::raise(SIGSEGV); }, {.lines = {"gru t=2"}}),
              testing::KilledBySignal(SIGSEGV), "crashed on the case 'gru t=2'");
}

}  // namespace
