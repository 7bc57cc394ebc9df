#include "harness/judge/explainer.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "reference_ops/core/collections.h"
#include "reference_ops/evaluator.h"

namespace opdiff {
namespace {

// Beyond this many, a case is shrunk before it is explained.
constexpr size_t kMostCombined = 6;

bool same_bounds(const Bound& a, const Bound& b) {
  if (a.exact() != b.exact() || a.typical() != b.typical()) return false;
  return a.exact() || std::ranges::equal(a.ranges(), b.ranges(), [](Interval x, Interval y) {
           return x.low == y.low && x.high == y.high;
         });
}

// A range cannot speak for a lost sign of zero, a NaN or an infinity: it admits any of them.
bool needs_exact_bits(const Trial& trial, const Deviation& deviation) {
  if (deviation.kind != Deviation::Kind::kValues) return false;
  const Bound& bound = trial.bounds[deviation.call][deviation.output];
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  if (!bound.exact() || !actual.type_info().is_float()) return false;
  return std::ranges::all_of(deviation.positions, [&](int64_t i) {
    const double expected = bound.typical().real_at(i);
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
          a.quantised};
}

// One output is enough: a kernel may round Y, and keep its states wide.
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

Explainer::Explainer(const Trial& trial, const Standard& standard)
    : trial_(trial), standard_(trial.held_to(standard)) {
  for (const NamedTensors& inputs : trial.built.test.calls) {
    values_.push_back(evaluate_all(trial.graph(), inputs, {{}, false, trial.profile},
                                   values_.empty() ? nullptr : &values_.back()));
  }
}

bool Explainer::fits(const Explanation& explanation) const {
  // Narrower storage has no room for a NaN's payload, or for the smallest values.
  const bool narrows = std::ranges::any_of(
      explanation, [](const Variant* variant) { return variant->stored_as.has_value(); });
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

std::optional<Explanation> Explainer::account(const Explanation& known) const {
  std::optional<Explanation> fitting = first_fit({}, background(known));
  // The widening variants were all taken at once.
  for (size_t i = fitting ? fitting->size() : 0; fitting && i-- > 0;) {
    if (!(*fitting)[i]->widens() || fitting->size() == 1) continue;
    Explanation fewer = *fitting;
    fewer.erase(fewer.begin() + static_cast<int64_t>(i));
    if (fits(fewer)) fitting = fewer;
  }
  return fitting;
}

bool Explainer::fits_beside(const Variant& suspect, const Explanation& known) const {
  if (!applies(suspect)) return false;
  if (suspect.stored_as &&
      !std::ranges::all_of(trial_.execution.outputs, [&](const Tensors& outputs) {
        return holds_only(outputs, *suspect.stored_as);
      })) {
    return false;
  }
  return fits({&suspect}) || first_fit({&suspect}, background(known));
}

bool Explainer::contradicts(const Variant& suspect, const Explanation& known) const {
  return applies(suspect) && !bounds_under({&suspect}, values_.size() - 1).empty() &&
         !fits_beside(suspect, known);
}

bool Explainer::invalidates(const Variant& variant) const {
  for (size_t call = 0; applies(variant) && call < values_.size(); ++call) {
    if (bounds_under({&variant}, call).empty()) return true;
  }
  return false;
}

bool Explainer::rules_out_reference(const Variant& variant, const Explanation& known) const {
  // It may show only once a known fault has changed the case.
  if (!fits({&variant}) && !background(known).changing.empty()) return true;
  for (size_t call = 0; call < values_.size(); ++call) {
    if (!admits(bounds_under({&variant}, call), trial_.built.expected[call])) return true;
  }
  return false;
}

bool Explainer::is_conclusive_under(const Variant& variant) const {
  return is_conclusive({bounds_under({&variant}, values_.size() - 1)},
                       {variant.precision.value_or(standard_.precision)});
}

Explanation Explainer::suspects(Outcome outcome, const Explanation& known) const {
  Explanation alone;
  Explanation helped;
  const Background others = background(known);
  for (const Variant& variant : all_variants()) {
    if (variant.outcome != outcome || !applies(variant)) continue;
    if (variant.stored_as && !fits_beside(variant, known)) continue;
    if (fits({&variant})) {
      alone.push_back(&variant);
    } else if (alone.empty() && first_fit({&variant}, others)) {
      helped.push_back(&variant);
    }
  }
  return alone.empty() ? helped : alone;
}

bool Explainer::apply(const Variant& variant, Graph& graph, size_t call, Readings readings) const {
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (!variant.op_types.empty() && !contains(variant.op_types, node.op_type)) continue;
    changed |= variant.edit({graph, node, values_[call], std::span(values_).first(call), readings});
  }
  return changed;
}

bool Explainer::applies(const Variant& variant) const {
  if ((variant.profile || variant.any_rounding) &&
      (!trial_.profile || variant.profile == trial_.profile))
    return false;
  const auto concerned = [&](const Node& node) { return contains(variant.op_types, node.op_type); };
  if (!variant.op_types.empty() && std::ranges::none_of(trial_.graph().nodes, concerned))
    return false;
  try {
    for (size_t call = values_.size(); call-- > 0;) {
      Graph graph = trial_.graph();
      if (apply(variant, graph, call)) return true;
    }
    return false;
  } catch (const Error&) {
    return false;
  }
}

Bounds Explainer::bounds_under(const Explanation& explanation, size_t call) const {
  Standard standard = standard_;
  Readings readings;
  for (const Variant* variant : explanation) {
    readings = readings.with(variant->readings);
    if (variant->precision) standard = {coarsest_of(standard.precision, *variant->precision)};
    if (variant->profile || variant->any_rounding) standard.precision.profile = variant->profile;
  }
  CallBounds allowed(standard, readings);
  try {
    // Only variables tie a call to those before it.
    for (size_t at = trial_.graph().variables.empty() ? call : 0;; ++at) {
      Graph graph = trial_.graph();
      for (const Variant* variant : explanation) std::ignore = apply(*variant, graph, at, readings);
      const bool is_seen =
          !trial_.execution.failure && trial_.execution.outputs[at].size() == graph.outputs.size();
      Bounds bounds = allowed.next(graph, trial_.built.test.calls[at],
                                   is_seen ? trial_.execution.outputs[at] : Tensors{});
      if (at == call) return bounds;
    }
  } catch (const Error&) {
    return {};
  }
}

bool Explainer::changes_result(const Variant& variant, const Explanation& others) const {
  Explanation all = others;
  all.push_back(&variant);
  for (size_t call = 0; call < values_.size(); ++call) {
    if (!std::ranges::equal(bounds_under(all, call),
                            others.empty() ? trial_.bounds[call] : bounds_under(others, call),
                            same_bounds))
      return true;
  }
  return false;
}

Explainer::Background Explainer::background(const Explanation& known) const {
  Background result;
  Explanation dormant;
  for (const Variant& variant : all_variants()) {
    if ((variant.outcome != Outcome::kDisputed && !contains(known, &variant)) || !applies(variant))
      continue;
    (variant.widens()          ? result.widening
     : changes_result(variant) ? result.changing
                               : dormant)
        .push_back(&variant);
  }
  // Where a known fault and a disputed reading both fit, it is the fault.
  std::ranges::stable_sort(result.changing, {}, &Variant::outcome);
  // One that changes nothing alone may show once a known fault has changed the case.
  Explanation faults = result.changing;
  std::erase_if(faults,
                [](const Variant* variant) { return variant->outcome == Outcome::kDisputed; });
  for (const Variant* variant : dormant) {
    const Explanation& others = faults.empty() ? result.changing : faults;
    if (!others.empty() && (!faults.empty() || variant->outcome != Outcome::kDisputed) &&
        changes_result(*variant, others))
      result.changing.push_back(variant);
  }
  result.changing.resize(std::min(result.changing.size(), kMostCombined));
  return result;
}

std::optional<Explanation> Explainer::first_fit(const Explanation& always,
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
