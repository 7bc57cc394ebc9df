#include "harness/diagnose/symptom.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

struct WrongValue {
  double expected;
  Interval allowed;
  double actual;
  const TypeInfo* type;
  uint64_t expected_bits;
  uint64_t actual_bits;
};
using WrongValues = std::vector<WrongValue>;

// Fewer values than this fit a factor, an offset or a sign by chance.
constexpr size_t kEnoughValues = 4;

WrongValues wrong_values(const Trials& trials) {
  WrongValues values;
  for (const Trial* trial : trials) {
    for (const Deviation& deviation : trial->deviations) {
      for (const int64_t i : deviation.positions) {
        const Bound& bound = trial->bounds[deviation.call][deviation.output];
        const Tensor& actual = trial->execution.outputs[deviation.call][deviation.output];
        if (actual.type_info().kind == TypeKind::kComplex) break;
        values.push_back({bound.nominal().real_at(i), bound.range(i), actual.real_at(i),
                          &actual.type_info(), bound.nominal().bits_at(i), actual.bits_at(i)});
      }
    }
  }
  return values;
}

// Those of the first trial. If all outputs of several are wrong, the first stands for them.
std::string wrong_outputs(const Trials& trials) {
  const Trial& trial = *trials.front();
  const std::string name = trial.graph().outputs.at(trial.deviations.front().output).name;
  // Builders number the names that they reuse.
  return trial.spec ? name.substr(0, name.find_first_of("0123456789")) : name;
}

std::optional<std::string> wrong_form(const Trial& trial) {
  const Deviation& deviation = trial.deviations.front();
  if (deviation.kind == Deviation::Kind::kCount) return "the number of outputs is wrong";
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  const Tensor& expected = trial.bounds[deviation.call][deviation.output].nominal();
  const std::string name = wrong_outputs({&trial});
  if (deviation.kind == Deviation::Kind::kType)
    return fmt::format("{} comes back as {}", name, name_of(actual.type()));
  if (deviation.kind != Deviation::Kind::kShape) return std::nullopt;
  const std::string_view how = actual.rank() != expected.rank()  ? "its rank differs"
                               : actual.size() < expected.size() ? "elements are missing"
                               : actual.size() > expected.size() ? "it has too many elements"
                                                                 : "its lengths differ";
  return fmt::format("{} has the wrong shape ({})", name, how);
}

// The one number that, for every value, lies in the range that `needed` gives.
std::optional<double> common_number(const WrongValues& values,
                                    Interval (*needed)(const WrongValue&)) {
  Interval common = Interval::unbounded();
  for (const WrongValue& value : values) {
    const Interval range = needed(value);
    if (!range.bounded()) return std::nullopt;
    common = {std::max(common.low, range.low), std::min(common.high, range.high)};
  }
  if (values.size() < kEnoughValues || !common.bounded() || common.low > common.high)
    return std::nullopt;
  return common.middle();
}

// Copied values have no slack of their own, but a scaled or shifted one is rounded.
Interval before_rounding(const WrongValue& value) {
  const double slack =
      value.type->is_float() ? 2 * value.type->format.unit_roundoff() * std::abs(value.actual) : 0;
  return widen(Interval::point(value.actual), slack);
}

bool is_off_by_one(const WrongValue& v) {
  return v.type->is_integer() && widen(v.allowed, 1).contains(v.actual);
}

std::optional<std::string> linear_pattern(const WrongValues& values, const std::string& name) {
  // Values that are only just outside their bounds fit a factor or an offset, whatever the reason.
  const auto is_near = [](const WrongValue& v) {
    return is_off_by_one(v) || widen(v.allowed, 4 * v.allowed.radius()).contains(v.actual);
  };
  if (std::ranges::all_of(values, is_near)) return std::nullopt;
  const auto factor =
      common_number(values, [](const WrongValue& v) { return before_rounding(v) / v.allowed; });
  if (factor && std::abs(*factor - 1) < 0.01) {
    return fmt::format("{} is scaled by a factor of {:.6g}, a relative error of {:.0e}", name,
                       *factor, std::abs(*factor - 1));
  }
  if (factor) return fmt::format("{} is scaled by a factor of {:.4g}", name, *factor);
  const auto offset =
      common_number(values, [](const WrongValue& v) { return before_rounding(v) - v.allowed; });
  if (offset)
    return fmt::format("{} has a constant offset of {:.2g}", name,
                       values[0].type->is_float() ? *offset : std::trunc(*offset));
  return std::nullopt;
}

std::optional<double> saturation_limit(const WrongValues& values) {
  if (values.empty()) return std::nullopt;
  const double limit = std::abs(values.front().actual);
  const bool all_at_limit = std::ranges::all_of(values, [&](const WrongValue& v) {
    return v.type->bits >= 32 && v.type->is_float() && std::abs(v.actual) == limit &&
           std::abs(v.expected) > limit;
  });
  // One value is enough, if no arithmetic would give so round a one.
  const bool is_round = info(ElementType::kBfloat16).round(limit) == limit && limit >= 1;
  return all_at_limit && limit > 0.01 && (is_round || values.size() >= kEnoughValues)
             ? std::optional(limit)
             : std::nullopt;
}

std::string saturation_text(const std::string& name, double limit) {
  return fmt::format("{} saturates at a magnitude of {:.6g}", name, limit);
}

struct Pattern {
  std::string_view text;  // {} is the output
  bool (*holds)(const WrongValue&);
  size_t least_values = 1;
};

