// The causes for a backend that computes integers in a type that cannot hold them.

#include "fuzz/ops/registry.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

using enum ElementType;

Tensor converted(const Site& site, const Tensor& x, ElementType type, bool saturates) {
  if (saturates) return Tensor::from_reals(type, x.shape(), x.reals());
  return site.result_of({"Cast", {}, {}, {{"to", static_cast<int64_t>(type)}}}, {x});
}

// The node's result, if its operator takes these inputs in place of its own.
std::optional<Tensor> result_if_valid(const Site& site, const Tensors& inputs) {
  if (format_of(site.node.op_type) != Format::kOnnx || site.node.outputs.size() != 1 ||
      inputs.size() != site.node.inputs.size())
    return std::nullopt;
  try {
    return site.result_of(site.node, inputs);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Computes the node in the narrower type. Where its operator takes no such type, only the inputs
// pass through it.
bool compute_in(const Site& site, ElementType type, bool saturates) {
  using enum OperandRole;
  Tensors narrowed;
  std::vector<size_t> slots;
  for (size_t slot = 0; site.input(slot); ++slot) {
    const Tensor& input = *site.input(slot);
    const bool is_wide =
        input.type_info().is_integer() && input.type_info().bits >= (type == kFloat32 ? 32 : 64) &&
        contains(std::array{kMoved, kTerm, kCompared, kDivisor, kExponent, kData, kWeights},
                 role_of(site.node, slot));
    narrowed.push_back(is_wide ? converted(site, input, type, saturates) : input);
    if (is_wide) slots.push_back(slot);
  }
  if (slots.empty()) return false;
  if (const std::optional<Tensor> narrow = result_if_valid(site, narrowed)) {
    const Tensor& right = site.values.at(site.node.outputs[0]);
    const Tensor result = converted(site, *narrow, right.type(), false);
    if (result == right) return false;
    static_cast<void>(site.replace(0, result));
    bypass(site.node);
    return true;
  }
  bool loses_digits = false;
  for (const size_t slot : slots)
    loses_digits |=
        site.replace(slot, converted(site, narrowed[slot], site.input(slot)->type(), false));
  return loses_digits;
}

// Some backends narrow what the caller passes in, and keep their constants wide.
bool narrow_model_inputs(const Site& site) {
  bool loses_digits = false;
  for (size_t slot = 0; site.input(slot); ++slot) {
    const Tensor& input = *site.input(slot);
    if (!input.type_info().is_integer() || input.type_info().bits < 64 ||
        std::ranges::count(site.graph.inputs, site.node.inputs[slot], &Port::name) == 0)
      continue;
    const Tensor narrow = converted(site, input, kInt32, false);
    loses_digits |= site.replace(slot, converted(site, narrow, input.type(), false));
  }
  return loses_digits;
}

}  // namespace

OperatorCases wide_integer_cases() {
  OperatorCases cases;
  const auto add = [&](Cause cause, ElementType type, bool saturates) {
    cases.faults.push_back({{}, std::move(cause), [=](const Site& site) {
                              return compute_in(site, type, saturates);
                            }});
  };
  add({"integers_as_float32", "integers pass through float32"}, kFloat32, false);
  add({"integers_as_float64", "integers pass through float64"}, kFloat64, false);
  add({"integers_wrap_to_int32", "64-bit integers are cut to 32 bits"}, kInt32, false);
  add({"integers_saturate_to_int32", "64-bit integers saturate at 32 bits"}, kInt32, true);
  cases.faults.push_back({{},
                          {"inputs_as_int32", "the model's 64-bit inputs are cut to 32 bits"},
                          narrow_model_inputs});
  return cases;
}

}  // namespace opdiff
