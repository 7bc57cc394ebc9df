#include "fuzz/case/builder.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/ops/fusion/fusion.h"
#include "fuzz/ops/network_layers.h"
#include "reference_ops/core/collections.h"

namespace opdiff::fusion {
namespace {

// A formula alone. The choice is made once, since some are invalid far more often than others.
Spec draw_formula_case(Draw& draw, Format format) {
  using enum ElementType;
  const bool is_onnx = format == Format::kOnnx;
  const int64_t roll = draw.below(is_onnx ? 100 : 80);
  const DrawStage draw_stage = roll < 35   ? draw_activation_formula
                               : roll < 80 ? draw_norm_formula
                                           : draw_attention_formula;
  return draw_until_valid(draw, [&](Draw& again) {
    Shape shape = draw_rows(again, 600);
    // Only where lengths are equal can a reduced axis be dropped, or one be taken for another.
    if (again.percent(40)) shape.assign(again.pick({2, 2, 3, 3, 4}), again.between(3, 5));
    if (draw_stage == draw_attention_formula) shape = draw_sequences(again);
    const ElementType type = is_onnx && again.percent(8) ? kFloat16 : kFloat32;
    Chain chain(type, is_onnx ? again.pick({11, 13, 14, 17, 17, 18, 20, 21}) : kNoOpset, shape,
                true);
    Spec spec = chain.end_with(draw_stage(again, chain.input()));
    // Limits such as 6 show only in large values, and an epsilon only in small ones.
    if (type == kFloat32 && draw_stage != draw_attention_formula && again.percent(35))
      spec.common.set("values", again.pick({"large", "positive", "negative", "sparse", "small"}));
    return with_drawn_reader(again, std::move(spec));
  });
}

// The node takes the Pad's lengths as padding of its own, whatever the Pad's mode and value.
bool fold_pad_into_window(const Site& site) {
  Node* pad = site.producer();
  if (!pad || pad->op_type != "Pad" || site.node.get<std::string>("auto_pad", "NOTSET") != "NOTSET")
    return false;
  const Site of_pad{site.graph, *pad, site.values, site.earlier, site.readings};
  const Ints given = of_pad.input(1) ? of_pad.input(1)->ints() : pad->get<Ints>("pads", {});
  const int64_t rank = site.input(0)->rank();
  const Ints axes =
      of_pad.input(3) ? resolve_distinct_axes(of_pad.input(3)->ints(), rank, "axes") : iota(rank);
  Ints pads = site.node.get("pads", Ints(2 * (rank - 2)));
  for (size_t i = 0; i < given.size(); ++i) {
    const int64_t axis = axes[i % axes.size()];
    if (given[i] == 0) continue;
    if (axis < 2 || given[i] < 0) return false;
    pads.at(axis - 2 + (i < axes.size() ? 0 : rank - 2)) += given[i];
  }
  site.node.inputs[0] = pad->inputs[0];
  site.node.attributes.insert_or_assign("pads", pads);
  return true;
}

// The node reads what the Cast before it read.
bool merge_casts(const Site& site) {
  const Node* before = site.producer();
  if (!before || before->op_type != "Cast") return false;
  site.node.inputs[0] = before->inputs[0];
  return true;
}

// A matcher has taken the power for the square in a variance.
bool square_before_mean(const Site& site) {
  const Node* next = site.consumer();
  return next && next->op_type == "ReduceMean" &&
         site.replace(1, with_each(*site.input(1), [](double) { return 2; }));
}

Hypotheses fusion_faults() {
  Hypotheses faults;
  add_to_group(faults, FaultGroup::kSkippedNode,
               {{{"Conv", "MaxPool", "AveragePool", "LpPool"},
                 {"fusion.pad_folded", "a Pad is folded into the next node's own padding"},
                 fold_pad_into_window},
                {{"Cast"},
                 {"fusion.casts_merged", "a chain of Casts is merged into its last"},
                 merge_casts}});
  add_to_group(faults, FaultGroup::kForcedAttribute,
               {{{"Pow"},
                 {"fusion.exponent_is_two", "the exponent of Pow is taken as 2"},
                 square_before_mean}});
  return faults;
}

}  // namespace

StageKind fusion_stage(std::string_view name, Keys keys, decltype(StageKind::build) build) {
  return {.name = std::string(name),
          .family = std::string(kFusionFamily),
          .keys = key_parts::on_tensor(std::move(keys)),
          .build = build,
          .reads_nodes = false,
          .never_exported = {"nudge", "spread", "lift", "foreign", "second_axes"}};
}

Spec with_drawn_reader(Draw& draw, Spec spec) {
  if (spec.format() == Format::kOnnx && draw.percent(40)) spec.stages.emplace_back("neg");
  return spec;
}

void require_fusable(const Builder& builder, const std::string& x) {
  const Tensor& data = builder.value(x);
  builder.require_opset(data.type() == ElementType::kBfloat16 ? 22 : 11, "this stage");
  builder.require_ordinary_values();
  OPDIFF_REQUIRE(data.type_info().is_wide_float() && data.type() == builder.spec().type(),
                 "it needs float data, but has {}", name_of(data.type()));
  OPDIFF_REQUIRE(data.size() > 0 && data.rank() > 0, "its input must have an axis and an element");
}

}  // namespace opdiff::fusion

namespace opdiff {

OperatorCases fusion_cases() {
  using namespace fusion;
  Family family{
      .name = std::string(kFusionFamily),
      .weight = 20,
      .pattern_percent = 65,
      .onnx = onnx_generator([](Draw& draw) { return draw_formula_case(draw, Format::kOnnx); },
                             draw_onnx_pattern),
      .tflite = tflite_generator(
          [](Draw& draw) { return draw_formula_case(draw, Format::kTflite); }, draw_tflite_pattern),
      .depends_on_profile = true};
  // Optimisers fold only what is constant.
  family.onnx.params_percent = 12;
  family.onnx.needs_valid_values = family.tflite.needs_valid_values = true;
  OperatorCases cases{.families = {family}, .stages = step_stages(), .faults = fusion_faults()};
  append(cases.stages, activation_formula_stages());
  append(cases.stages, norm_formula_stages());
  cases.stages.push_back(attention_formula_stage());
  return cases;
}

}  // namespace opdiff
