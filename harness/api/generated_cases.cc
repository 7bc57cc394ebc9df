#include "harness/api/generated_cases.h"

#include "fuzz/case/build.h"
#include "fuzz/generate/pairs_first.h"

namespace opdiff::api {
namespace {

// A toolchain is slow, so this many of its first cases are reordered to cover new features early.
constexpr int64_t kReordered = 600;
// An NPU's compiler unrolls each step, and would seem to hang on a long sequence.
constexpr int64_t kMostStepsWhenSlow = 24;

// Puts the case into the target's own opset and quantised form. The result may be invalid.
Spec fitted(Spec spec, const TargetName& target, int64_t number) {
  if (spec.format() != Format::kOnnx) return spec;
  const std::optional<ElementType> type = target.quantized_type();
  if (target.backend->opset > 0) spec.common.set("opset", target.backend->opset);
  if (!type) return spec;
  spec.common.set("qdq", fmt::format("{}{}", number % 4 < 2 ? "" : "u", name_of(*type)));
  if (*type == ElementType::kInt16) spec.common.set("opset", 21);
  const auto has_bias = [](const Stage& stage) { return stage.has("bias"); };
  if (number % 16 < 8 && std::ranges::any_of(spec.stages, has_bias))
    spec.common.set("int32_bias", 1);
  return spec;
}

}  // namespace

std::function<Spec(int64_t)> campaign_cases(const TargetName& target, uint64_t seed,
                                            const Strings& families, Scope scope) {
  const bool is_toolchain = target.backend->kind == Backend::Kind::kRecipe;
  const std::optional<ElementType> quantized = target.quantized_type();
  if (scope.types.empty() && quantized)
    scope.types = {scope.format == Format::kOnnx ? ElementType::kFloat32 : *quantized};
  if (scope.types.empty()) scope.types = target.backend->types;
  const auto numbered = [=](int64_t number) {
    Scope own = scope;
    own.accepts = [&](const Spec& spec) {
      // Each of a toolchain's calls is a new process, so a second one can show nothing new.
      if (is_toolchain && (spec.common.has("calls") || spec.common.has("dynamic"))) return false;
      if (target.backend->is_slow && spec.stages[0].integer("t") > kMostStepsWhenSlow) return false;
      const Spec changed = fitted(spec, target, number);
      return changed == spec || build_if_valid(changed);
    };
    return fitted(campaign_case(seed, number, families, own), target, number);
  };
  std::vector<Spec> first;
  for (int64_t number = 0; number < (is_toolchain ? kReordered : 1); ++number)
    first.push_back(numbered(number));
  return [numbered, first = pairs_first(std::move(first))](int64_t number) {
    return number < std::ssize(first) ? first[number] : numbered(number);
  };
}

}  // namespace opdiff::api
