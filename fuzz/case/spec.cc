#include "fuzz/case/spec.h"

#include <algorithm>

#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {

std::string KeyValues::text(std::string_view key, std::string_view otherwise) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::string(otherwise) : found->second;
}

int64_t KeyValues::integer(std::string_view key, int64_t otherwise) const {
  return has(key) ? parse_int(text(key)) : otherwise;
}

float KeyValues::real(std::string_view key, float otherwise) const {
  return has(key) ? parse_float(text(key)) : otherwise;
}

Ints KeyValues::ints(std::string_view key) const {
  Ints values;
  for (const std::string& word : words(key)) values.push_back(parse_int(word));
  return values;
}

Floats KeyValues::floats(std::string_view key) const {
  Floats values;
  for (const std::string& word : words(key)) values.push_back(parse_float(word));
  return values;
}

Shape Stage::sequence_sizes(const Shape& input) const {
  const size_t rank = is_one_step() ? 2 : 3;
  OPDIFF_REQUIRE(input.size() == rank, "its input must have rank {}, but has shape {}", rank,
                 to_text(input));
  if (is_one_step()) return {1, input[0], input[1]};
  return batch_first() ? Shape{input[1], input[0], input[2]} : input;
}

std::string Spec::family() const {
  for (const std::string_view family : core_families()) {
    const auto belongs = [&](const Stage& stage) { return stage.kind().family == family; };
    if (std::ranges::any_of(stages, belongs)) return std::string(family);
  }
  std::set<std::string_view> families;
  for (const Stage& stage : stages) families.insert(stage.kind().family);
  families.erase("");
  if (families.empty()) return stages.at(0).op;
  return std::string(families.size() == 1 ? *families.begin() : kFusionFamily);
}

bool Spec::has_sequence() const { return std::ranges::any_of(stages, &Stage::reads_sequence); }

ElementType Spec::type() const { return type_named(common.text("type", "float32")).value(); }

// These defaults are part of what a case line means, so they never change.
int Spec::opset() const {
  if (format() == Format::kTflite) return kOpsetOfTflite;
  if (common.has("opset")) {
    const int64_t given = common.integer("opset");
    OPDIFF_REQUIRE(given >= 1 && given <= kNewestOpset, "opset must lie in [1, {}], but is {}",
                   kNewestOpset, given);
    return static_cast<int>(given);
  }
  std::set<int> asked_for;
  for (const Stage& stage : stages) {
    const auto default_opset = stage.kind().default_opset;
    if (const auto own = default_opset ? default_opset(type()) : std::nullopt)
      asked_for.insert(*own);
  }
  if (!asked_for.empty()) return *asked_for.begin();
  int opset = common.text("qdq").ends_with("16") ? 21 : std::max(19, transpose_opset_for(type()));
  for (const Stage& stage : stages) {
    if (const Operator* op = find_operator(stage.kind().op_type))
      opset = std::max(opset, op->since);
  }
  return opset;
}

}  // namespace opdiff
