#include <regex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/formats/operator_schemas.h"
#include "targets/rules/node_facts.h"

namespace opdiff {
namespace {

// The schemas of the operators that a rule is about.
struct ScopeSchemas {
  std::vector<const OperatorSchema*> known;
  bool has_unknown = false;  // it names an operator that is not standard
  std::string title;
};

ScopeSchemas schemas_in(const RuleScope& scope) {
  ScopeSchemas found;
  Strings names;
  for (const auto& [op, schema] : operator_schemas()) {
    if (scope.ops.empty() ? contains(scope.formats, format_of(op)) : contains(scope.ops, op))
      found.known.push_back(&schema);
  }
  for (const std::string& op : scope.ops) {
    found.has_unknown = found.has_unknown || !operator_schemas().contains(op);
    names.emplace_back(without_prefix(op));
  }
  found.title = names.empty() ? "any standard operator" : join(names, " or ");
  return found;
}

bool reaches(const RuleScope& scope, Format format) {
  return scope.ops.empty() ? contains(scope.formats, format)
                           : std::ranges::count(scope.ops, format, format_of) > 0;
}

FactRange any_value() {
  FactRange range;
  range.takes_any_text = range.takes_numbers = true;
  return range;
}

FactRange count_up_to(long double most, bool is_single) {
  FactRange range;
  range.takes_numbers = range.is_count = true;
  range.most = most;
  range.is_single = is_single;
  return range;
}

FactRange range_of_types(bool is_single) {
  FactRange range;
  range.is_single = is_single;
  range.words = {{"float", "float32"}, {"double", "float64"}, {"half", "float16"}};
  for (const TypeInfo& type : all_types()) range.words.emplace(type.name, type.name);
  return range;
}

FactRange range_of_attribute_names(const RuleScope& scope) {
  const ScopeSchemas schemas = schemas_in(scope);
  // Without `ops`, it may be about the attribute of an operator that is not standard.
  if (schemas.has_unknown || (scope.ops.empty() && reaches(scope, Format::kOnnx)))
    return any_value();
  FactRange range;
  for (const OperatorSchema* schema : schemas.known) {
    for (const auto& attribute : schema->attributes)
      range.words.emplace(loose_spelling(attribute.first), attribute.first);
  }
  return range;
}

FactRange range_of_attribute(const std::string& name, const RuleScope& scope, Strings& notes) {
  const ScopeSchemas schemas = schemas_in(scope);
  if (schemas.has_unknown) return any_value();
  FactRange range;
  std::set<std::string> others;
  for (const OperatorSchema* schema : schemas.known) {
    for (const auto& [own_name, attribute] : schema->attributes) {
      others.insert(own_name);
      if (own_name != name) continue;
      range.takes_numbers = range.takes_numbers || attribute.is_number;
      range.takes_any_text =
          range.takes_any_text || (!attribute.is_number && attribute.words.empty());
      for (size_t k = 0; k < attribute.words.size(); ++k) {
        range.words.emplace(loose_spelling(attribute.words[k]), attribute.words[k]);
        if (attribute.words_are_numbered)
          range.words.emplace(std::to_string(k), attribute.words[k]);
      }
    }
  }
  if (others.contains(name)) return range;
  std::string complaint = fmt::format("opdiff knows no attribute {} of {}", name, schemas.title);
  if (!scope.ops.empty() && !others.empty()) complaint += "; it knows: " + join(others, ", ");
  OPDIFF_REQUIRE(scope.ops.empty() && reaches(scope, Format::kOnnx), "{}", complaint);
  notes.push_back(complaint);
  return any_value();
}

void require_slot(const std::string& side, int64_t slot, const RuleScope& scope) {
  const ScopeSchemas schemas = schemas_in(scope);
  int64_t most = 0;
  for (const OperatorSchema* schema : schemas.known)
    most = std::max(most, side == "input" ? schema->most_inputs : schema->most_outputs);
  OPDIFF_REQUIRE(schemas.has_unknown || slot < most, "{} has at most {} {}s, which count from 0",
                 schemas.title, most, side);
}

void require_format(const std::string& fact, Format format, const RuleScope& scope) {
  OPDIFF_REQUIRE(reaches(scope, format), "only {} has {}, and the rule is not about that format",
                 title_of(format), fact);
}

// `match` is of the pattern in range_of_fact.
FactRange range_of_tensor_fact(const std::smatch& match, const RuleScope& scope) {
  const std::string fact = match[4];
  const bool is_single = match[3].matched;
  if (is_single) require_slot(match[2], parse_int(match.str(3)), scope);
  if (match[1].matched) require_slot(match[2], 1, scope);
  if (is_one_of(fact, {"scales", "scale", "zero_point"}))
    require_format(fact, Format::kTflite, scope);
  if (fact == "type") return range_of_types(is_single);
  if (is_one_of(fact, {"constant", "stored", "used"})) return count_up_to(1, is_single);
  if (!is_one_of(fact, {"scale", "zero_point", "value"}))
    return count_up_to(INT64_MAX, is_single && !fact.ends_with("length"));
  FactRange numbers;
  numbers.takes_numbers = true;
  return numbers;
}

}  // namespace

FactRange range_of_fact(const std::string& name, const RuleScope& scope, Strings& notes) {
  static const std::regex of_attribute(R"(attribute\.(\w+))");
  static const std::regex of_tensor(
      R"((later_(?=\w+put\.))?(input|output)(0|[1-9]\d{0,8})?\.)"
      R"((constant|stored|used|scales?|zero_point|value|type|rank|length(?:0|[1-9]\d*)?|later_length))");
  std::smatch match;
  if (is_one_of(name, {"same_type", "same_rank", "same_shape", "same_last_length"}))
    return count_up_to(1, true);
  if (std::regex_match(name, match, of_attribute))
    return range_of_attribute(match[1], scope, notes);
  if (std::regex_match(name, match, of_tensor)) return range_of_tensor_fact(match, scope);
  if (name == "attribute") return range_of_attribute_names(scope);
  if (is_one_of(name, {"opset", "version"}))
    require_format(name, name == "opset" ? Format::kOnnx : Format::kTflite, scope);
  if (is_one_of(name, {"opset", "version", "inputs", "layers_after"}))
    return count_up_to(INT64_MAX, true);
  OPDIFF_REQUIRE(is_one_of(name, {"cut_axis", "moved_axis", "last_axis", "custom_activation"}),
                 "there is no fact '{0}'; an attribute is attribute.{0}, and a tensor's fact is as "
                 "in input0.type",
                 name);
  const auto has_it = [&](const std::string& op) { return operator_has_fact(op, name); };
  OPDIFF_REQUIRE(scope.ops.empty() || std::ranges::any_of(scope.ops, has_it), "{} has no {}",
                 schemas_in(scope).title, name);
  if (name != "custom_activation")
    return name == "last_axis" ? count_up_to(1, true) : count_up_to(INT64_MAX, false);
  require_format(name, Format::kOnnx, scope);
  return range_of_attribute("activations", scope, notes);
}

}  // namespace opdiff
