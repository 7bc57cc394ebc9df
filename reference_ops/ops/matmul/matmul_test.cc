
#include "reference_ops/numerics/simd/dispatch.h"
#include "reference_ops/schema/examples.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

TEST(MatMul, RoundsOnce) {
  const Single product{"MatMul", {floats({1, 3}, {0x1p80, 1, -0x1p80}), floats({3, 1}, {1, 5, 1})}};
  EXPECT_EQ(product.run().real_at(0), 5);
}

TEST(MatMul, DropsTheAxisOfAVector) {
  EXPECT_EQ((Single{"MatMul", {floats({1, 2}), floats({2, 2, 1}, {1, 2, 3, 4})}}).run(),
            floats({2, 1}, {5, 11}));
}

TEST(MatMul, GemmScalesTransposesAndBroadcasts) {
  const Single gemm{"Gemm", {floats({1, 2}, {1, 2}), floats({2, 2}, {1, 2, 3, 4}), floats({10})}};
  EXPECT_THAT(gemm.run().reals(), ElementsAre(17, 20));
  EXPECT_THAT(gemm.with("transB", 1).with("alpha", 2.0F).with("beta", -1.0F).run().reals(),
              ElementsAre(0, 12));
}

TEST(MatMul, GemmEqualsItsDefinitionAndHoldsAFloatSum) {
  ExampleData data(1);
  constexpr int64_t kRows = 13;
  constexpr int64_t kDepth = 19;
  constexpr int64_t kColumns = 27;
  for (const int64_t turned : {0, 1}) {
    const Tensor a = data(turned ? Shape{kDepth, kRows} : Shape{kRows, kDepth});
    const Tensor b = data(turned ? Shape{kColumns, kDepth} : Shape{kDepth, kColumns});
    const Tensor c = data(turned ? Shape{kRows, 1} : Shape{kColumns});
    const Single gemm{"Gemm",
                      {a, b, c},
                      {{"transA", turned}, {"transB", turned}, {"alpha", 0.3F}, {"beta", 7.0F}}};
    const Tensor exact = evaluate(gemm.graph(), {}, {.definition_only = true})[0];
    for (const int lanes : supported_lanes()) {
      chosen_lanes() = lanes;
      EXPECT_TRUE(gemm.run() == exact);
    }
    const Bound bound = gemm.bound();
    for (int64_t i = 0; i < exact.size(); ++i) {
      const auto [row, column] = std::pair{i / kColumns, i % kColumns};
      float sum = 7 * c.values<float>()[turned ? row : column];
      for (int64_t k = 0; k < kDepth; ++k)
        sum += 0.3F * a.values<float>()[turned ? k * kRows + row : row * kDepth + k] *
               b.values<float>()[turned ? column * kDepth + k : k * kColumns + column];
      EXPECT_TRUE(encloses(bound.range(i), sum) && !bound.range(i).contains(sum + 1e-4));
    }
  }
}

// The bound of a node whose inputs in0, in1, ... are known only within these bounds.
Interval range_from(const Single& single, NamedBounds inputs) {
  return bound_graph(single.graph(), {}, {}, {}, {}, &inputs)[0].range(0);
}

TEST(MatMul, CarriesTheRangesOfEitherInputOrOfBoth) {
  const Tensor a = floats({2, -3});
  const Tensor b = floats({5, 7});
  const Bound loose_a(a, {{1, 3}, {-3, -3}});
  const Bound loose_b(b, {{3, 7}, {6, 8}});
  const auto highest = [&](NamedBounds inputs) {
    return range_from({"MatMul", {a, b}}, std::move(inputs)).high;
  };
  EXPECT_NEAR(highest({{"in0", loose_a}}), 15 - 21, 1e-4);
  EXPECT_NEAR(highest({{"in1", loose_b}}), 14 - 18, 1e-4);
  EXPECT_NEAR(highest({{"in0", loose_a}, {"in1", loose_b}}), 21 - 18, 1e-4);
}

TEST(MatMul, AllowsFlushingAndOverflowOfPartialSums) {
  const Bound flushed = Single{"MatMul", {floats({0x1p-130}), floats({0x1p120})}}.bound();
  EXPECT_TRUE(encloses(flushed.range(0), 0) && encloses(flushed.range(0), 0x1p-10));
  const Single large{"MatMul", {floats({3e38, 3e38, -3e38}), floats({1, 1, 1})}};
  EXPECT_EQ(large.run().real_at(0), 3e38F);
  EXPECT_FALSE(large.bound().range(0).bounded());
}

