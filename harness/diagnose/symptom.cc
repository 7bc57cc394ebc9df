#include "harness/diagnose/symptom.h"

#include <algorithm>
#include <cmath>

#include "harness/diagnose/wrong_places.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using SymptomKind = Symptom::Kind;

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

std::string first_wrong_output(const Trial& trial) {
  std::string name = trial.graph().outputs.at(trial.deviations.front().output).name;
  // The builder of a case line appends a number to a name that it uses twice, which is dropped.
  const size_t digit = name.find_first_of("0123456789");
  if (!trial.spec || digit == std::string::npos || digit == 0) return name;
  // In Y_1, the digit is the output's place, and not the number of its stage.
  return name.substr(0, name[digit - 1] == '_' ? digit + 1 : digit);
}

std::optional<Symptom> wrong_form(const Trial& trial) {
  const Deviation& deviation = trial.deviations.front();
  if (deviation.kind == Deviation::Kind::kCount) return Symptom{SymptomKind::kOutputCount};
  if (deviation.kind == Deviation::Kind::kValues) return std::nullopt;
  const Tensor& actual = trial.execution.outputs[deviation.call][deviation.output];
  const Tensor& expected = trial.bounds[deviation.call][deviation.output].nominal();
  const SymptomKind kind = deviation.kind == Deviation::Kind::kType ? SymptomKind::kType
                           : actual.rank() != expected.rank()       ? SymptomKind::kRank
                           : actual.size() < expected.size()        ? SymptomKind::kMissingElements
                           : actual.size() > expected.size()        ? SymptomKind::kExtraElements
                                                                    : SymptomKind::kLengths;
  return Symptom{kind, first_wrong_output(trial), 0, actual.type()};
}

// A number that lies in the range that `needed` gives for every one of the values, if there is one.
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

// What the value may have been before it was rounded. The bound of a copied value has no width, but
// a faulty backend rounds after it scales or shifts one.
Interval before_rounding(const WrongValue& value) {
  const double slack =
      value.type->is_float() ? 2 * value.type->format.unit_roundoff() * std::abs(value.actual) : 0;
  return widen(Interval::point(value.actual), slack);
}

bool is_off_by_one(const WrongValue& v) {
  return v.type->is_integer() && widen(v.allowed, 1).contains(v.actual);
}

std::optional<Symptom> linear_pattern(const WrongValues& values, const std::string& name) {
  // Values that are only just outside their bounds fit a factor or an offset, whatever the reason.
  const auto is_near = [](const WrongValue& v) {
    return is_off_by_one(v) || widen(v.allowed, 4 * v.allowed.radius()).contains(v.actual);
  };
  if (std::ranges::all_of(values, is_near)) return std::nullopt;
  const auto factor =
      common_number(values, [](const WrongValue& v) { return before_rounding(v) / v.allowed; });
  if (factor) return Symptom{SymptomKind::kScaled, name, *factor};
  const auto offset =
      common_number(values, [](const WrongValue& v) { return before_rounding(v) - v.allowed; });
  if (!offset) return std::nullopt;
  return Symptom{SymptomKind::kOffset, name,
                 values[0].type->is_float() ? *offset : std::trunc(*offset)};
}

std::optional<double> saturation_limit(const WrongValues& values) {
  if (values.empty()) return std::nullopt;
  const double limit = std::abs(values.front().actual);
  const bool all_at_limit = std::ranges::all_of(values, [&](const WrongValue& v) {
    return v.type->bits >= 32 && v.type->is_float() && std::abs(v.actual) == limit &&
           std::abs(v.expected) > limit;
  });
  // A single value is enough if the limit is so round a number that it cannot be chance.
  const bool is_round = info(ElementType::kBfloat16).round(limit) == limit && limit >= 1;
  return all_at_limit && limit > 0.01 && (is_round || values.size() >= kEnoughValues)
             ? std::optional(limit)
             : std::nullopt;
}

