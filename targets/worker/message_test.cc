#include "targets/worker/message.h"

#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Message, ComesBackWhole) {
  const Message sent{Message::Kind::kRun,
                     std::string("a\0\xff", 3),
                     "model",
                     {"x", "empty"},
                     {floats({1, 2}), Tensor()}};
  const Message got = decode(encode(sent).substr(sizeof(uint32_t)));
  EXPECT_EQ(std::tie(got.kind, got.text, got.model, got.names, got.tensors),
            std::tie(sent.kind, sent.text, sent.model, sent.names, sent.tensors));
}

TEST(Message, GarbageIsAnError) {
  EXPECT_THROW(decode(""), Error);
  EXPECT_THROW(decode("Segmentation fault (core dumped)"), Error);
}

}  // namespace
}  // namespace opdiff::testing
