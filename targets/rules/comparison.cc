#include "targets/rules/comparison.h"

#include <cmath>
#include <regex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/operator_schemas.h"

namespace opdiff {
namespace {

using Relation = FactComparison::Relation;

// `true` is 1 and `false` is 0. A long double holds every 64-bit integer.
std::optional<long double> number_in(const std::string& text) {
  if (is_one_of(lower_case(text), {"true", "false"})) return lower_case(text) == "true" ? 1 : 0;
  char* end = nullptr;
  const long double number = std::strtold(text.c_str(), &end);
  return text.empty() || *end != '\0' || std::isnan(number) ? std::nullopt : std::optional(number);
}

// A fact with a fraction is a float32, so the rule's number is rounded like it.
std::partial_ordering compare_numbers(const std::string& own, const std::string& asked) {
  const std::optional<long double> a = number_in(own);
  const std::optional<long double> b = number_in(asked);
  if (!a || !b) return std::partial_ordering::unordered;
  if (own.find_first_of(".e") == std::string::npos) return *a <=> *b;
  return static_cast<float>(*a) <=> static_cast<float>(*b);
}

// Whether two values are equal. Each may be a list, with commas between its entries.
bool is_same_value(const std::string& own, const std::string& asked) {
  return std::ranges::equal(split(own, ','), split(asked, ','), [](const auto& a, const auto& b) {
    return lower_case(a) == lower_case(b) || std::is_eq(compare_numbers(a, b));
  });
}

bool value_compares(const std::string& own, const FactComparison& comparison) {
  const auto is_same = [&](const std::string& asked) { return is_same_value(own, asked); };
  switch (comparison.relation) {
    case Relation::kEqual:
      return comparison.values.empty() || std::ranges::any_of(comparison.values, is_same);
    case Relation::kUnequal:
      return std::ranges::none_of(comparison.values, is_same);
    case Relation::kLess:
      return std::is_lt(compare_numbers(own, comparison.values[0]));
    case Relation::kAtMost:
      return std::is_lteq(compare_numbers(own, comparison.values[0]));
    case Relation::kGreater:
      return std::is_gt(compare_numbers(own, comparison.values[0]));
    default:
      return std::is_gteq(compare_numbers(own, comparison.values[0]));
  }
}

// One value, as the fact would spell it.
std::string spelt_for(const FactRange& range, const std::string& value) {
  if (range.takes_any_text || (range.takes_numbers && number_in(value))) return value;
  const auto known = range.words.find(loose_spelling(value));
  if (known != range.words.end()) return known->second;
  std::set<std::string> words;
  for (const auto& word : range.words) words.insert(word.second);
  if (range.takes_numbers) words.insert("a number");
  constexpr size_t kMostListed = 40;
  fail("it is never '{}'{}", value,
       words.size() > kMostListed ? "" : "; it can be: " + join(words, ", "));
}

std::string value_for(const FactRange& range, const std::string& value) {
  static const std::regex wrapped(R"re(['"\[](.+)['"\]])re");
  Strings parts = split(std::regex_replace(value, wrapped, "$1"), ',');
  OPDIFF_REQUIRE(!parts.empty(), "one of its values is empty");
  OPDIFF_REQUIRE(parts.size() == 1 || !range.is_single,
                 "it has one value, so write a|b for either");
  for (std::string& part : parts) part = spelt_for(range, part);
  return join(parts, ",");
}

bool has_list(const FactComparison& comparison) {
  return std::ranges::any_of(comparison.values,
                             [](const std::string& value) { return contains(value, ','); });
}

// Whether one value of the fact satisfies them all. If any does, so does one next to a limit.
bool can_all_hold(const std::vector<FactComparison>& comparisons, const FactRange& range) {
  Strings candidates;
  for (const auto& word : range.words) candidates.push_back(word.second);
  if (range.takes_any_text) candidates.emplace_back("any other text");
  std::set<long double> limits{0};
  for (const FactComparison& comparison : comparisons) {
    if (has_list(comparison)) return true;
    for (const std::string& value : comparison.values) {
      if (range.takes_any_text || !range.is_count) candidates.push_back(value);
      if (const std::optional<long double> limit = number_in(value)) limits.insert(*limit);
    }
  }
  long double before = 0;
  for (const long double limit : range.takes_numbers ? limits : std::set<long double>{}) {
    const long double whole = std::floor(limit);
    for (const long double near : {whole - 1, whole, whole + 1, (before + limit) / 2}) {
      if (!range.is_count || (near >= 0 && near <= range.most && near == std::floor(near)))
        candidates.push_back(fmt::format("{}", near));
    }
    before = limit;
  }
  return std::ranges::any_of(candidates, [&](const std::string& own) {
    return std::ranges::all_of(comparisons,
                               [&](const auto& each) { return value_compares(own, each); });
  });
}

Strings alternatives_in(const std::string& text, const FactRange& range, Strings& notes) {
  Strings values;
  Strings complaints;
  for (const std::string& value : split(text, '|')) {
    try {
      values.push_back(value_for(range, value));
    } catch (const Error& error) {
      complaints.emplace_back(error.what());
    }
  }
  OPDIFF_REQUIRE(!values.empty(), "{}", complaints.at(0));
  append(notes, complaints);
  return values;
}

}  // namespace

FactComparison FactComparison::parse(const std::string& text, const RuleScope& scope,
                                     Strings& notes) {
  static const std::regex form(R"( *([\w.]{1,80}) *(==?|!=|<=?|>=?) *([^\s=<>]\S{0,199}) *)");
  static const std::map<std::string, Relation> relations{
      {"=", Relation::kEqual},   {"==", Relation::kEqual},  {"!=", Relation::kUnequal},
      {"<", Relation::kLess},    {"<=", Relation::kAtMost}, {">", Relation::kGreater},
      {">=", Relation::kAtLeast}};
  std::smatch match;
  OPDIFF_REQUIRE(std::regex_match(text, match, form),
                 "it must be a fact, then =, !=, <, <=, > or >=, and then a value");
  FactComparison comparison{match[1], relations.at(match[2]), {}};
  const FactRange range = range_of_fact(comparison.fact, scope, notes);
  if (comparison.relation > Relation::kUnequal) {
    OPDIFF_REQUIRE(range.takes_numbers,
                   "{} is no number, so it goes only with = and !=", comparison.fact);
    OPDIFF_REQUIRE(number_in(match[3]).has_value(), "{} needs one number", match.str(2));
    comparison.values = {match[3]};
  } else if (contains(split(match.str(3), '|'), "*")) {
    OPDIFF_REQUIRE(comparison.relation == Relation::kEqual, "no value differs from *");
    return comparison;
  } else {
    comparison.values = alternatives_in(match[3], range, notes);
  }
  OPDIFF_REQUIRE(can_all_hold({comparison}, range), "it never holds{}",
                 !range.is_count   ? ""
                 : range.most == 1 ? ", since the fact is 0 or 1"
                                   : ", since the fact is a whole number from 0 on");
  return comparison;
}

bool FactComparison::holds(const NodeFacts& facts) const {
  auto found = facts.find(fact);
  // `*` asks whether an attribute is given, so it does not see the default.
  if (found == facts.end() && !values.empty()) found = facts.find(default_of_fact(fact));
  if (found == facts.end() || found->second.empty()) return false;
  if (has_list(*this)) return value_compares(join(found->second, ","), *this);
  return std::ranges::any_of(found->second,
                             [&](const std::string& own) { return value_compares(own, *this); });
}

void require_compatible(const std::vector<FactComparison>& comparisons, const RuleScope& scope) {
  std::map<std::string, std::vector<FactComparison>> by_fact;
  for (const FactComparison& comparison : comparisons)
    by_fact[comparison.fact].push_back(comparison);
  for (const auto& [fact, own] : by_fact) {
    Strings repeated_notes;
    const FactRange range = range_of_fact(fact, scope, repeated_notes);
    OPDIFF_REQUIRE(!range.is_single || can_all_hold(own, range),
                   "all of it must hold, and no one value of {} does that; write a|b for either",
                   fact);
  }
}

}  // namespace opdiff
