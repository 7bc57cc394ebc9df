#include "fuzz/generate/generate.h"

#include <rapidcheck/seq/Create.h>
#include <rapidcheck/shrinkable/Create.h>

#include "fuzz/case/build.h"
#include "fuzz/case/features.h"
#include "fuzz/generate/chain.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

struct Share {
  std::string_view family;
  size_t weight;
  int64_t pattern_percent;
};
constexpr std::array<Share, 6> kShares{{{"lstm", 12, 15},
                                        {"gru", 8, 20},
                                        {"rnn", 3, 10},
                                        {"slice", 7, 30},
                                        {"transpose", 7, 50},
                                        {"resize", 13, 15}}};

// A campaign opens with two cases for each feature, as a slow backend may run few others. The
// stride is a prime, and mixes the operators.
constexpr uint64_t kTourLength = 1000;
constexpr uint64_t kTourStride = 1009;
// Then come pairs of nodes that optimisers merge, which random chains are slow to reach.
constexpr uint64_t kIdleTransposes = 240;
constexpr uint64_t kMostRedraws = 20000;

void draw_form(Draw& draw, Spec& spec) {
  if (draw.percent(25)) {
    spec.common.set("params",
                    draw.pick({"input", "input", "frozen", spec.opset() >= 9 ? "node" : "input"}));
  }
  if (draw.percent(15)) spec.common.set("dynamic", 1);
  const bool recurrent = is_recurrent(spec.family());
  if (draw.percent(spec.common.has("dynamic") ? 60 : recurrent ? 18 : 10)) {
    spec.common.set("calls", draw.pick({2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 9}));
    // A state that has grown for several calls is as hard to judge as a long sequence.
    const bool bounded = !spec.stages[0].has("activations");
    if (recurrent && bounded && draw.percent(40)) spec.common.set("carry", 1);
  }
  spec.common.set("seed", draw.below(1000));
}

Spec draw_spec(const rc::Random& random, const Strings& families, Format format = Format::kOnnx,
               std::span<const uint8_t> bytes = {}) {
  Draw draw(random, bytes);
  std::vector<Share> tickets;
  for (const Share& share : kShares) {
    if (format == Format::kTflite && share.family == "rnn") continue;
    if (families.empty() || contains(families, share.family))
      tickets.insert(tickets.end(), share.weight, share);
  }
  OPDIFF_REQUIRE(!tickets.empty(), "there are no TFLite cases of rnn");
  const Share share = draw.pick(tickets);
  if (format == Format::kTflite) {
    Spec spec = draw.percent(share.pattern_percent) ? draw_tflite_pattern(draw, share.family)
                                                    : draw_tflite_single(draw, share.family);
    draw_tflite_form(draw, spec);
    return spec;
  }
  Spec spec = draw.percent(share.pattern_percent) ? draw_pattern(draw, share.family)
                                                  : draw_single(draw, share.family);
  draw_form(draw, spec);
  return spec;
}

// One that most backends will run, so that the feature is not lost in a refusal.
bool is_plain_case_with(const Feature& feature, const Spec& spec) {
  const Stage& stage = spec.stages[0];
  const bool has_steps =
      !is_recurrent(stage.op) || (stage.integer("t") > 1 && stage.integer("batch") > 0);
  if (spec.format() == Format::kTflite) return features_of(stage).contains(feature);
  return features_of(stage).contains(feature) && has_steps && !spec.common.has("type") &&
         spec.opset() >= 11 && spec.opset() <= 22 &&
         (feature.key == "layout" || stage.text("layout") != "1") &&
         (feature.key.starts_with("activation") || !stage.has("activations"));
}

// NPUs resize only images, and have other kernels for interpolating than for the nearest pixel.
bool suits_an_npu(const Feature& feature, const Spec& spec) {
  const Stage& stage = spec.stages[0];
  if (stage.op != "resize") return true;
  const bool should_interpolate =
      feature.key == "coordinate_transformation_mode" && feature.value != "tf_half_pixel_for_nn";
  return stage.ints("shape").size() == 4 &&
         (feature.key == "antialias" || stage.text("antialias") != "1") &&
         (!should_interpolate || stage.text("mode") == "linear");
}

