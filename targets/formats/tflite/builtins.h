#pragma once

#include "reference_ops/core/graph.h"

// TFLite's numbers for operators, their options and element types.
namespace opdiff::tfl {

// A custom operator is named "CUSTOM.ITS_NAME".
constexpr int kCustomCode = 32;
constexpr std::string_view kCustomPrefix = "CUSTOM.";

std::string builtin_name(int64_t code);
int builtin_code(std::string_view name);

// One field of an options table. A node has it as an attribute unless it is at its default.
struct OptionField {
  enum class Kind { kByte, kInt, kFloat, kInts, kText, kSubgraph };

  std::string_view name;
  int id;
  Kind kind;
  int otherwise = 0;
  std::vector<std::string_view> words{};  // of an enum, by value
};

struct OptionsTable {
  uint8_t tag = 0;  // 0: the operator has none
  std::vector<OptionField> fields{};
};

const OptionsTable& options_of(std::string_view builtin);

// Throws for a type that is not supported.
ElementType type_of_code(int code);
int8_t code_of_type(ElementType type);
constexpr int8_t kResourceType = 13;

// The version that the converter would write, which delegates go by. It throws for a builtin
// operator that has no rule. A node from a file keeps its own version, and so needs none.
int operator_version(const Node& node, const Graph& graph);

}  // namespace opdiff::tfl
