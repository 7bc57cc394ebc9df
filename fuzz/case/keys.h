#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "reference_ops/core/graph.h"

namespace opdiff {

struct Stage;

using Words = std::vector<std::string_view>;

enum class ValueKind { kFlag, kInt, kInts, kFloat, kFloats, kWord, kWords };

enum class KeyRole {
  kSize,       // a length or a count
  kAttribute,  // written to the node under the same name
  kOperand,    // another setting that changes the result
  kForm,       // how the model is written; the result stays the same
};

// How a key's value relates to the axes of the stage's input. With this, the shrinker keeps the key
// in step when it adds or removes an axis.
enum class KeyLayout {
  kNone,
  kAxisNumbers,
  kPermutation,
  kPerAxis,         // an entry for each axis that the key `axes` lists, or else for every axis
  kPerSpatialAxis,  // an entry for each axis after batch and channels
  kAxisMask,        // a bit for each axis
};

// In `Key::neutral`, this stands for the length of the axis.
constexpr std::string_view kAxisLength = "length";

// One `name=value` that a case line may hold. The manual describes each.
struct Key {
  std::string_view name;
  ValueKind kind;
  KeyRole role;
  Words choices{};           // of a word
  std::string implied{};     // the value that means the same as leaving the key out
  std::string_view label{};  // its name in a sentence, where that differs
  std::string_view alias{};
  std::string_view needs{};  // a key without which this one means nothing

  KeyLayout layout = KeyLayout::kNone;
  // The entry that leaves an axis alone; a list of beginnings and then ends has two. Of a word,
  // these are the choices that change nothing, and of a list of words, those that it has by
  // default.
  Words neutral{};
  // The shrinker tries this in place of a larger number, or of a later choice.
  std::string_view simpler{};

  bool is_required = false;      // the shrinker never removes it
  bool describes_input = false;  // only the first stage of a chain has it
  bool is_width = false;         // of a layer: the number of terms in its sums
  bool is_revealing = false;     // many faults need it to become visible
  bool is_trait = true;          // a finding's conditions may speak of it
  // Campaigns count how it was tested. The default is true for attributes and operands.
  bool is_feature = role == KeyRole::kAttribute || role == KeyRole::kOperand;
  // The feature that a choice counts as in this stage, where that may differ from the choice.
  std::string (*feature_of)(const Stage& stage, const std::string& choice) = nullptr;

  [[nodiscard]] std::string_view title() const { return label.empty() ? name : label; }
};
using Keys = std::vector<Key>;

// The keys of the case as a whole.
std::span<const Key> common_keys();
// By name or alias; null if there is none.
const Key* find_key(std::span<const Key> keys, std::string_view name);

// The types that the data of a TFLite case can have.
inline const std::vector<ElementType> kTfliteTypes{
    ElementType::kFloat32, ElementType::kInt8,  ElementType::kUint8, ElementType::kInt16,
    ElementType::kInt32,   ElementType::kInt64, ElementType::kBool};

}  // namespace opdiff
