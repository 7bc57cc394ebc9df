#include "harness/diagnose/hypothesis_tester.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"

namespace opdiff {
namespace {

// Every subset of the known faults is tried, so their number is limited. A case that has more is
// shrunk before it is explained.
constexpr size_t kMostCombined = 6;

bool same_bounds(const Bound& a, const Bound& b) {
  if (a.exact() != b.exact() || a.nominal() != b.nominal()) return false;
  return a.exact() || std::ranges::equal(a.ranges(), b.ranges(), [](Interval x, Interval y) {
           return x.low == y.low && x.high == y.high;
         });
}

// Whether the deviation is only a lost sign of zero, or NaN in place of another value that is not
// finite. A range admits those anyway, so only an exact bound can explain them.
bool needs_exact_bits(const Trial& trial, const Deviation& deviation) {
  if (deviation.kind != Deviation::Kind::kValues) return false;
  const Bound& bound = trial.bounds[deviation.call][deviation.output];
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  if (!bound.exact() || !actual.type_info().is_float()) return false;
  return std::ranges::all_of(deviation.positions, [&](int64_t i) {
    const double expected = bound.nominal().real_at(i);
    const double got = actual.real_at(i);
    return expected == got || (!std::isfinite(expected) && std::isnan(got));
  });
}

Precision coarsest_of(const Precision& a, const Precision& b) {
  const auto coarser = [](std::optional<ElementType> x, std::optional<ElementType> y) {
    return !x || (y && info(*y).format.unit_roundoff() > info(*x).format.unit_roundoff()) ? y : x;
  };
  return {coarser(a.storage, b.storage),
          coarser(a.accumulator, b.accumulator),
          coarser(a.activation, b.activation),
          a.fixed_point_resize || b.fixed_point_resize,
          a.profile,
          a.quantized};
}

// Whether some output has only values that fit the type. One output is enough, since a kernel may
// round its result and keep its states wide.
bool holds_only(const Tensors& outputs, ElementType type) {
  bool has_values = false;
  for (const Tensor& output : outputs) {
    const std::vector<double> values =
        output.type_info().is_float() ? output.reals() : std::vector<double>{};
    if (std::ranges::all_of(values, [](double value) { return value == 0; })) continue;
    has_values = true;
    if (std::ranges::all_of(values, [&](double value) {
          return std::isnan(value) || info(type).round(value) == value;
        }))
      return true;
  }
  return !has_values;
}

}  // namespace

const FaultHypothesis& gravest(const Explanation& explanation) {
  return **std::ranges::min_element(explanation, {}, &FaultHypothesis::outcome);
}

bool have_one_cause(const FaultHypothesis& a, const FaultHypothesis& b) {
  const auto storage = [](const FaultHypothesis& hypothesis) {
    return hypothesis.precision ? hypothesis.precision->storage : std::nullopt;
  };
  if (storage(a) && storage(a) == storage(b)) return true;
  // "axes is ignored" is one cause in Slice, and another in Resize.
  return a.cause.id == b.cause.id && (a.outcome != Outcome::kMismatch || a.op_types == b.op_types);
}

Explanation forms_of_cause(const FaultHypothesis& hypothesis) {
  Explanation forms;
  for (const FaultHypothesis& other : all_hypotheses()) {
    if (!have_one_cause(other, hypothesis)) continue;
    if (hypothesis.precision
            ? other.precision && other.precision->accumulator == hypothesis.precision->accumulator
            : other.op_types == hypothesis.op_types)
      forms.push_back(&other);
  }
  return forms;
}

HypothesisTester::HypothesisTester(const Trial& trial, const AccuracyPolicy& policy)
    : trial_(trial), policy_(trial.held_to(policy)) {
  for (const NamedTensors& inputs : trial.built.test.calls) {
    values_.push_back(evaluate_all(trial.graph(), inputs, {{}, false, trial.profile},
                                   values_.empty() ? nullptr : &values_.back()));
  }
}

bool HypothesisTester::fits(const Explanation& explanation) const {
  // Narrower storage has no room for a NaN's payload, or for the smallest values.
  const bool narrows = std::ranges::any_of(explanation, [](const FaultHypothesis* hypothesis) {
    return hypothesis->stored_as.has_value();
  });
  for (size_t call = 0; call < values_.size(); ++call) {
    const Bounds bounds = bounds_under(explanation, call);
    if (bounds.empty() || !admits(bounds, trial_.execution.outputs[call])) return false;
    for (const Deviation& deviation : trial_.deviations) {
      if (!narrows && deviation.call == call && !bounds[deviation.output].exact() &&
          needs_exact_bits(trial_, deviation))
        return false;
    }
  }
  return true;
}

std::optional<Explanation> HypothesisTester::account(const Explanation& known) const {
  std::optional<Explanation> fitting = first_fit({}, background(known));
  // first_fit takes all widening hypotheses at once, so drop those that are not needed.
  for (size_t i = fitting ? fitting->size() : 0; fitting && i-- > 0;) {
    if (!(*fitting)[i]->widens() || fitting->size() == 1) continue;
    Explanation fewer = *fitting;
    fewer.erase(fewer.begin() + static_cast<int64_t>(i));
    if (fits(fewer)) fitting = fewer;
  }
  return fitting;
}

bool HypothesisTester::fits_beside(const FaultHypothesis& suspect, const Explanation& known) const {
  if (!applies(suspect)) return false;
  if (suspect.stored_as &&
      !std::ranges::all_of(trial_.execution.outputs, [&](const Tensors& outputs) {
        return holds_only(outputs, *suspect.stored_as);
      })) {
    return false;
  }
  return fits({&suspect}) || first_fit({&suspect}, background(known));
}

bool HypothesisTester::contradicts(const FaultHypothesis& suspect, const Explanation& known) const {
  return applies(suspect) && !bounds_under({&suspect}, values_.size() - 1).empty() &&
         !fits_beside(suspect, known);
}

bool HypothesisTester::invalidates(const FaultHypothesis& hypothesis) const {
  for (size_t call = 0; applies(hypothesis) && call < values_.size(); ++call) {
    if (bounds_under({&hypothesis}, call).empty()) return true;
  }
  return false;
}

bool HypothesisTester::rules_out_reference(const FaultHypothesis& hypothesis,
                                           const Explanation& known) const {
  // It may show only once a known fault has changed the case.
  if (!fits({&hypothesis}) && !background(known).changing.empty()) return true;
  for (size_t call = 0; call < values_.size(); ++call) {
    if (!admits(bounds_under({&hypothesis}, call), trial_.built.expected[call])) return true;
    // The RMS test narrows the bounds only for the outputs that it is given.
    if (policy_.tests_rms_error && !admits(bounds_under({&hypothesis}, call, trial_.built.expected),
                                           trial_.built.expected[call]))
      return true;
  }
  return false;
}

bool HypothesisTester::is_conclusive_under(const FaultHypothesis& hypothesis) const {
  // The RMS test tells rounded inputs from right ones in a layer of any width.
  if (policy_.tests_rms_error && hypothesis.outcome == Outcome::kImprecise && !hypothesis.widens())
    return true;
  return is_conclusive({bounds_under({&hypothesis}, values_.size() - 1)},
                       {hypothesis.precision.value_or(policy_.precision)});
}

Explanation HypothesisTester::suspects(Outcome outcome, const Explanation& known) const {
  Explanation alone;
  Explanation helped;
  const Background others = background(known);
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if (hypothesis.outcome != outcome || !applies(hypothesis)) continue;
    if (hypothesis.stored_as && !fits_beside(hypothesis, known)) continue;
    if (fits({&hypothesis})) {
      alone.push_back(&hypothesis);
    } else if (alone.empty() && first_fit({&hypothesis}, others)) {
      helped.push_back(&hypothesis);
    }
  }
  return alone.empty() ? helped : alone;
}

