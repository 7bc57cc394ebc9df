#include "harness/diagnose/case_verdict.h"

#include <algorithm>
#include <cmath>

#include "fuzz/generate/similar.h"
#include "fuzz/ops/recurrent/layers.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/shrink/vary.h"
#include "harness/diagnose/shrink.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kProbes = 6;
constexpr size_t kCandidatesForProbes = 24;
// Trying every fault of logic on a larger case takes too long.
constexpr int64_t kLargestTriedForLogic = 3000;

bool has_quantizer(const Trial& trial) {
  return !(trial.spec && trial.spec->common.has("qdq")) &&
         std::ranges::count(trial.graph().nodes, "QuantizeLinear", &Node::op_type) > 0;
}

// Rounding touches nearly every value, while a fault of logic leaves many exactly right. So a
// quarter of the errors of some float output must be within a factor of 100 of its largest.
bool has_errors_throughout(const Trial& trial) {
  return std::ranges::any_of(trial.deviations, [&](const Deviation& deviation) {
    if (deviation.kind != Deviation::Kind::kValues) return false;
    const Tensor& actual = trial.execution.outputs[0][deviation.output];
    const Tensor& expected = trial.bounds[0][deviation.output].nominal();
    if (!actual.type_info().is_float()) return deviation.call == 0;
    if (!have_one_form(actual, expected)) return false;
    std::vector<double> errors;
    for (int64_t i = 0; i < actual.size(); ++i) {
      const double error = std::abs(actual.real_at(i) - expected.real_at(i));
      if (expected.real_at(i) != 0 && std::isfinite(error)) errors.push_back(error);
    }
    std::ranges::sort(errors);
    return deviation.call == 0 && !errors.empty() &&
           100 * errors[errors.size() * 3 / 4] >= errors.back();
  });
}

// No type of 16 bits, and no fixed-point weight, is precise enough to give smaller errors.
bool has_errors_of_16_bits(const Trial& trial) {
  const Tensor& expected = trial.built.expected.at(0).at(trial.deviations[0].output);
  if (expected.type() != ElementType::kFloat32) return true;
  double largest = 0;
  for (const double value : expected.reals()) largest = std::max(largest, std::abs(value));
  return largest_error({&trial}) >= 0x1p-17 * largest;
}

// Whether the trial's own errors can be those of the precision.
bool is_plausible(const FaultHypothesis& precision, const HypothesisTester& tester,
                  const Trial& trial) {
  if (!precision.widens()) return tester.rules_out_reference(precision, {});
  // A bound that is too wide to reject anything proves nothing.
  return tester.is_conclusive_under(precision) &&
         (precision.stored_as || (has_errors_throughout(trial) && has_errors_of_16_bits(trial)));
}

bool fits_fault_of_logic(const Trial& trial, const HypothesisTester& tester) {
  if (trial.spec && trial.output_elements() > kLargestTriedForLogic) return false;
  return std::ranges::any_of(
      tester.suspects(Outcome::kMismatch, {}),
      [&](const FaultHypothesis* fault) { return tester.rules_out_reference(*fault, {}); });
}

// Without the flags and numbers that add something to the operator's formula, such as a bias.
Spec without_operands(Spec spec) {
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    for (const Key& key : spec.stages[k].keys()) {
      const bool is_operand = key.kind == ValueKind::kInt
                                  ? key.role == KeyRole::kOperand
                                  : key.role != KeyRole::kForm && (key.kind == ValueKind::kFlag ||
                                                                   key.kind == ValueKind::kFloat);
      if (is_operand && spec.stages[k].has(key.name))
        spec = without_key(spec, k, key.name).value_or(spec);
    }
  }
  return spec;
}

// The first of the valid cases that give outputs.
Trials run_probes(const std::vector<Spec>& specs, CachedRunner& runner) {
  Trials probes;
  for (const Spec& spec : specs) {
    const Trial* trial = probes.size() < kProbes ? runner.attempt(spec) : nullptr;
    if (trial && is_judged(trial->outcome) && trial->output_elements() > 0) probes.push_back(trial);
  }
  return probes;
}

