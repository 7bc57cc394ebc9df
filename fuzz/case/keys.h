#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "reference_ops/core/graph.h"

// What a case line may say. docs/case-lines.md describes each key.
namespace opdiff {

enum class ValueKind { kFlag, kInt, kInts, kFloat, kFloats, kWord, kWords };

enum class KeyRole {
  kSize,       // a length or a count
  kAttribute,  // written to the node under the same name
  kOperand,    // another setting that changes the result
  kForm,       // how the model is written; the result stays the same
};

struct Key {
  std::string_view name;
  ValueKind kind;
  KeyRole role;
  std::vector<std::string_view> choices{};  // of a word
  std::string_view implied{};               // the value that means the same as leaving it out
  std::string_view label{};                 // in prose, where that is not the name
  std::string_view alias{};
  std::string_view needs{};  // a key without which this one means nothing

  [[nodiscard]] std::string_view title() const { return label.empty() ? name : label; }
};

// One kind of stage in a case line.
struct StageKind {
  std::string_view name;
  // The operator under test that it counts for; empty for glue.
  std::string_view family;
  std::vector<Key> keys;
};

std::span<const StageKind> all_stage_kinds();
const StageKind& stage_kind(std::string_view name);
// The keys of the case as a whole.
std::span<const Key> common_keys();
// By name or alias; null if there is none.
const Key* find_key(std::span<const Key> keys, std::string_view name);

// In order of rank: a chain counts for the first of these that it holds.
inline const std::vector<std::string_view> kFamilies{"lstm",   "gru",   "rnn",
                                                     "resize", "slice", "transpose"};

inline const std::vector<ElementType> kTfliteTypes{
    ElementType::kFloat32, ElementType::kInt8,  ElementType::kUint8, ElementType::kInt16,
    ElementType::kInt32,   ElementType::kInt64, ElementType::kBool};

constexpr std::array<std::string_view, 5> kMaskKeys{"begin_mask", "end_mask", "ellipsis_mask",
                                                    "new_axis_mask", "shrink_axis_mask"};

// Of a node's type, such as "tfl.STRIDED_SLICE". For glue, it is none of kFamilies.
std::string family_of_operator(std::string_view op_type);

// Of a stage or a family.
inline bool is_recurrent(std::string_view op) {
  op = without_prefix(op);
  return op == "lstm" || op == "gru" || op == "rnn";
}

}  // namespace opdiff