bool has_effect(const Feature& feature, const Spec& spec) {
  const std::optional<Spec> plainer = without_key(spec, 0, feature.key);
  const std::optional<BuiltCase> without = plainer ? build_if_valid(*plainer) : std::nullopt;
  return !without || without->expected != build(spec).expected;
}

Spec case_with(const Feature& feature, uint64_t seed, uint64_t index, Format format,
               bool for_npus) {
  Draw draw(rc::Random(rc::Random::Key{seed, index, 1, 0}));
  Spec spec;
  do {
    spec = format == Format::kOnnx ? draw_single(draw, feature.family)
                                   : draw_tflite_single(draw, feature.family);
    spec.common.set("seed", draw.below(1000));
  } while (!is_plain_case_with(feature, spec) || (for_npus && !suits_an_npu(feature, spec)) ||
           !has_effect(feature, spec));
  return spec;
}

std::optional<Spec> tour_case(uint64_t seed, uint64_t index, const Strings& families,
                              Format format) {
  if (index >= kTourLength) return std::nullopt;
  const Features all = all_features(families, format);
  if (index >= 2 * all.size()) {
    const bool is_wanted =
        format == Format::kOnnx && (families.empty() || contains(families, "transpose"));
    // Every second one, so that a short run still has its variety.
    if (!is_wanted || index % 2 == 1 || index >= 2 * (all.size() + kIdleTransposes))
      return std::nullopt;
    Draw draw(rc::Random(rc::Random::Key{seed, index, 3, 0}));
    return draw_idle_transpose(draw);
  }
  return case_with(*std::next(all.begin(), static_cast<int64_t>(index * kTourStride % all.size())),
                   seed, index, format, index >= all.size());
}

bool has_wanted_type(const Spec& spec, const Scope& scope) {
  return scope.types.empty() || contains(scope.types, spec.type());
}

bool is_in_scope(const Spec& spec, const Scope& scope) {
  if (!has_wanted_type(spec, scope) || (scope.accepts && !scope.accepts(spec))) return false;
  if (!scope.profile || spec.family() != "lstm" || spec.type() == ElementType::kFloat32)
    return true;
  const Case test = build(spec).test;
  return evaluate_if_able(test.graph, test.calls, *scope.profile).has_value();
}

std::optional<Spec> first_choice(uint64_t seed, uint64_t index, const Strings& families,
                                 const Scope& scope) {
  std::optional<Spec> spec = scope.format == Format::kTflite
                                 ? tour_case(seed, index, families, scope.format)
                                 : std::nullopt;
  if (spec) return spec;
  spec = tour_case(seed, index, families, Format::kOnnx);
  if (!spec) spec = draw_spec(rc::Random(rc::Random::Key{seed, index, 0, 0}), families);
  return has_wanted_type(*spec, scope) ? in_format(*spec, scope.format) : std::nullopt;
}

rc::Seq<Spec> valid_simplifications(const Spec& spec) {
  std::vector<Spec> simpler = simplifications(spec, build(spec).shapes);
  std::erase_if(simpler, [](const Spec& candidate) { return !build_if_valid(candidate); });
  return rc::seq::fromContainer(std::move(simpler));
}

}  // namespace

rc::Gen<Spec> any_spec(const Strings& families) {
  return [families](const rc::Random& random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(draw_spec(random, families), &valid_simplifications);
  };
}

Spec campaign_case(uint64_t seed, uint64_t index, const Strings& families, const Scope& scope) {
  std::optional<Spec> spec = first_choice(seed, index, families, scope);
  for (uint64_t redraw = 0; !spec || !is_in_scope(*spec, scope); ++redraw) {
    OPDIFF_REQUIRE(redraw < kMostRedraws, "no {} case has those operators and types",
                   title_of(scope.format));
    spec = draw_spec(rc::Random(rc::Random::Key{seed, index, 2, redraw}), families, scope.format);
  }
  return *spec;
}

std::optional<Spec> case_from_bytes(std::span<const uint8_t> bytes, const Strings& families,
                                    const Scope& scope) {
  const Spec spec = draw_spec(rc::Random(), families, scope.format, bytes);
  return is_in_scope(spec, scope) ? std::optional(spec) : std::nullopt;
}

}  // namespace opdiff
