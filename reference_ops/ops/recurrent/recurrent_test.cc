#include "reference_ops/interpreter/graph_bounds.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/test_support.h"

namespace opdiff::testing {
namespace {

// The expected values of these three were computed from the specification's formulas.
Single lstm() {
  return {"LSTM",
          {floats({2, 1, 1}, {1, -1}), floats({1, 4, 1}, {.1, .2, .3, .4}),
           floats({1, 4, 1}, {.5, .6, .7, .8}), floats({1, 8}, {0, .1, .2, .3, .4, .5, .6, .7}),
           std::nullopt, floats({1, 1, 1}, {.5}), floats({1, 1, 1}, {-.5}),
           floats({1, 3}, {.1, .2, .3})},
          {},
          22,
          3};
}
Single gru() {
  return {
      "GRU",
      {floats({2, 1, 1}, {1, -1}), floats({1, 3, 1}, {.1, .2, .3}), floats({1, 3, 1}, {.4, .5, .6}),
       floats({1, 6}, {0, .1, .2, .3, .4, .5}), std::nullopt, floats({1, 1, 1}, {.5})},
      {},
      22,
      2};
}
Tensor length(int64_t steps) { return Tensor::list({steps}, ElementType::kInt32); }

// One step of h = activation(x . w).
Single dot(const Reals& x, const Reals& w, const std::string& activation) {
  const int64_t n = std::ssize(x);
  return {"RNN",
          {floats({1, 1, n}, x), floats({1, 1, n}, w), floats({1, 1, 1}, {0})},
          {{"activations", Strings{activation}}}};
}

TEST(Recurrent, LstmWithPeepholes) {
  EXPECT_THAT(lstm().run().reals(), near({.17858, .31986}));
  EXPECT_THAT(lstm().run(2).reals(), near({.53972}));
}

TEST(Recurrent, BothGruForms) {
  EXPECT_THAT(gru().run().reals(), near({.61997, .59877}));
  EXPECT_THAT(gru().with("linear_before_reset", 1).run().reals(), near({.60348, .53464}));
}

TEST(Recurrent, ReverseStartsAtTheLastRealStep) {
  const Single rnn{"RNN",
                   {floats({3, 1, 1}, {1, -1, 9}), floats({1, 1, 1}, {.5}),
                    floats({1, 1, 1}, {.25}), std::nullopt, length(2), floats({1, 1, 1}, {1})},
                   {{"direction", "reverse"}},
                   22,
                   2};
  EXPECT_THAT(rnn.run().reals(), near({.41262, -.24492, 0}));
  EXPECT_THAT(rnn.run(1).reals(), near({.41262}));
}

TEST(Recurrent, ZeroLengthGivesZerosNotTheInitialState) {
  const Single empty = lstm().with_input(kSequenceLens, length(0));
  EXPECT_THAT(empty.run(2).reals(), ElementsAre(0));
  EXPECT_THAT(empty.run(2, Readings().with(kKeepStateAtZeroLength)).reals(), ElementsAre(-.5));
}

TEST(Recurrent, ClipSparesTheCellState) {
  const Tensor zeros = floats({1, 4, 1}, {0, 0, 0, 0});
  const Single cell =
      Single{"LSTM", {floats({1, 1, 1}, {1}), zeros, zeros}, {{"clip", 0.5F}}}.with_input(
          kInitialC, floats({1, 1, 1}, {4}));
  EXPECT_THAT(cell.run().reals(), near({.5 * std::tanh(2)}));
  EXPECT_THAT(cell.run(0, Readings().with(kClipCellState)).reals(), near({.5 * std::tanh(.5)}));
}

TEST(Recurrent, InputForgetLeavesTheForgetWeightsUnused) {
  const Tensor other = floats({1, 4, 1}, {.1, .2, -7, .4});
  const Single coupled = lstm().with("input_forget", 1);
  EXPECT_EQ(coupled.run(), coupled.with_input(kW, other).run());
  EXPECT_NE(lstm().run(), lstm().with_input(kW, other).run());
}

TEST(Recurrent, ASequenceInPiecesEqualsTheWhole) {
  const Single first = lstm().with_input(kX, floats({1, 1, 1}, {1}));
  const Single second = lstm()
                            .with_input(kX, floats({1, 1, 1}, {-1}))
                            .with_input(kInitialH, first.run(1))
                            .with_input(kInitialC, first.run(2));
  EXPECT_EQ(second.run(1), lstm().run(1));
  EXPECT_EQ(second.run(2), lstm().run(2));
}

TEST(Recurrent, EachActivationAtItsDefaults) {
  const std::map<std::string, Reals> at_minus_2_and_2{{"Relu", {0, 2}},
                                                      {"Tanh", {-.96403, .96403}},
                                                      {"Sigmoid", {.11920, .88080}},
                                                      {"Affine", {-2, 2}},
                                                      {"LeakyRelu", {-.02, 2}},
                                                      {"ThresholdedRelu", {0, 2}},
                                                      {"HardSigmoid", {.1, .9}},
                                                      {"Elu", {-.86466, 2}},
                                                      {"Softsign", {-.66667, .66667}},
                                                      {"Softplus", {.12693, 2.12693}}};
  for (const auto& [name, expected] : at_minus_2_and_2) {
    EXPECT_THAT(
        (Reals{dot({-2}, {1}, name).run().real_at(0), dot({2}, {1}, name).run().real_at(0)}),
        near(expected))
        << name;
  }
  const Single scaled = dot({2}, {1}, "ScaledTanh");
  EXPECT_THAT(
      scaled.with("activation_alpha", Floats{3}).with("activation_beta", Floats{.25}).run().reals(),
      near({3 * std::tanh(.5)}));
  EXPECT_THAT(error_in(scaled), HasSubstr("ScaledTanh has no default"));
}

TEST(Recurrent, ASumIsRoundedOnce) {
  // 1 + 2^-24 is a tie. A term far below double's reach decides it.
  EXPECT_EQ(dot({1, 0x1p-24}, {1, 1}, "Relu").run().real_at(0), 1);
  EXPECT_EQ(dot({1, 0x1p-24, 0x1p-100}, {1, 1, 0x1p-100}, "Relu").run().real_at(0), 1 + 0x1p-23);
  EXPECT_EQ(dot({0x1p100, 3, -0x1p100}, {1, 1, 1}, "Relu").run().real_at(0), 3);
}

TEST(Recurrent, OnlyUnderflowGivesNegativeZero) {
  EXPECT_EQ(dot({1, -1}, {-1, -1}, "Tanh").run().bits_at(0), 0U);
  EXPECT_EQ(dot({0x1p-100}, {-0x1p-100}, "Tanh").run().bits_at(0), 0x80000000U);
}

TEST(Recurrent, NonFiniteValuesFollowTheFormula) {
  EXPECT_EQ(dot({INFINITY}, {-1}, "Tanh").run().real_at(0), -1);
  EXPECT_EQ(dot({INFINITY}, {0}, "Tanh").run().bits_at(0), 0x7fc00000U);
}

TEST(Recurrent, ErrorsNameTheNodeTheRuleAndBothValues) {
  EXPECT_EQ(error_in(lstm().with("hidden_size", 3)),
            "node 'n' (LSTM): hidden_size must equal the last axis of R, 1, but is 3");
  EXPECT_THAT(error_in(gru().with_input(kB, floats({1, 2}, {0, 0}))),
              HasSubstr("= [1,6], but has [1,2]"));
  EXPECT_THAT(error_in(gru().with_input(kSequenceLens, length(3))),
              HasSubstr("[0, 2], the steps of X, but holds 3"));
  EXPECT_THAT(error_in(gru().with("clip", -1.0F)),
              HasSubstr("clip must be greater than 0, but is -1"));
  EXPECT_THAT(error_in(gru().with("direction", "sideways")), HasSubstr("sideways"));
}

TEST(RecurrentBound, HoldsTheReferenceAndIsTight) {
  const Bound bound = bound_graph(lstm().graph(), {}, {})[0];
  for (int64_t i = 0; i < 2; ++i) {
    EXPECT_TRUE(encloses(bound.range(i), lstm().run().real_at(i)));
    EXPECT_LT(bound.range(i).radius(), 1e-5);
  }
}

}  // namespace
}  // namespace opdiff::testing