struct Pattern {
  SymptomKind kind;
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

// The first that all wrong values follow is the symptom.
constexpr std::array<Pattern, 13> kPatterns{{
    {SymptomKind::kNanPayload, loses_payload},
    {SymptomKind::kZeroSign, loses_zero_sign},
    {SymptomKind::kFlushedSubnormals,
     [](const WrongValue& v) { return is_subnormal(v) && v.actual == 0; }},
    {SymptomKind::kSpecialValues,
     [](const WrongValue& v) { return loses_payload(v) || loses_zero_sign(v) || is_subnormal(v); }},
    {SymptomKind::kBecomesFinite,
     [](const WrongValue& v) { return !std::isfinite(v.expected) && std::isfinite(v.actual); }},
    {SymptomKind::kNan, [](const WrongValue& v) { return std::isnan(v.actual); }},
    {SymptomKind::kOverflow, [](const WrongValue& v) { return !std::isfinite(v.actual); }},
    {SymptomKind::kNegativesZeroed,
     [](const WrongValue& v) { return v.expected < 0 && v.actual == 0; }, 2 * kEnoughValues},
    {SymptomKind::kZeros, [](const WrongValue& v) { return v.actual == 0; }},
    {SymptomKind::kNotZero, [](const WrongValue& v) { return v.allowed.is_zero(); }},
    {SymptomKind::kTruncatedTo32Bits,
     [](const WrongValue& v) {
       return is_wide_integer(v) &&
              static_cast<uint32_t>(v.expected_bits) == static_cast<uint32_t>(v.actual_bits);
     }},
    {SymptomKind::kRoundedThroughFloat32,
     [](const WrongValue& v) {
       return is_wide_integer(v) && v.actual == static_cast<float>(v.expected);
     }},
    {SymptomKind::kWrapsRound, at_range_end},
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

bool loses_imaginary_parts(const Trial* trial) {
  const Deviation& deviation = trial->deviations.front();
  if (deviation.kind != Deviation::Kind::kValues) return false;
  const Tensor& actual = trial->execution.outputs[deviation.call][deviation.output];
  const Tensor& expected = trial->bounds[deviation.call][deviation.output].nominal();
  return actual.type_info().kind == TypeKind::kComplex &&
         std::ranges::all_of(deviation.positions, [&](int64_t i) {
           std::string real(expected.element_bytes(i));
           std::fill(real.begin() + std::ssize(real) / 2, real.end(), 0);
           return actual.element_bytes(i) == real;
         });
}

}  // namespace

std::optional<Symptom> specific_symptom(const Trials& trials) {
  if (std::optional<Symptom> form = wrong_form(*trials.front())) return form;
  const WrongValues values = wrong_values(trials);
  const std::string name = first_wrong_output(*trials.front());
  if (std::ranges::all_of(trials, loses_imaginary_parts))
    return Symptom{SymptomKind::kImaginaryLost, name};
  for (const Pattern& pattern : kPatterns) {
    if (values.size() >= pattern.least_values && std::ranges::all_of(values, pattern.holds))
      return Symptom{pattern.kind, name};
  }
  if (const std::optional<double> limit = saturation_limit(values))
    return Symptom{SymptomKind::kSaturates, name, *limit};
  return linear_pattern(values, name);
}

Symptom plain_symptom(const Trials& trials) {
  const std::string name = first_wrong_output(*trials.front());
  if (std::ranges::all_of(trials, [](const Trial* trial) { return is_misplaced(*trial); })) {
    return {SymptomKind::kMisplaced, name};
  }
  // Later time steps turn an overflow or a saturation into all sorts of values, so only the first
  // trial, which is the smallest, is searched for them.
  if (const std::optional<double> limit = saturation_limit(wrong_values({trials.front()})))
    return Symptom{SymptomKind::kSaturates, name, *limit};
  if (std::ranges::any_of(wrong_values({trials.front()}), [](const WrongValue& v) {
        return std::isfinite(v.expected) && !std::isfinite(v.actual);
      })) {
    return {SymptomKind::kOverflow, name};
  }

  const WrongValues values = wrong_values(trials);
  if (!values.empty() && std::ranges::all_of(values, is_off_by_one))
    return {SymptomKind::kOffByOne, name};
  const double error = largest_error(trials);
  constexpr double kSmallError = 0.005;
  if (error > 0 && error < kSmallError) return {SymptomKind::kSmallError, name, error};
  return {SymptomKind::kWrongValues, name};
}

Symptom symptom_of(const Trials& core, const Trials& witnesses) {
  Trials all = core;
  append(all, witnesses);
  // Witnesses may have other faults as well, and later time steps blur a pattern. So the core is
  // also searched alone, if it has enough values.
  const Trial& shrunk = *core.front();
  const bool is_enough = core.size() >= kEnoughValues ||
                         (shrunk.spec && shrunk.spec->common.text("values") == "special");
  std::optional<Symptom> symptom = specific_symptom(all);
  if (!symptom && is_enough) symptom = specific_symptom(core);
  if (symptom) return *symptom;
  Symptom plain = plain_symptom(core);
  if (plain.kind != SymptomKind::kWrongValues) return plain;
  const WrongValues values = wrong_values(core);
  if (values.size() >= kEnoughValues && std::ranges::all_of(values, [](const WrongValue& v) {
        return is_wide_integer(v) && std::abs(v.expected) > 0x1p24;
      }))
    return {SymptomKind::kLargeIntegers, plain.output};
  if (std::ranges::all_of(all, [](const Trial* each) { return each->deviations[0].call > 0; }))
    return {SymptomKind::kLaterCalls, plain.output};
  return wrong_places(all, plain).value_or(plain);
}

bool makes_nan(const Trial& trial) {
  return std::ranges::any_of(wrong_values({&trial}), [](const WrongValue& v) {
    return std::isnan(v.actual) && !std::isnan(v.expected);
  });
}

double largest_error(const Trials& trials) {
  double largest = 0;
  for (const WrongValue& value : wrong_values(trials)) {
    const double error = std::abs(value.actual - value.expected);
    if (std::isfinite(error)) largest = std::max(largest, error);
  }
  return largest;
}

}  // namespace opdiff
