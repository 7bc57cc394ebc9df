#include "fuzz/generate/op_words.h"

#include "fuzz/case/build.h"
#include "fuzz/ops/builtins/builtins.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

constexpr std::string_view kEveryFamily = "all";
constexpr int kMostDrawsForOperator = 3000;

const std::string& group_of(const Family& family) {
  return family.group.empty() ? family.name : family.group;
}

bool is_family_word(std::string_view word) {
  return word == kEveryFamily || std::ranges::any_of(all_families(), [&](const Family& family) {
           return family.name == word || family.group == word;
         });
}

const StageKind* stage_of_operator(std::string_view op_type) {
  const auto kinds = all_stage_kinds();
  const auto found = std::ranges::find(kinds, op_type, &StageKind::op_type);
  return found == kinds.end() ? nullptr : &*found;
}

// Draws again until the case has a node of the operator.
std::function<Spec(Draw&)> only_with(const Operator& op, const Generator& generator) {
  return [&op, generator, kind = stage_of_operator(op.op_type)](Draw& draw) {
    for (int tries = 0; tries < kMostDrawsForOperator; ++tries) {
      Spec spec = generator.single(draw);
      const auto is_own = [&](const Stage& stage) { return &stage.kind() == kind; };
      if (kind && std::ranges::none_of(spec.stages, is_own)) continue;
      if (kind && spec.stages.size() == 1 && !kind->sequence_form) return spec;
      const std::optional<BuiltCase> built = build_if_valid(spec);
      if (built && std::ranges::count(built->test.graph.nodes, op.op_type, &Node::op_type) > 0)
        return spec;
    }
    fail("there are no cases of {}", without_prefix(op.op_type));
  };
}

// A family that draws this operator alone, if there are cases of it.
std::optional<Family> family_for_operator(const Operator& op) {
  const Format format = format_of(op.op_type);
  const StageKind* kind = stage_of_operator(op.op_type);
  if (kind && format == Format::kTflite && kind->draw &&
      kind->family != lower_case(without_prefix(op.op_type))) {
    Family family = builtin_family(kind->family.empty() ? kind->name : kind->family);
    family.tflite.single = builtin_drawer({kind});
    family.only_operator = op.op_type;
    return family;
  }
  const Family* whole = find_family(kind ? std::string_view(kind->family) : op.family);
  if (!whole || !whole->in(format).single || (!kind && whole->core_rank == 0)) return std::nullopt;
  Family family = *whole;
  family.only_operator = op.op_type;
  family.core_rank = 0;
  family.early_pattern = nullptr;
  Generator& generator = format == Format::kOnnx ? family.onnx : family.tflite;
  generator.single = only_with(op, whole->in(format));
  generator.pattern = nullptr;
  return family;
}

// By the operator's name in lower case, without the prefix of its format.
const std::map<std::string, Family>& operator_families(Format format) {
  static const auto by_format = [] {
    std::map<Format, std::map<std::string, Family>> families{{Format::kOnnx, {}},
                                                             {Format::kTflite, {}}};
    for (const Operator& op : all_operators()) {
      if (std::optional<Family> family = family_for_operator(op))
        families[format_of(op.op_type)].emplace(lower_case(without_prefix(op.op_type)), *family);
    }
    return families;
  }();
  return by_format.at(format);
}

FamilyGroup families_in_group(std::string_view word, Format format) {
  FamilyGroup group;
  for (const Family& family : all_families()) {
    if ((family.name == word || family.group == word) && family.in(format).single)
      group.push_back(&family);
  }
  return group;
}

// `Conv` is the operator and `conv` the group. Where the format lacks one, the other serves.
FamilyGroup families_of_word(const std::string& word, Format format) {
  FamilyGroup group = families_in_group(word, format);
  if (!group.empty()) return group;
  const std::string name = lower_case(word);
  const auto& operators = operator_families(format);
  if (const auto found = operators.find(name); found != operators.end()) return {&found->second};
  const Family* family = find_family(name);
  return families_in_group(family ? family->name : name, format);
}

std::vector<FamilyGroup> find_groups(const Strings& words, Format format) {
  Strings chosen = words;
  if (words.empty()) chosen.assign(core_families().begin(), core_families().end());
  if (contains(words, kEveryFamily)) chosen = op_words();
  std::vector<FamilyGroup> groups;
  for (const std::string& word : chosen) {
    FamilyGroup group = families_of_word(word, format);
    const Format other = format == Format::kOnnx ? Format::kTflite : Format::kOnnx;
    OPDIFF_REQUIRE(!group.empty() || is_family_word(word) || !families_of_word(word, other).empty(),
                   "there are no cases of {}", word);
    if (!group.empty() && !contains(groups, group)) groups.push_back(std::move(group));
  }
  // In the order of the registry, so that the order of the words does not change the cases.
  std::ranges::sort(groups, {}, [](const FamilyGroup& group) {
    const auto all = all_families();
    return std::pair(std::ranges::find(all, group[0]->name, &Family::name) - all.begin(),
                     group[0]->only_operator);
  });
  return groups;
}

}  // namespace

Strings op_words() {
  Strings groups;
  for (const Family& family : all_families()) {
    if (family.core_rank == 0 && !contains(groups, group_of(family)))
      groups.push_back(group_of(family));
  }
  std::ranges::sort(groups);
  Strings words(core_families().begin(), core_families().end());
  append(words, std::move(groups));
  words.emplace_back(kEveryFamily);
  return words;
}

std::string parse_op_word(std::string_view typed) {
  const std::string word(without_prefix(trimmed(typed)));
  std::string name = lower_case(word);
  if (contains(core_families(), name) || (word == name && is_family_word(name))) return name;
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    const auto found = operator_families(format).find(name);
    if (found != operator_families(format).end())
      return std::string(without_prefix(found->second.only_operator));
  }
  if (is_family_word(name)) return name;
  OPDIFF_REQUIRE(!find_operator(word) && !find_operator("tfl." + word),
                 "--op: opdiff can evaluate {}, but has no cases of it", word);
  fail("--op takes {}, or an operator's name, but got '{}'", join(op_words(), ", "), typed);
}

// Each case asks this, so the answers are kept.
const std::vector<FamilyGroup>& groups_named(const Strings& words, Format format) {
  thread_local std::map<std::pair<Strings, Format>, std::vector<FamilyGroup>> known;
  const std::pair key(words, format);
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = find_groups(words, format);
}

std::vector<const StageKind*> stages_named(const Strings& words, Format format) {
  std::vector<const StageKind*> kinds;
  for (const FamilyGroup& group : groups_named(words, format)) {
    for (const Family* family : group) {
      for (const StageKind& kind : all_stage_kinds()) {
        if (format_of(kind.name) == format && kind.family == family->name &&
            (family->only_operator.empty() || family->only_operator == kind.op_type))
          kinds.push_back(&kind);
      }
    }
  }
  return kinds;
}

Strings families_counted_for(const std::string& word, Format format) {
  Strings names;
  for (const FamilyGroup& group : groups_named({word}, format)) {
    for (const Family* family : group) names.push_back(family->name);
  }
  return names;
}

const Family* find_family(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const Family*, std::less<>> families;
    for (const Family& family : all_families()) families.emplace(family.name, &family);
    for (const StageKind& kind : all_stage_kinds()) {
      if (format_of(kind.name) == Format::kOnnx && families.contains(kind.family))
        families.emplace(kind.name, families.at(kind.family));
    }
    return families;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace opdiff