bool is_subnormal(const WrongValue& v) {
  return v.type->is_float() && v.expected != 0 &&
         std::abs(v.expected) < v.type->format.smallest_normal();
}
bool loses_payload(const WrongValue& v) { return std::isnan(v.expected) && std::isnan(v.actual); }
bool loses_zero_sign(const WrongValue& v) { return v.expected == 0 && v.actual == 0; }
bool is_wide_integer(const WrongValue& v) { return v.type->is_integer() && v.type->bits >= 32; }
bool at_range_end(const WrongValue& v) {
  return v.type->is_integer() && (v.allowed.contains(static_cast<double>(v.type->lowest())) ||
                                  v.allowed.contains(static_cast<double>(v.type->highest())));
}

constexpr std::array<Pattern, 13> kPatterns{{
    {"a NaN's payload or sign changes in {}", loses_payload},
    {"negative zero loses its sign in {}", loses_zero_sign},
    {"subnormal values are flushed to zero in {}",
     [](const WrongValue& v) { return is_subnormal(v) && v.actual == 0; }},
    {"NaN payloads, negative zero or subnormal values change in {}",
     [](const WrongValue& v) { return loses_payload(v) || loses_zero_sign(v) || is_subnormal(v); }},
    {"an infinity or NaN becomes finite in {}",
     [](const WrongValue& v) { return !std::isfinite(v.expected) && std::isfinite(v.actual); }},
    {"{} holds NaN", [](const WrongValue& v) { return std::isnan(v.actual); }},
    {"{} overflows to infinity or NaN",
     [](const WrongValue& v) { return !std::isfinite(v.actual); }},
    {"negative results become 0 in {}",
     [](const WrongValue& v) { return v.expected < 0 && v.actual == 0; }, 2 * kEnoughValues},
    {"{} holds zeros in place of results", [](const WrongValue& v) { return v.actual == 0; }},
    {"{} holds values where it should be zero",
     [](const WrongValue& v) { return v.allowed.is_zero(); }},
    {"64-bit integers are truncated to 32 bits in {}",
     [](const WrongValue& v) {
       return is_wide_integer(v) &&
              static_cast<uint32_t>(v.expected_bits) == static_cast<uint32_t>(v.actual_bits);
     }},
    {"integers are rounded through float32 in {}",
     [](const WrongValue& v) {
       return is_wide_integer(v) && v.actual == static_cast<float>(v.expected);
     }},
    {"integer results wrap round in {}, instead of saturating", at_range_end},
}};

bool is_misplaced(const Trial& trial) {
  const Deviation& deviation = trial.deviations.front();
  if (deviation.kind != Deviation::Kind::kValues) return false;
  std::set<std::string_view> given;
  for (const auto& input : trial.built.test.calls[deviation.call]) {
    for (int64_t i = 0; i < input.second.size(); ++i) given.insert(input.second.element_bytes(i));
  }
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  return std::ranges::all_of(deviation.positions,
                             [&](int64_t i) { return given.contains(actual.element_bytes(i)); });
}

}  // namespace

std::optional<std::string> specific_symptom(const Trials& trials) {
  if (std::optional<std::string> form = wrong_form(*trials.front())) return form;
  const WrongValues values = wrong_values(trials);
  const std::string name = wrong_outputs(trials);
  for (const Pattern& pattern : kPatterns) {
    if (values.size() >= pattern.least_values && std::ranges::all_of(values, pattern.holds)) {
      return fmt::format(fmt::runtime(pattern.text), name);
    }
  }
  if (const std::optional<double> limit = saturation_limit(values))
    return saturation_text(name, *limit);
  return linear_pattern(values, name);
}

std::string plain_symptom(const Trials& trials) {
  const std::string name = wrong_outputs(trials);
  if (std::ranges::all_of(trials, [](const Trial* trial) { return is_misplaced(*trial); })) {
    return fmt::format("{} holds input elements from the wrong places", name);
  }
  // Later steps turn an overflow or a saturation into all sorts of values.
  if (const std::optional<double> limit = saturation_limit(wrong_values({trials.front()})))
    return saturation_text(name, *limit);
  if (std::ranges::any_of(wrong_values({trials.front()}), [](const WrongValue& v) {
        return std::isfinite(v.expected) && !std::isfinite(v.actual);
      })) {
    return name + " overflows to infinity or NaN";
  }

  const WrongValues values = wrong_values(trials);
  if (!values.empty() && std::ranges::all_of(values, is_off_by_one))
    return "integer results are off by one in " + name;
  const double error = largest_error(trials);
  constexpr double kSmallError = 0.005;
  return error > 0 && error < kSmallError ? fmt::format("{} is off by up to {:.0e}", name, error)
                                          : name + " has wrong values";
}

bool makes_nan(const Trial& trial) {
  return std::ranges::any_of(wrong_values({&trial}), [](const WrongValue& v) {
    return std::isnan(v.actual) && !std::isnan(v.expected);
  });
}

std::string with_largest_error(const std::string& cause, const Trials& trials) {
  return fmt::format("{} (errors of up to {:.1g})", cause, largest_error(trials));
}

double largest_error(const Trials& trials) {
  double largest = 0;
  for (const WrongValue& value : wrong_values(trials))
    largest = std::max(largest, std::abs(value.actual - value.expected));
  return largest;
}

}  // namespace opdiff
