#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(Transpose, OutputAxisIIsInputAxisPermI) {
  const Tensor x = Tensor::from_ints(ElementType::kInt4, {1, 2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_EQ((Single{"Transpose", {x}, {{"perm", Ints{2, 0, 1}}}}).run(),
            Tensor::from_ints(ElementType::kInt4, {3, 1, 2}, {0, 3, 1, 4, 2, 5}));
}

TEST(Transpose, ReversesByDefaultEvenWhenEmpty) {
  EXPECT_EQ((Single{"Transpose", {Tensor(ElementType::kComplex128, {2, 0, 5})}}).run().shape(),
            (Shape{5, 0, 2}));
}

TEST(Transpose, CopiesSignallingNanAndNegativeZero) {
  Tensor x(ElementType::kFloat32, {1, 2});
  x.set_bits(0, 0x7f800123);
  x.set_bits(1, 0x80000000);
  EXPECT_EQ((Single{"Transpose", {x}}).run().bytes(), x.bytes());
}

TEST(Transpose, RefusesWhatIsNoPermutation) {
  for (const Ints& perm : {Ints{0, 0}, Ints{0}, Ints{-1, 0}, Ints{0, 2}}) {
    EXPECT_THAT(error_in({"Transpose", {Tensor(ElementType::kBool, {2, 3})}, {{"perm", perm}}}),
                HasSubstr(to_text(perm)));
  }
}

}  // namespace
}  // namespace opdiff::testing
