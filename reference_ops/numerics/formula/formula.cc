#include "reference_ops/numerics/formula/formula.h"

#include <mutex>
#include <utility>

#include "reference_ops/core/threads.h"
#include "reference_ops/schema/registry.h"

namespace opdiff::formula {
namespace {

// Whether a backend may have another index, length or count than the nominal one.
bool has_uncertain_setting(const BoundInvocation& bounding) {
  for (size_t slot = 0; slot < bounding.inputs.size(); ++slot) {
    const Bound* input = bounding.inputs[slot];
    const OperandRole role = role_of(bounding.call.node, slot);
    if (!input || input->exact() || (role != OperandRole::kIndex && role != OperandRole::kSetting))
      continue;
    if (std::ranges::any_of(input->ranges(), [](Interval x) { return x.low != x.high; }))
      return true;
  }
  return false;
}

// Shares the groups among the threads.
void for_group_ranges(const Invocation& call, const Formula& formula,
                      const std::function<void(int64_t, int64_t)>& work) {
  if (!formula.has_results()) return;
  constexpr int64_t kElementsForAThread = 1 << 15;
  const int64_t elements = call.input(0).size() + formula.forms[0].size() + 1;
  parallel_for(formula.groups, kElementsForAThread * formula.groups / elements + 1, work);
}

}  // namespace

Tensors evaluate_groups(const Invocation& call, const Formula& formula,
                        const std::function<void(FastPath&, int64_t)>& enclose,
                        const std::function<void(Definition&, int64_t)>& define) {
  Results results(call, formula.forms);
  std::map<int64_t, std::vector<ResultPlace>> left;  // by their groups
  std::mutex mutex;
  for_group_ranges(call, formula, [&](int64_t begin, int64_t end) {
    FastPath fast{{{}, results}, call.options.definition_only};
    for (int64_t group = begin; group < end; ++group) {
      enclose(fast, group);
      if (fast.undecided.empty()) continue;
      const std::lock_guard lock(mutex);
      left[group] = std::exchange(fast.undecided, {});
    }
  });
  std::set<ResultPlace> undecided;
  std::map<int, Definition> definitions;  // by their bits, so that each keeps its table
  for (const auto& group : left) {
    undecided.insert(group.second.begin(), group.second.end());
    with_enough_bits([&](int bits) -> std::optional<bool> {
      const auto entry = definitions.try_emplace(bits, Definition{{{bits}, results}, undecided});
      define(entry.first->second, group.first);
      return undecided.empty() ? std::optional(true) : std::nullopt;
    });
  }
  return results.tensors();
}

Bounds bound_groups(const BoundInvocation& bounding, const Formula& formula,
                    const std::function<void(Allowance&, int64_t)>& enclose) {
  Results results(bounding.call, formula.forms);
  std::vector<Intervals> ranges;
  for (const Tensor& form : formula.forms) ranges.emplace_back(form.size());
  for_group_ranges(bounding.call, formula, [&](int64_t begin, int64_t end) {
    Allowance a(bounding, results, ranges, formula.working_type);
    for (int64_t group = begin; group < end; ++group) enclose(a, group);
  });
  const bool is_undefined = has_uncertain_setting(bounding);
  Bounds bounds;
  for (size_t slot = 0; slot < ranges.size(); ++slot) {
    if (is_undefined) std::ranges::fill(ranges[slot], Interval::unbounded());
    bounds.emplace_back(results.tensors()[slot], std::move(ranges[slot]));
  }
  const int64_t terms = bounding.inputs[0]->summed_terms;
  if (formula.joins_earlier_sum && terms > 1) bounds[0].summed_terms = terms + 1;
  return bounds;
}

const Tensor& float_input(const Invocation& call, size_t slot, int bfloat16_since) {
  const Tensor& tensor = call.input(slot);
  require_float(tensor, operator_named(call.node.op_type).input(slot).name);
  if (tensor.type() == ElementType::kBfloat16)
    require_type_since(tensor, bfloat16_since, call.opset);
  return tensor;
}

int64_t scalar_setting(const Invocation& call, size_t slot) {
  const Tensor& tensor = call.input(slot);
  const std::string_view name = operator_named(call.node.op_type).input(slot).name;
  require_type(tensor, name, {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(tensor.size() == 1, "{} must be one number, but has shape {}", name,
                 to_text(tensor.shape()));
  return tensor.int_at(0);
}

ElementType float_type_numbered(int64_t number, std::string_view attribute) {
  const ElementType type = within(std::string(attribute), [&] { return type_numbered(number); });
  OPDIFF_REQUIRE(info(type).is_wide_float(), "{} must name a float, but names {}", attribute,
                 name_of(type));
  return type;
}

}  // namespace opdiff::formula
