#include "fuzz/generate/generate.h"

#include <rapidcheck/Random.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/shrinkable/Create.h>

#include "fuzz/case/build.h"
#include "fuzz/generate/op_words.h"
#include "fuzz/generate/realistic.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// A campaign opens with a tour: two cases for each feature, as a slow backend may run few others.
// The stride is a prime, so the tour mixes the operators.
constexpr uint64_t kTourLength = 1000;
constexpr uint64_t kTourStride = 1009;
// After the tour, this many cases are Family::early_pattern's.
constexpr uint64_t kEarlyPatterns = 240;
constexpr uint64_t kMostRedraws = 20000;
// Some families have no realistic case, so after this many draws another family gets its turn.
constexpr uint64_t kMostRealisticRedraws = 200;
constexpr size_t kMostWeightOfGroup = 20;
// Outside the core families, a feature may have no plain case, as BitShift has none in float32.
// After this many cases with the feature, any case will do.
constexpr int kMostTriesForPlainCase = 20;

Draw draw_from(const rc::Random& random, std::span<const uint8_t> bytes = {}) {
  return Draw([random = random]() mutable { return random.next(); }, bytes);
}

FamilyGroup chosen_families(const Strings& words, Format format) {
  FamilyGroup chosen;
  for (const FamilyGroup& group : groups_named(words, format)) append(chosen, group);
  return chosen;
}

bool are_core(const Strings& words) {
  return std::ranges::all_of(
      words, [](const std::string& word) { return contains(core_families(), word); });
}

// First a group and then one of its families, each by its weight.
const Family& draw_family(Draw& draw, const Strings& words, Format format) {
  const std::vector<FamilyGroup>& groups = groups_named(words, format);
  OPDIFF_REQUIRE(!groups.empty(), "there are no {} cases of {}", title_of(format),
                 join(words, ", "));
  std::vector<const FamilyGroup*> group_tickets;
  for (const FamilyGroup& group : groups) {
    size_t weight = 0;
    for (const Family* family : group) weight += family->weight;
    group_tickets.insert(group_tickets.end(),
                         group.size() == 1 ? weight : std::min(weight, kMostWeightOfGroup), &group);
  }
  const FamilyGroup& group = *draw.pick(group_tickets);
  if (group.size() == 1) return *group[0];
  FamilyGroup tickets;
  for (const Family* family : group) tickets.insert(tickets.end(), family->weight, family);
  return *draw.pick(tickets);
}

// Draws the keys of the case as a whole.
void draw_common_keys(Draw& draw, const Family& family, Spec& spec) {
  const Generator& generator = family.in(spec.format());
  const bool is_onnx = spec.format() == Format::kOnnx;
  const auto happens = [&](int64_t percent) { return percent > 0 && draw.percent(percent); };
  const bool rescales = !is_onnx && spec.type() != ElementType::kFloat32 &&
                        (spec.has_sequence() || spec.stages.size() > 1);
  if (rescales && draw.percent(45))
    spec.common.set("quantization",
                    draw.pick({"symmetric", "powers", "powers", "tight", "wide", "lopsided"}));
  if (happens(generator.params_percent)) {
    spec.common.set("params", is_onnx ? draw.pick({"input", "input", "frozen",
                                                   spec.opset() >= 9 ? "node" : "input"})
                                      : "input");
  }
  if (happens(generator.dynamic_percent)) spec.common.set("dynamic", 1);
  if (happens(spec.common.has("dynamic") ? 60 : generator.calls_percent)) {
    spec.common.set("calls", is_onnx ? draw.pick({2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 9})
                                     : draw.pick({2, 2, 2, 3, 4}));
    if (is_onnx && family.can_carry_state && family.can_carry_state(spec.stages[0]) &&
        draw.percent(40))
      spec.common.set("carry", 1);
  }
  spec.common.set("seed", draw.below(1000));
}

bool has_valid_values(const Generator& generator, const Spec& spec) {
  return !generator.needs_valid_values || build_if_valid(spec);
}