TEST(Einsum, TakesDiagonalsEllipsesAndImplicitResults) {
  const auto einsum = [](const std::string& equation, std::vector<std::optional<Tensor>> inputs) {
    return Single{"Einsum", std::move(inputs), {{"equation", equation}}};
  };
  const Tensor square = floats({2, 2}, {1, 2, 3, 4});
  EXPECT_THAT(einsum("ii", {square}).run().reals(), ElementsAre(5));
  EXPECT_THAT(einsum("ba", {square}).run().reals(), ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(einsum("i...,i->...", {square, floats({1, 10})}).run().reals(), ElementsAre(31, 42));
  EXPECT_THAT(einsum("ij,jk,kl->li", {square, square, square}).run().reals(),
              ElementsAre(37, 81, 54, 118));
  EXPECT_THAT(
      einsum("i,i,", {int32s({2, 3}), int32s({4, 5}), int32s({-2}).reshaped({})}).run().ints(),
      ElementsAre(-46));
  EXPECT_THAT(error_in(einsum("i", {square})), HasSubstr("does not fit the shape"));
  EXPECT_THAT(error_in(einsum("ij->ii", {square})), HasSubstr("come once"));
  EXPECT_THAT(error_in(einsum("i.j", {square})), HasSubstr("only letters"));
  EXPECT_THAT(error_in(einsum("ij,j", {square, floats({1, 2, 3})})), HasSubstr("has length 3"));
}

TEST(Einsum, EqualsMatMulAndHoldsAChainOfThem) {
  ExampleData data(1);
  const Tensor a = data({2, 1, 5, 9});
  const Tensor b = data({3, 9, 11});
  const Tensor c = data({11, 2});
  const Tensor ab = Single{"MatMul", {a, b}}.run();
  EXPECT_TRUE((Single{"Einsum", {a, b}, {{"equation", "...ij,...jk"}}}).run() == ab);
  const Tensor abc = Single{"MatMul", {ab, c}}.run();
  const Bound bound = Single{"Einsum", {a, b, c}, {{"equation", "...ij,...jk,kl"}}}.bound();
  for (int64_t i = 0; i < abc.size(); ++i)
    EXPECT_TRUE(encloses(bound.range(i), abc.real_at(i)) &&
                !bound.range(i).contains(abc.real_at(i) + 3e-3));
}

TEST(MatMulInteger, TakesZeroPointsByRowAndColumnAndCarriesRanges) {
  const auto bytes = [](const Shape& shape, const Ints& values) {
    return Tensor::from_ints(ElementType::kUint8, shape, values);
  };
  const Tensor a = bytes({2, 2}, {1, 2, 3, 250});
  const Single product{"MatMulInteger", {a, a, bytes({2}, {0, 3}), bytes({2}, {1, 0})}};
  EXPECT_THAT(product.run().ints(), ElementsAre(4, 502, 494, 61750));
  const Interval range =
      range_from(product, {{"in0", Bound(a, {{1, 1}, {1, 3}, {3, 3}, {250, 250}})}});
  EXPECT_EQ(std::pair(range.low, range.high), std::pair(2.0, 6.0));
  const Tensor row = bytes({40000}, Ints(40000, 255));
  EXPECT_FALSE((Single{"MatMulInteger", {row, row}}).bound().range(0).bounded());
}

TEST(QLinearMatMul, RoundsATieToEvenAndAllowsEitherSide) {
  for (const ElementType type : {ElementType::kInt8, ElementType::kFloat8E5m2}) {
    const Tensor zero(type, {});
    const Tensor one = floats({}, {1});
    const Single product{
        "QLinearMatMul",
        {Tensor::from_reals(type, {3, 1}, {5, 7, 2}), one, zero, Tensor::from_reals(type, {1}, {3}),
         one, zero, floats({}, {6}), integers(ElementType::kInt8, {1})}};
    EXPECT_THAT(product.run().ints(), ElementsAre(3, 5, 2));
    EXPECT_THAT(product.bound().limits().reals(), ElementsAre(3, 4, 2, 4, 5, 2));
  }
}

}  // namespace
}  // namespace opdiff::testing