bool HypothesisTester::apply(const FaultHypothesis& hypothesis, Graph& graph, size_t call,
                             const Readings& readings) const {
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (!hypothesis.op_types.empty() && !contains(hypothesis.op_types, node.op_type)) continue;
    changed |=
        hypothesis.edit({graph, node, values_[call], std::span(values_).first(call), readings});
  }
  return changed;
}

bool HypothesisTester::applies(const FaultHypothesis& hypothesis) const {
  if (hypothesis.is_about_profile() && (!trial_.profile || hypothesis.profile == trial_.profile))
    return false;
  const auto concerned = [&](const Node& node) {
    return contains(hypothesis.op_types, node.op_type);
  };
  if (!hypothesis.op_types.empty() && std::ranges::none_of(trial_.graph().nodes, concerned))
    return false;
  try {
    for (size_t call = values_.size(); call-- > 0;) {
      Graph graph = trial_.graph();
      if (apply(hypothesis, graph, call)) return true;
    }
    return false;
  } catch (const Error&) {
    return false;
  }
}

Bounds HypothesisTester::bounds_under(const Explanation& explanation, size_t call) const {
  return bounds_under(
      explanation, call,
      trial_.execution.failure ? std::span<const Tensors>() : trial_.execution.outputs);
}

Bounds HypothesisTester::bounds_under(const Explanation& explanation, size_t call,
                                      std::span<const Tensors> observed) const {
  AccuracyPolicy policy = policy_;
  Readings readings;
  for (const FaultHypothesis* hypothesis : explanation) {
    readings = readings.with(hypothesis->readings);
    if (hypothesis->precision)
      policy = {coarsest_of(policy.precision, *hypothesis->precision), {}, policy.tests_rms_error};
    if (hypothesis->is_about_profile()) policy.precision.profile = hypothesis->profile;
  }
  CallBounds allowed(policy, readings);
  try {
    // A call depends on the earlier ones only if the model has variables.
    for (size_t at = trial_.graph().variables.empty() ? call : 0;; ++at) {
      Graph graph = trial_.graph();
      for (const FaultHypothesis* hypothesis : explanation)
        std::ignore = apply(*hypothesis, graph, at, readings);
      const bool is_seen = !observed.empty() && observed[at].size() == graph.outputs.size();
      Bounds bounds =
          allowed.next(graph, trial_.built.test.calls[at], is_seen ? observed[at] : Tensors{});
      if (at == call) return bounds;
    }
  } catch (const Error&) {
    return {};
  }
}

