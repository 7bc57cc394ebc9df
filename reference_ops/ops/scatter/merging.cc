#include "reference_ops/ops/scatter/merging.h"

#include <cstring>
#include <numeric>

#include "reference_ops/numerics/certainty.h"
#include "reference_ops/numerics/real.h"

namespace opdiff {
namespace {

using UpdateGroup = std::span<const int64_t>;

// Calls `visit(position, its updates in order)` for each element of the data that has any.
template <class Visit>
void for_each_target(const Ints& targets, int64_t size, Visit visit) {
  Ints starts(size + 1);
  for (const int64_t target : targets) {
    if (target >= 0) ++starts[target];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Ints order(starts.back());
  for (int64_t k = std::ssize(targets); k-- > 0;) {
    if (targets[k] >= 0) order[--starts[targets[k]]] = k;
  }
  for (int64_t i = 0; i < size; ++i) {
    if (starts[i + 1] > starts[i])
      visit(i, UpdateGroup(order).subspan(starts[i], starts[i + 1] - starts[i]));
  }
}

// The sum of bools is their maximum, and the product their minimum.
MergeRule rule_on(const Tensor& data, MergeRule rule) {
  if (data.type() != ElementType::kBool) return rule;
  return rule == MergeRule::kAdd        ? MergeRule::kMax
         : rule == MergeRule::kMultiply ? MergeRule::kMin
                                        : rule;
}

bool is_arithmetic(MergeRule rule) {
  return rule == MergeRule::kAdd || rule == MergeRule::kMultiply;
}

// A sum or a product in double, which knows whether it has been rounded.
struct RunningResult {
  double value;
  bool is_exact = true;

  void merge(MergeRule rule, double term) {
    const double before = value;
    if (rule == MergeRule::kAdd) {
      value += term;
      is_exact = is_exact && value - before == term && value - term == before;
    } else {
      value *= term;
      // Near underflow, the remainder of a product may itself be lost.
      is_exact = is_exact && std::abs(value) > 0x1p-900 && std::fma(before, term, -value) == 0;
    }
  }
};

RunningResult merged_in_double(MergeRule rule, double first, const Tensor& updates,
                               UpdateGroup group) {
  RunningResult result{first};
  for (const int64_t k : group) result.merge(rule, updates.real_at(k));
  return result;
}

double merged_exactly(MergeRule rule, double first, const Tensor& updates, UpdateGroup group) {
  return correctly_rounded(updates.type_info().format, [&](int bits) {
    Real result(first, bits);
    for (const int64_t k : group)
      result = rule == MergeRule::kAdd ? result + updates.real_at(k) : updates.real_at(k) * result;
    return result;
  });
}

bool element_exceeds(const Tensor& a, int64_t i, const Tensor& b, int64_t j) {
  if (a.type_info().is_float()) return a.real_at(i) > b.real_at(j);
  return a.type_info().kind == TypeKind::kSigned ? a.int_at(i) > b.int_at(j)
                                                 : a.bits_at(i) > b.bits_at(j);
}

// Takes in one update after another, which suits all but arithmetic on floats.
Tensor merged_in_turn(MergeRule rule, Tensor result, const Tensor& updates, const Ints& targets) {
  const int64_t width = result.type_info().bytes();
  char* const to = result.writable_bytes();
  const char* const from = updates.bytes().data();
  for (int64_t k = 0; k < std::ssize(targets); ++k) {
    const int64_t i = targets[k];
    if (i < 0) continue;
    if (is_arithmetic(rule)) {
      const uint64_t a = result.bits_at(i);
      const uint64_t b = updates.bits_at(k);
      result.set_bits(i, rule == MergeRule::kAdd ? a + b : a * b);
    } else if (rule == MergeRule::kReplace || std::isnan(updates.real_at(k)) ||
               (rule == MergeRule::kMax ? element_exceeds(updates, k, result, i)
                                        : element_exceeds(result, i, updates, k))) {
      std::memcpy(to + i * width, from + k * width, width);
    }
  }
  return result;
}

// `round(rule, first, updates, group)` gives one sum or product of floats.
template <class Round>
Tensor merged_with(const Merge& merge, const Tensor& data, const Tensor& updates, Round round) {
  const MergeRule rule = rule_on(data, merge.rule);
  if (!is_arithmetic(rule) || !data.type_info().is_float())
    return merged_in_turn(rule, data, updates, merge.targets);
  Tensor result = data;
  for_each_target(merge.targets, data.size(), [&](int64_t i, UpdateGroup group) {
    result.set_real(i, round(rule, data.real_at(i), updates, group));
  });
  return result;
}

// A backend may take the updates in any order, and store the element after each.
Interval merged_range(MergeRule rule, Interval result, const Intervals& updates, UpdateGroup group,
                      const ErrorModel& model) {
  const bool adds = rule == MergeRule::kAdd;
  // No partial result is larger than this.
  double reach = adds ? result.magnitude() : std::max(result.magnitude(), 1.0);
  for (const int64_t k : group) {
    const Interval term = updates[k];
    if (!result.bounded() || !term.bounded()) return Interval::unbounded();
    if (rule == MergeRule::kMax)
      result = {std::max(result.low, term.low), std::max(result.high, term.high)};
    if (rule == MergeRule::kMin)
      result = {std::min(result.low, term.low), std::min(result.high, term.high)};
    if (!is_arithmetic(rule)) continue;
    result = adds ? result + term : result * term;
    reach = adds ? reach + term.magnitude() : reach * std::max(term.magnitude(), 1.0);
  }
  if (!is_arithmetic(rule) || reach == 0) return result;
  const auto roundings = static_cast<double>(group.size());
  const double relative = std::expm1(roundings * std::max(model.storage, model.accumulator));
  if (reach * (1 + relative) > model.largest) return Interval::unbounded();
  return widen(result, adds ? relative * reach + roundings * model.flushed
                            : relative * result.magnitude() + roundings * model.flushed * reach);
}

// The elements that updates of different values may replace.
Ints contested_targets(const Ints& targets, int64_t size, const Bound& updates) {
  std::vector<bool> is_written(size);
  const bool repeats = std::ranges::any_of(targets, [&](int64_t i) {
    if (i < 0) return false;
    const bool was_written = is_written[i];
    is_written[i] = true;
    return was_written;
  });
  Ints contested;
  if (!repeats) return contested;
  const Tensor& values = updates.nominal();
  for_each_target(targets, size, [&](int64_t i, UpdateGroup group) {
    const auto differs = [&](int64_t k) {
      return !updates.exact() || values.element_bytes(k) != values.element_bytes(group[0]);
    };
    if (std::ranges::any_of(group.subspan(1), differs)) contested.push_back(i);
  });
  return contested;
}

}  // namespace

Tensor Merge::evaluate(const Tensor& data, const Tensor& updates,
                       const EvaluationOptions& options) const {
  return merged_with(*this, data, updates,
                     [&](MergeRule how, double first, const Tensor& terms, UpdateGroup group) {
                       const RunningResult quick = merged_in_double(how, first, terms, group);
                       // Adding zero turns an exact -0 into +0, as MPFR's path does.
                       return quick.is_exact && !options.definition_only
                                  ? quick.value + 0.0
                                  : merged_exactly(how, first, terms, group);
                     });
}

Bound Merge::bound(const Bound& data, const Bound& updates, const Precision& precision) const {
  const Tensor nominal =
      merged_with(*this, data.nominal(), updates.nominal(),
                  [](const auto&... arguments) { return merged_in_double(arguments...).value; });
  const TypeInfo& type = nominal.type_info();
  const MergeRule how = rule_on(nominal, rule);
  const bool is_exact = copies_exactly(data, precision) && copies_exactly(updates, precision);
  if (how == MergeRule::kReplace) {
    const Ints contested = contested_targets(targets, nominal.size(), updates);
    if (is_exact && contested.empty()) return Bound(nominal);
    Intervals ranges = held_ranges(data, precision);
    const Intervals written = held_ranges(updates, precision);
    for (size_t k = 0; k < targets.size(); ++k) {
      if (targets[k] >= 0) ranges[targets[k]] = written[k];
    }
    for (const int64_t i : contested) ranges[i] = Interval::unbounded();
    return {nominal, std::move(ranges)};
  }
  if (is_exact && !type.is_float()) {
    if (!is_arithmetic(how)) return Bound(nominal);
    std::vector<double> reals = data.nominal().reals();
    for_each_target(targets, nominal.size(), [&](int64_t i, UpdateGroup group) {
      reals[i] = merged_in_double(how, reals[i], updates.nominal(), group).value;
    });
    return Bound::unless_overflowed(nominal, reals);
  }
  // Integers are not rounded, but may overflow.
  ErrorModel model;
  if (type.is_float()) {
    model = ErrorModel::of(type.type, precision);
  } else {
    model.largest = static_cast<double>(type.highest());
  }
  Intervals ranges = held_ranges(data, precision);
  const Intervals terms = held_ranges(updates, precision);
  for_each_target(targets, nominal.size(), [&](int64_t i, UpdateGroup group) {
    ranges[i] = merged_range(how, ranges[i], terms, group, model);
  });
  return {nominal, std::move(ranges)};
}

}  // namespace opdiff
