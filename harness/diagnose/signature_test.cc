#include "harness/diagnose/signature.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

std::string signature(const std::string& message) {
  return signature_of({Failure::Kind::kRefused, "load", message});
}

TEST(Signature, IgnoresWhatComesFromTheModel) {
  EXPECT_EQ(signature("no kernel for 'gru_0' of float16 [1,2] at opset 7"),
            signature("no kernel for 'Y' of int8 [30] at opset 22"));
  EXPECT_NE(signature("no kernel"), signature("no memory"));
}

TEST(Gist, IsTheInnermostError) {
  EXPECT_EQ(gist_of("Error from src/a.cpp:1:\nCheck 'x' failed at src/b.cpp:20:\nRank must be 4\n"),
            "Rank must be 4");
  EXPECT_EQ(
      gist_of("/src/op.h:56 ns::Op::Op(const ns::Info&) layout == 0 was false. Not supported."),
      "Not supported.");
}

TEST(Gist, UsesThePatternsOfEveryBackend) {
  EXPECT_EQ(gist_of("[ONNXRuntimeError] : 1 : FAIL : Bad node. Status Message: No kernel"),
            "No kernel");
  EXPECT_EQ(gist_of("a.cpp:7: error: (-215:Assertion failed) n > 0 in function 'parse'"), "n > 0");
  EXPECT_EQ(gist_of("While validating node '<Node(Add): y>': Bad rank\nSummary:\n-- Add"),
            "Bad rank");
}

TEST(Gist, StaysShortForAnyMessage) {
  EXPECT_LT(gist_of(std::string(1'000'000, 'x')).size(), 200U);
}

}  // namespace
}  // namespace opdiff::testing
