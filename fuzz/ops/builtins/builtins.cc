#include "fuzz/ops/builtins/builtins.h"

#include "fuzz/case/build.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

void draw_values(Draw& draw, ElementType type, KeyValues& common) {
  if (type != kFloat32) common.set("type", name_of(type));
  if (type == kBool) return;
  if (type == kInt32 || type == kInt64) {
    if (draw.percent(60)) common.set("values", "wide");
    return;
  }
  // Only values=large fills the range of an integer type.
  if (type != kFloat32 && draw.percent(type == kInt16 ? 70 : 50)) {
    common.set("values", "large");
  } else if (draw.percent(15)) {
    common.set("values", draw.pick({"positive", "sparse"}));
  }
  // Scales that are powers of two give many ties, which is where the profiles differ.
  if (type != kFloat32 && draw.percent(45)) {
    common.set("quantization",
               draw.pick({"symmetric", "powers", "powers", "tight", "wide", "lopsided"}));
  }
}

}  // namespace

StageKind builtin_stage(std::string_view op_type, std::string_view family, Keys keys,
                        BuildStage<TfliteBuilder> build, decltype(StageKind::draw) draw) {
  return {.name = lower_case(op_type),
          .family = std::string(family),
          .op_type = op_type,
          .keys = key_parts::on_tensor(std::move(keys)),
          .build = build,
          .draw = draw};
}

std::string_view builtin_of(const Stage& stage) { return without_prefix(stage.kind().op_type); }

std::function<Spec(Draw&)> builtin_drawer(std::vector<const StageKind*> kinds) {
  return [kinds = std::move(kinds)](Draw& draw) {
    const std::vector types{kFloat32, kFloat32, kFloat32, kInt8,  kInt8,  kInt8, kInt8,
                            kUint8,   kInt16,   kInt16,   kInt32, kInt64, kBool};
    return draw_builtin_case(draw, *draw.pick(kinds), types).value();
  };
}

Family builtin_family(std::string_view name, const Words& others) {
  const auto draw_case = [name, others](Draw& draw) {
    std::vector<const StageKind*> kinds;
    for (const StageKind& kind : all_stage_kinds()) {
      if (kind.draw && format_of(kind.name) == Format::kTflite &&
          (kind.family == name || contains(others, kind.name)))
        kinds.push_back(&kind);
    }
    return builtin_drawer(std::move(kinds))(draw);
  };
  Generator generator = tflite_generator(draw_case);
  generator.needs_valid_values = true;
  return {.name = std::string(name), .tflite = generator, .depends_on_profile = true};
}

std::optional<Spec> draw_builtin_case(Draw& draw, const StageKind& kind,
                                      const std::vector<ElementType>& types) {
  constexpr int kMostTries = 500;
  for (int tries = 0; tries < kMostTries; ++tries) {
    const ElementType type = draw.pick(types);
    Spec spec{{Stage(kind.name)}, {}};
    kind.draw(draw, type, spec.stages[0]);
    draw_values(draw, type, spec.common);
    const std::optional<BuiltCase> built = build_if_valid(spec);
    if (!built) continue;
    // Only later calls read what a state remembers.
    if (!built->test.graph.variables.empty() && draw.percent(85))
      spec.common.set("calls", draw.between(2, 6));
    return spec;
  }
  return std::nullopt;
}

void require_numbers(const TfliteBuilder& builder, const std::string& x) {
  require_elements(builder, x);
  OPDIFF_REQUIRE(builder.type() == kFloat32 || builder.is_quantized(),
                 "it needs float32, int8, uint8 or int16 data, but the case has {}",
                 name_of(builder.type()));
  builder.require_ordinary_values();
}

bool has_plain_integers(const TfliteBuilder& builder) {
  return builder.type() == kInt32 || builder.type() == kInt64;
}

void require_numbers_or_integers(const TfliteBuilder& builder, const std::string& x) {
  if (!has_plain_integers(builder)) return require_numbers(builder, x);
  require_elements(builder, x);
  OPDIFF_REQUIRE(!is_one_of(builder.style(), {"large", "special"}),
                 "with values={}, integers would overflow", builder.style());
}

Key count_key(std::string_view name, KeyRole role) {
  return {.name = name, .kind = ValueKind::kInt, .role = role, .implied = "1", .simpler = "2"};
}

void draw_any_shape(Draw& draw, ElementType /*type*/, Stage& stage) {
  stage.set("shape", draw.shape(draw.pick({1, 2, 2, 3, 4, 4}), 400));
}

void draw_fused_activation(Draw& draw, Stage& stage) {
  if (draw.feature())
    stage.set("fused_activation_function", draw.pick({"RELU", "RELU6", "RELU_N1_TO_1"}));
}

void add_ignored_options(Hypotheses& faults, std::span<const StageKind> stages) {
  for (const StageKind& kind : stages) {
    for (const Key& key : kind.keys) {
      if (key.name == "fused_activation_function") {
        add_ignored_fused_activation(faults, {kind.op_type});
      } else if (key.role == KeyRole::kAttribute && key.kind != ValueKind::kInt) {
        add_ignored(faults, {kind.op_type}, {std::string(key.name)});
      }
    }
  }
}

}  // namespace opdiff