// Whether the errors have a cause that is more exact than a precision: a fault of logic that gives
// the same outputs, or a factor or an offset. The smallest cases show those most clearly.
bool has_exact_cause(const Trial& wrong, CachedRunner& runner) {
  if (fits_fault_of_logic(wrong, HypothesisTester(wrong, runner.policy()))) return true;
  const Trial* smallest = runner.attempt(with_sizes_within(*wrong.spec, 1, 1));
  const Trials copies =
      smallest
          ? reseeded(
                *smallest, runner, [](const Trial& each) { return !each.deviations.empty(); }, 4, 4)
          : Trials{};
  return copies.size() == 4 && specific_symptom(copies);
}

// The tightest of `precisions` that the probes' errors scale with. At least `least_wrong` of the
// probes must have errors, and all of those but `exceptions` must fit it.
const FaultHypothesis* precision_of_probes(const Explanation& precisions, Trials probes,
                                           size_t least_wrong, size_t exceptions,
                                           CachedRunner& runner) {
  std::erase_if(probes, [&](const Trial* probe) {
    return probe->outcome != Outcome::kMismatch ||
           HypothesisTester(*probe, runner.policy()).account({});
  });
  if (probes.size() < least_wrong || specific_symptom(probes)) return nullptr;
  std::vector<HypothesisTester> testers;
  for (const Trial* probe : probes) testers.emplace_back(*probe, runner.policy());
  for (const FaultHypothesis* precision : precisions) {
    Trials fitting;
    size_t plausible = 0;
    for (size_t k = 0; k < probes.size() && k - fitting.size() <= exceptions; ++k) {
      if (!testers[k].fits_beside(*precision, {})) continue;
      fitting.push_back(probes[k]);
      plausible += is_plausible(*precision, testers[k], *probes[k]) ? 1 : 0;
    }
    if (fitting.size() + exceptions < probes.size() || 2 * plausible < probes.size()) continue;
    const Trial* largest = std::ranges::max(fitting, {}, &Trial::output_elements);
    return has_exact_cause(*largest, runner) ? nullptr : precision;
  }
  return nullptr;
}

Explanation float_precisions() {
  Explanation precisions;
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if (hypothesis.outcome == Outcome::kImprecise && !hypothesis.is_about_profile())
      precisions.push_back(&hypothesis);
  }
  return precisions;
}

// For a precision that only some features have. The probes keep the trial's features.
bool errors_scale_as(const FaultHypothesis& precision, const Trial& trial, CachedRunner& runner) {
  const TypeInfo& type = info(trial.spec->type());
  // Rounding float32 to 16 bits shows with any sizes, values and operands, and small cases have
  // tight bounds.
  // Other precisions are close to the declared one, and show only in some values.
  const bool shows_everywhere =
      precision.precision && !precision.precision->fixed_point_resize && type.is_float() &&
      type.bits >= 32 &&
      runner.policy().precision.storage.value_or(ElementType::kFloat32) == ElementType::kFloat32;
  Spec spec =
      shows_everywhere ? with_sizes_within(without_operands(*trial.spec), 2, 3) : *trial.spec;
  if (!build_if_valid(spec)) spec = *trial.spec;
  spec.common.erase("values");
  std::vector<Spec> specs = similar_cases(spec, kCandidatesForProbes);
  for (const char* values : {"large", "small", "uniform"}) {
    spec.common.set("values", values);
    specs.insert(specs.begin(), spec);
  }
  const Trials probes = run_probes(specs, runner);
  const size_t least_wrong = shows_everywhere ? std::max<size_t>(probes.size(), 4) - 1 : 2;
  return precision_of_probes({&precision}, probes, least_wrong, 0, runner) != nullptr;
}