bool HypothesisTester::changes_result(const FaultHypothesis& hypothesis,
                                      const Explanation& others) const {
  Explanation all = others;
  all.push_back(&hypothesis);
  for (size_t call = 0; call < values_.size(); ++call) {
    if (!std::ranges::equal(bounds_under(all, call),
                            others.empty() ? trial_.bounds[call] : bounds_under(others, call),
                            same_bounds))
      return true;
  }
  return false;
}

HypothesisTester::Background HypothesisTester::background(const Explanation& known) const {
  Background result;
  Explanation dormant;
  for (const FaultHypothesis& hypothesis : all_hypotheses()) {
    if ((hypothesis.outcome != Outcome::kDisputed && !contains(known, &hypothesis)) ||
        !applies(hypothesis))
      continue;
    (hypothesis.widens()          ? result.widening
     : changes_result(hypothesis) ? result.changing
                                  : dormant)
        .push_back(&hypothesis);
  }
  // Where a known fault and a disputed reading both fit, the known fault is preferred.
  std::ranges::stable_sort(result.changing, {}, &FaultHypothesis::outcome);
  // One that changes nothing alone may show once a known fault has changed the case.
  Explanation faults = result.changing;
  std::erase_if(faults, [](const FaultHypothesis* hypothesis) {
    return hypothesis->outcome == Outcome::kDisputed;
  });
  for (const FaultHypothesis* hypothesis : dormant) {
    const Explanation& others = faults.empty() ? result.changing : faults;
    if (!others.empty() && (!faults.empty() || hypothesis->outcome != Outcome::kDisputed) &&
        changes_result(*hypothesis, others))
      result.changing.push_back(hypothesis);
  }
  result.changing.resize(std::min(result.changing.size(), kMostCombined));
  return result;
}

std::optional<Explanation> HypothesisTester::first_fit(const Explanation& always,
                                                       const Background& background) const {
  const size_t count = background.changing.size();
  for (size_t size = background.widening.empty() ? 1 : 0; size <= count; ++size) {
    for (unsigned subset = 0; subset < 1U << count; ++subset) {
      if (std::popcount(subset) != static_cast<int>(size)) continue;
      Explanation explanation;
      for (size_t i = 0; i < count; ++i) {
        if ((subset >> i & 1) != 0) explanation.push_back(background.changing[i]);
      }
      append(explanation, background.widening);
      append(explanation, always);
      if (fits(explanation)) return explanation;
    }
  }
  return std::nullopt;
}

}  // namespace opdiff