// Gives some cases that only move data integers that no float can hold.
void draw_wide_integers(Draw& draw, Spec& spec) {
  const Operator* op = find_operator(spec.stages[0].kind().op_type);
  const bool is_wide = info(spec.type()).is_integer() && info(spec.type()).bits >= 32;
  if (!op || (op->kind != OperatorKind::kCopy && !op->only_copies) ||
      spec.common.text("values") == "wide" || !draw.percent(is_wide ? 60 : 10))
    return;
  Spec wide = spec;
  if (!is_wide) wide.common.set("type", draw.pick({"int64", "int64", "int32"}));
  wide.common.set("values", "wide");
  const std::optional<BuiltCase> built = build_if_valid(wide);
  const auto copies = [](const Node& node) {
    return node_kind(node) == OperatorKind::kCopy || is_constant_node(node);
  };
  if (built && std::ranges::all_of(built->test.graph.nodes, copies)) spec = wide;
}

// Most exported models take one sample at a time, and some backends take no more.
bool keeps_as_realistic(Draw& draw, const Spec& spec) {
  const Shape shape = spec.stages[0].ints("shape");
  const int64_t batch = shape.size() > 2 ? shape[0] : spec.stages[0].integer("batch");
  return (batch == 1 || draw.percent(8)) && is_typical_export(spec);
}

// Empty only if a realistic case is wanted, and the family that was drawn gave none.
std::optional<Spec> draw_spec(const rc::Random& random, const Strings& families, Format format,
                              const Scope& scope, std::span<const uint8_t> bytes = {}) {
  Draw draw = draw_from(random, bytes);
  draw.set_realistic(scope.is_realistic);
  const Family& family = draw_family(draw, families, format);
  const Generator& generator = family.in(format);
  const bool is_pattern = scope.is_realistic && draw.percent(family.pattern_percent);
  for (uint64_t redraw = 0; redraw < kMostRedraws; ++redraw) {
    if (scope.is_realistic && redraw == kMostRealisticRedraws) return std::nullopt;
    Spec spec = generator.pattern &&
                        (scope.is_realistic ? is_pattern : draw.percent(family.pattern_percent))
                    ? generator.pattern(draw)
                    : generator.single(draw);
    draw_common_keys(draw, family, spec);
    if (scope.is_realistic && !keeps_as_realistic(draw, spec)) continue;
    if (!scope.is_realistic && scope.generator_version >= 2) draw_wide_integers(draw, spec);
    if (has_valid_values(generator, spec)) return spec;
  }
  throw std::logic_error(fmt::format("the generator of {} draws no valid case", family.name));
}

// Whether most backends will run the case.
bool is_plain_case(const Feature& feature, const Family& family, const Spec& spec, bool for_npus) {
  const Stage& stage = spec.stages[0];
  const Operator* op = find_operator(stage.kind().op_type);
  const int newest_opset = std::max(22, op ? op->since : 1);
  return spec.format() == Format::kTflite ||
         (!spec.common.has("type") && spec.opset() >= 11 && spec.opset() <= newest_opset &&
          (!family.is_plain || family.is_plain(feature, stage, for_npus)));
}

bool has_effect(const Feature& feature, const Spec& spec) {
  const std::optional<Spec> plainer = without_key(spec, 0, feature.key);
  const std::optional<BuiltCase> without = plainer ? build_if_valid(*plainer) : std::nullopt;
  return !without || without->expected != build(spec).expected;
}

Spec case_with(const Feature& feature, uint64_t seed, uint64_t index, Format format,
               bool for_npus) {
  const Family& family = *find_family(feature.family);
  Draw draw = draw_from(rc::Random::Key{seed, index, 1, 0});
  int tries = 0;
  for (uint64_t redraw = 0; redraw < kMostRedraws; ++redraw) {
    Spec spec = family.in(format).single(draw);
    spec.common.set("seed", draw.below(1000));
    if (!features_of(spec.stages[0]).contains(feature)) continue;
    if (family.core_rank == 0) ++tries;
    if ((tries > kMostTriesForPlainCase || is_plain_case(feature, family, spec, for_npus)) &&
        has_valid_values(family.in(format), spec) &&
        (tries > 2 * kMostTriesForPlainCase || has_effect(feature, spec)))
      return spec;
  }
  throw std::logic_error(fmt::format("the generator of {} draws no case that {} changes",
                                     family.name, feature.text()));
}