// A stored model cannot be varied, so a small case of its operator stands in for it.
bool small_layer_passes(const Trial& stored, CachedRunner& runner) {
  const std::optional<Spec> layer = small_layer(stored.family(), stored.graph().format);
  if (!layer || stored.built.expected.at(0).at(0).type() != ElementType::kFloat32) return false;
  const Trial* small = runner.attempt(*layer);
  return small && small->outcome == Outcome::kPass;
}

const FaultHypothesis* precision_of_model(const Trial& trial, const HypothesisTester& tester,
                                          const Explanation& fitting, CachedRunner& runner) {
  if (specific_symptom({&trial})) return nullptr;
  for (const FaultHypothesis* precision : fitting) {
    const bool needs_probe =
        precision->precision && !precision->stored_as && !precision->precision->fixed_point_resize;
    if (is_plausible(*precision, tester, trial) &&
        !(needs_probe && small_layer_passes(trial, runner)))
      return precision;
  }
  return nullptr;
}

const FaultHypothesis* precision_of(const Trial& trial, const HypothesisTester& tester,
                                    CachedRunner& runner) {
  if (trial.deviations[0].kind != Deviation::Kind::kValues) return nullptr;
  const Explanation fitting = tester.suspects(Outcome::kImprecise, {});
  if (fitting.empty()) return nullptr;
  // Another profile gives the very same integers, so it needs no further proof.
  if (fitting[0]->is_about_profile()) return fitting[0];
  const Explanation usual = usual_precisions(trial, runner);
  if (const auto account = usual.empty() ? std::nullopt : tester.account(usual))
    return &gravest(*account);
  // One step of a quantiser hides in the bound of any coarse precision.
  if (has_quantizer(trial)) return nullptr;
  if (fits_fault_of_logic(trial, tester)) return nullptr;
  if (!trial.spec) return precision_of_model(trial, tester, fitting, runner);
  // The errors of a 16-bit type's own rounding vanish in float32. If they stay, that case decides.
  if (const TypeInfo& type = info(trial.spec->type()); type.is_float() && type.bits == 16) {
    Spec wider = *trial.spec;
    wider.common.erase("type");
    const Trial* twin = runner.attempt(wider);
    if (twin && verdict_of(*twin, runner).outcome == Outcome::kMismatch) return nullptr;
  }
  const auto found = std::ranges::find_if(fitting, [&](const FaultHypothesis* precision) {
    return errors_scale_as(*precision, trial, runner);
  });
  return found == fitting.end() ? nullptr : *found;
}

}  // namespace

Explanation usual_precisions(const Trial& trial, CachedRunner& runner) {
  Explanation usual;
  for (size_t k = 0; trial.spec && k < trial.spec->stages.size(); ++k) {
    const KeyValues& common = trial.spec->common;
    const std::string key =
        join(Strings{trial.spec->stages[k].op, common.text("type"), common.text("qdq")}, " ");
    std::optional<const FaultHypothesis*> precision = runner.cache().precisions.find(key);
    if (!precision) {
      const Trials probes = run_probes(plain_cases(*trial.spec, k, kCandidatesForProbes), runner);
      precision = precision_of_probes(float_precisions(), probes, kProbes / 2, 1, runner);
      if (!runner.out_of_time()) runner.cache().precisions.keep(key, *precision);
    }
    if (*precision) append(usual, forms_of_cause(**precision));
  }
  return usual;
}

CaseVerdict verdict_of(const Trial& trial, CachedRunner& runner) {
  if (trial.outcome != Outcome::kMismatch || trial.is_held_to_host) return {trial.outcome};
  const HypothesisTester tester(trial, runner.policy());
  const std::optional<Explanation> readings = tester.account({});
  const FaultHypothesis* hypothesis =
      readings ? &gravest(*readings) : precision_of(trial, tester, runner);
  return {hypothesis ? hypothesis->outcome : Outcome::kMismatch, hypothesis};
}

}  // namespace opdiff
