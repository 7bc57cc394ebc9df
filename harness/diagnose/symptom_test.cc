#include "harness/diagnose/symptom.h"

#include "harness/judge/test_support.h"
#include "harness/report/wording.h"

namespace opdiff::testing {
namespace {

constexpr const char* kCopy = "transpose shape=4,8";

std::string specific_headline(const OutputFault& fault, const std::string& line = kCopy) {
  const Trial trial = judged_with(line, fault);
  const std::optional<Symptom> symptom = specific_symptom({&trial});
  return symptom ? headline_of(*symptom) : "none";
}

std::string headline_for_values(double (*change)(double), const std::string& line = kCopy) {
  return specific_headline(changing_values(change), line);
}

TEST(Symptom, AWrongFormSaysHowItDiffers) {
  const auto of_form = [](ElementType type, const Shape& shape) {
    return specific_headline([&](Tensors& y) { y[0] = Tensor(type, shape); });
  };
  EXPECT_EQ(of_form(ElementType::kFloat64, {8, 4}), "Y comes back as float64");
  EXPECT_EQ(of_form(ElementType::kFloat32, {32}), "Y has the wrong shape (its rank differs)");
  EXPECT_EQ(of_form(ElementType::kFloat32, {8, 3}), "Y has the wrong shape (elements are missing)");
  EXPECT_EQ(of_form(ElementType::kFloat32, {4, 8}), "Y has the wrong shape (its lengths differ)");
}

TEST(Symptom, AFactorAnOffsetOrALimitIsMeasured) {
  EXPECT_EQ(headline_for_values([](double y) { return 3 * y; }), "Y is scaled by a factor of 3");
  EXPECT_EQ(headline_for_values([](double y) { return 1.001 * y; }),
            "Y is scaled by a factor of 1.001, a relative error of 1e-03");
  EXPECT_EQ(headline_for_values([](double y) { return y - 0.25; }),
            "Y has a constant offset of -0.25");
  EXPECT_EQ(headline_for_values([](double y) { return std::clamp(y, -0.5, 0.5); }),
            "Y saturates at a magnitude of 0.5");
}

TEST(Symptom, LostImaginaryPartsAreNamed) {
  const auto keep_real_parts = [](Tensors& y) {
    std::string bytes(y[0].bytes());
    for (size_t i = 0; i < bytes.size(); i += 8) bytes.replace(i + 4, 4, 4, '\0');
    y[0] = Tensor::from_bytes(y[0].type(), y[0].shape(), bytes);
  };
  EXPECT_EQ(specific_headline(keep_real_parts, "transpose shape=2,3 type=complex64"),
            "the imaginary parts become 0 in Y");
}

TEST(Symptom, ThreeValuesAreTooFewForAFactor) {
  EXPECT_EQ(headline_for_values([](double y) { return 3 * y; }, "transpose shape=1,3"), "none");
}

TEST(Symptom, TheNarrowestPatternThatAllValuesFollowIsChosen) {
  EXPECT_EQ(headline_for_values([](double y) { return std::max(y, 0.0); }),
            "negative results become 0 in Y");
  EXPECT_EQ(headline_for_values([](double) { return 0.0; }), "Y holds zeros in place of results");
  EXPECT_EQ(headline_for_values([](double) -> double { return NAN; }), "Y holds NaN");
  EXPECT_EQ(headline_for_values([](double y) { return y < 0 ? NAN : HUGE_VAL; }),
            "Y overflows to infinity or NaN");
}

TEST(Symptom, APatternMustHoldInEveryTrial) {
  const Trial doubled = judged_with(kCopy, changing_values([](double y) { return 2 * y; }));
  const Trial tripled = judged_with(kCopy, changing_values([](double y) { return 3 * y; }));
  EXPECT_TRUE(specific_symptom({&doubled, &doubled}));
  EXPECT_FALSE(specific_symptom({&doubled, &tripled}));
}

TEST(Symptom, WithoutAPatternTheValuesAreMisplacedSlightlyOffOrJustWrong) {
  const auto plain = [](const OutputFault& fault) {
    const Trial trial = judged_with(kCopy, fault);
    return plain_symptom({&trial}).kind;
  };
  EXPECT_EQ(plain([](Tensors& y) { y[0].set_real(0, y[0].real_at(1)); }),
            Symptom::Kind::kMisplaced);
  EXPECT_EQ(plain(changing_values([](double y) { return y + 1e-3 * y * y; })),
            Symptom::Kind::kSmallError);
  EXPECT_EQ(plain(changing_values([](double y) { return y + y * y; })),
            Symptom::Kind::kWrongValues);
}

TEST(Symptom, WrongValuesThatKeepToOnePlaceSayWhich) {
  const auto headline = [](bool (*is_wrong)(int64_t unit, int64_t hidden)) {
    std::vector<Trial> trials;
    for (const int hidden : {5, 6, 9}) {
      trials.push_back(judged_with(fmt::format("gru hidden={} outputs=y", hidden), [&](Tensors& y) {
        for (int64_t i = 0; i < hidden; ++i)
          y[0].set_real(i, y[0].real_at(i) + (is_wrong(i, hidden) ? hidden + i : 0));
      }));
    }
    return headline_of(symptom_of({&trials[0]}, {&trials[1], &trials[2]}));
  };
  EXPECT_EQ(headline([](int64_t unit, int64_t) { return unit >= 4; }),
            "Y is wrong from index 4 of hidden on");
  EXPECT_EQ(headline([](int64_t unit, int64_t hidden) { return unit + 1 == hidden; }),
            "Y is wrong only at the last index of hidden");
  EXPECT_EQ(headline([](int64_t, int64_t) { return true; }), "Y has wrong values");
}

}  // namespace
}  // namespace opdiff::testing