std::optional<Spec> tour_case(uint64_t seed, uint64_t index, const Strings& families,
                              Format format) {
  // Many other operators have no feature, so there the tour takes only every second place.
  if (!are_core(families)) {
    if (index % 2 == 1) return std::nullopt;
    index /= 2;
  }
  if (index >= kTourLength) return std::nullopt;
  std::vector<const Family*> early = chosen_families(families, format);
  if (std::ranges::any_of(early,
                          [](const Family* family) { return !family->only_operator.empty(); }))
    return std::nullopt;
  const Features all = all_features(families, format);
  if (index < 2 * all.size()) {
    return case_with(
        *std::next(all.begin(), static_cast<int64_t>(index * kTourStride % all.size())), seed,
        index, format, index >= all.size());
  }
  std::erase_if(early, [](const Family* family) { return !family->early_pattern; });
  // They take every second place, so that a short run still has its variety.
  if (format != Format::kOnnx || early.empty() || index % 2 == 1 ||
      index >= 2 * (all.size() + kEarlyPatterns))
    return std::nullopt;
  Draw draw = draw_from(rc::Random::Key{seed, index, 3, 0});
  return early[index / 2 % early.size()]->early_pattern(draw);
}

bool has_wanted_type(const Spec& spec, const Scope& scope) {
  return scope.types.empty() || contains(scope.types, spec.type());
}

bool is_in_scope(const Spec& spec, const Scope& scope) {
  if (!has_wanted_type(spec, scope) || (scope.accepts && !scope.accepts(spec))) return false;
  const Family* family = find_family(spec.family());
  if (!scope.profile || (family && !family->depends_on_profile) ||
      spec.type() == ElementType::kFloat32)
    return true;
  const Case test = build(spec).test;
  return evaluate_if_able(test.graph, test.calls, *scope.profile).has_value();
}

std::optional<Spec> first_choice(uint64_t seed, uint64_t index, const Strings& families,
                                 const Scope& scope) {
  if (scope.is_realistic) return std::nullopt;
  std::optional<Spec> spec = scope.format == Format::kTflite
                                 ? tour_case(seed, index, families, scope.format)
                                 : std::nullopt;
  if (spec || (scope.format == Format::kTflite && !are_core(families))) return spec;
  spec = tour_case(seed, index, families, Format::kOnnx);
  if (!spec)
    spec =
        draw_spec(rc::Random(rc::Random::Key{seed, index, 0, 0}), families, Format::kOnnx, scope);
  return spec && has_wanted_type(*spec, scope) ? in_format(*spec, scope.format) : std::nullopt;
}

rc::Seq<Spec> valid_simplifications(const Spec& spec) {
  std::vector<Spec> simpler = simplifications(spec, build(spec).shapes);
  std::erase_if(simpler, [](const Spec& candidate) { return !build_if_valid(candidate); });
  return rc::seq::fromContainer(std::move(simpler));
}

}  // namespace

rc::Gen<Spec> any_spec(const Strings& families) {
  return [families](const rc::Random& random, int /*size*/) {
    return rc::shrinkable::shrinkRecur(draw_spec(random, families, Format::kOnnx, {}).value(),
                                       &valid_simplifications);
  };
}

Spec campaign_case(uint64_t seed, uint64_t index, const Strings& families, const Scope& scope) {
  std::optional<Spec> spec = first_choice(seed, index, families, scope);
  for (uint64_t redraw = 0; !spec || !is_in_scope(*spec, scope); ++redraw) {
    OPDIFF_REQUIRE(redraw < (scope.is_realistic ? kMostRealisticRedraws : kMostRedraws),
                   "no {}{} case has those operators and types",
                   scope.is_realistic ? "realistic " : "", title_of(scope.format));
    spec = draw_spec(rc::Random(rc::Random::Key{seed, index, 2, redraw}), families, scope.format,
                     scope);
  }
  return *spec;
}

std::optional<Spec> case_from_bytes(std::span<const uint8_t> bytes, const Strings& families,
                                    const Scope& scope) {
  std::optional<Spec> spec = draw_spec(rc::Random(), families, scope.format, scope, bytes);
  return spec && is_in_scope(*spec, scope) ? spec : std::nullopt;
}

}  // namespace opdiff
