#include "fuzz/ops/registry.h"

#include <unordered_map>

#include "fuzz/case/key_parts.h"
#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

// To add a folder or a file, declare its function here and put it in kAllCases.
OperatorCases conv_cases();
OperatorCases elementwise_cases();
OperatorCases fusion_cases();
OperatorCases layout_cases();
OperatorCases matmul_cases();
OperatorCases max_pool_cases();
OperatorCases norm_cases();
OperatorCases pad_cases();
OperatorCases pool_cases();
OperatorCases quantize_cases();
OperatorCases recurrent_cases();
OperatorCases reduce_cases();
OperatorCases resize_cases();
OperatorCases slice_cases();
OperatorCases svdf_cases();
OperatorCases tflite_arithmetic_cases();
OperatorCases tflite_conv_cases();
OperatorCases tflite_function_cases();
OperatorCases tflite_movement_cases();
OperatorCases tflite_pool_cases();
OperatorCases tflite_product_cases();
OperatorCases tflite_reduction_cases();
OperatorCases tflite_shape_cases();
OperatorCases transpose_cases();

OperatorCases arithmetic_cases();
OperatorCases conversion_cases();
OperatorCases indexing_cases();
OperatorCases sampling_cases();
OperatorCases product_cases();
OperatorCases quantized_cases();
OperatorCases reduction_cases();
OperatorCases shape_cases();
OperatorCases wide_integer_cases();

namespace {

// The order of the core families decides which cases a seed draws.
constexpr std::array kAllCases{recurrent_cases,
                               slice_cases,
                               transpose_cases,
                               resize_cases,
                               arithmetic_cases,
                               conversion_cases,
                               indexing_cases,
                               sampling_cases,
                               product_cases,
                               quantized_cases,
                               reduction_cases,
                               shape_cases,
                               wide_integer_cases,
                               layout_cases,
                               matmul_cases,
                               elementwise_cases,
                               reduce_cases,
                               quantize_cases,
                               max_pool_cases,
                               pool_cases,
                               conv_cases,
                               norm_cases,
                               pad_cases,
                               fusion_cases,
                               tflite_arithmetic_cases,
                               tflite_conv_cases,
                               tflite_function_cases,
                               tflite_movement_cases,
                               tflite_pool_cases,
                               tflite_product_cases,
                               tflite_reduction_cases,
                               tflite_shape_cases,
                               svdf_cases};

// An ONNX operator that computes is met in users' models even if it has no cases, so it gets the
// causes that follow from its definition.
void add_faults_of_other_operators(Hypotheses& faults) {
  using enum OperatorKind;
  std::set<std::string_view> known;
  for (const FaultHypothesis& fault : faults)
    known.insert(fault.op_types.begin(), fault.op_types.end());
  for (const Operator& op : all_operators()) {
    if (known.contains(op.op_type) || format_of(op.op_type) != Format::kOnnx ||
        !contains(std::array{kElementwise, kSumOfProducts, kReduction}, op.kind))
      continue;
    add_common_faults(faults, op.op_type);
    if (op.kind != kSumOfProducts) continue;
    add_rounded_inputs(faults, {op.op_type}, "second_factor", "the weights are", {1});
    add_rounded_inputs(faults, {op.op_type}, "factors", "the factors of its products are", {0, 1});
  }
}

// Where both formats have a family of one name, the ONNX part gives its settings.
void add_or_merge(std::vector<Family>& families, Family family) {
  const auto known = std::ranges::find(families, family.name, &Family::name);
  if (known == families.end()) return families.push_back(std::move(family));
  if (family.onnx.single) std::swap(*known, family);
  if (family.onnx.single || known->tflite.single)
    throw std::logic_error(fmt::format("{} has two generators in one format", family.name));
  known->tflite = std::move(family.tflite);
  known->depends_on_profile |= family.depends_on_profile;
}

const OperatorCases& registered_cases() {
  static const OperatorCases cases = [] {
    using namespace key_parts;
    OperatorCases all;
    for (const auto make : kAllCases) {
      OperatorCases part = make();
      for (Family& family : part.families) add_or_merge(all.families, std::move(family));
      append(all.stages, std::move(part.stages));
      for (FaultHypothesis& fault : part.faults) add_or_extend(all.faults, std::move(fault));
    }
    add_faults_of_other_operators(all.faults);
    for (FaultHypothesis& reading : reading_hypotheses()) {
      // A family may have put one of its readings in an earlier group.
      const auto is_same = [&](const FaultHypothesis& known) {
        return known.cause.id == reading.cause.id;
      };
      if (std::ranges::none_of(all.faults, is_same)) all.faults.push_back(std::move(reading));
    }
    append(all.faults, precision_hypotheses());
    std::ranges::stable_sort(all.faults, {}, &FaultHypothesis::group);
    std::ranges::stable_sort(all.stages, {},
                             [](const StageKind& kind) { return format_of(kind.name); });
    for (StageKind& kind : all.stages) {
      kind.keys.push_back(flag("keep", kForm, "a graph output for the intermediate result"));
      kind.keys.push_back(flag("branch", kForm, "a sibling node on the same input"));
    }
    return all;
  }();
  return cases;
}

}  // namespace

std::span<const StageKind> all_stage_kinds() { return registered_cases().stages; }
std::span<const Family> all_families() { return registered_cases().families; }
const Hypotheses& all_hypotheses() { return registered_cases().faults; }

const StageKind& stage_kind(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const StageKind*> kinds;
    for (const StageKind& kind : all_stage_kinds()) kinds.emplace(kind.name, &kind);
    return kinds;
  }();
  const auto found = by_name.find(name);
  OPDIFF_REQUIRE(found != by_name.end(), "there is no operator '{}'; the operators are: {}", name,
                 join(key_parts::names_of(all_stage_kinds()), ", "));
  return *found->second;
}

Strings family_names() {
  Strings names(core_families().begin(), core_families().end());
  for (const Family& family : all_families()) {
    if (family.core_rank == 0) names.push_back(family.name);
  }
  return names;
}

std::string family_of_operator(std::string_view op_type) {
  const Operator* op = find_operator(op_type);
  return std::string(op ? op->family : "");
}

const Words& core_families() {
  static const Words names = [] {
    std::map<int, std::string_view> by_rank;
    for (const Family& family : all_families()) {
      if (family.core_rank > 0) by_rank.emplace(family.core_rank, family.name);
    }
    Words ordered;
    for (const auto& entry : by_rank) ordered.push_back(entry.second);
    return ordered;
  }();
  return names;
}

}  // namespace opdiff
