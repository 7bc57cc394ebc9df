// Prints the operators' definitions and our TFLite tables as JSON, for definitions_test.py.
#include <iostream>
#include <nlohmann/json.hpp>

#include "reference_ops/schema/registry.h"
#include "targets/formats/tflite/builtins.h"

namespace opdiff {
namespace {

using Json = nlohmann::json;

Json default_json(const AttributeRule& rule) {
  if (!rule.choices.empty()) return rule.choices[0];
  if (!rule.default_value) return nullptr;
  if (const auto* whole = std::get_if<int64_t>(&*rule.default_value)) return *whole;
  if (const auto* real = std::get_if<float>(&*rule.default_value)) return *real;
  return attribute_text(*rule.default_value);
}

Json operator_json(const Operator& op) {
  constexpr std::array kArities{"Single", "Optional", "Variadic"};
  Json json{{"since", op.since},
            {"outputs", std::min<size_t>(op.max_outputs, INT_MAX)},
            {"inputs", Json::array()},
            {"attributes", Json::object()}};
  for (const InputRule& input : op.inputs) {
    json["inputs"].push_back(
        {{"arity", kArities.at(static_cast<size_t>(input.arity))}, {"since", input.since}});
  }
  for (const AttributeRule& rule : op.attributes) {
    json["attributes"][std::string(rule.name)] = {
        {"since", rule.since},
        {"until", rule.until},
        {"default", default_json(rule)},
        {"choices", rule.choices},
        {"is_list", rule.layout != AttributeLayout::kScalar}};
  }
  return json;
}

// The versions that we give a node with any types, ranks and one option set. Empty without a rule.
std::set<int> versions_written(const std::string& name) {
  using enum ElementType;
  std::vector<Attributes> options(1);
  for (const tfl::OptionField& field : tfl::options_of(name).fields) {
    const Attribute value = field.words.empty() ? Attribute(int64_t{field.otherwise == 0 ? 1 : 0})
                                                : std::string(field.words.back());
    options.push_back({{std::string(field.name), value}});
  }
  std::set<int> versions;
  Graph graph;
  Node node{std::string(kTflitePrefix) + name, {"x", "w", "w"}, {"x"}};
  for (const ElementType type : {kFloat32, kFloat16, kBfloat16, kFloat64, kInt8, kUint8, kInt16,
                                 kUint16, kInt32, kUint32, kInt64, kBool, kComplex64}) {
    for (const ElementType weights : {type, kInt8}) {
      for (const size_t rank : {4, 5, 6, 7}) {
        graph.declared = {{"x", {type, Shape(rank, 1)}}, {"w", {weights, {1}, {{1}, {0}}}}};
        for (const Attributes& attributes : options) {
          node.attributes = attributes;
          try {
            versions.insert(tfl::operator_version(node, graph));
          } catch (const Error&) {
            return {};
          }
        }
      }
    }
  }
  return versions;
}

Json builtin_json(const std::string& name) {
  constexpr std::array kKinds{"byte", "int", "float", "ints", "text", "subgraph"};
  const tfl::OptionsTable& table = tfl::options_of(name);
  Json json{{"name", name},
            {"tag", table.tag},
            {"fields", Json::array()},
            {"versions", versions_written(name)}};
  for (const tfl::OptionField& field : table.fields) {
    json["fields"].push_back({{"name", field.name},
                              {"id", field.id},
                              {"kind", kKinds.at(static_cast<size_t>(field.kind))},
                              {"default", field.otherwise},
                              {"words", field.words}});
  }
  return json;
}

Json definitions_json() {
  Json json{{"newest_opset", kNewestOpset}};
  for (const Operator& op : all_operators())
    json["operators"][std::string(op.op_type)] = operator_json(op);
  for (int code = 0; !tfl::builtin_name(code).starts_with("BUILTIN_"); ++code)
    json["builtins"].push_back(builtin_json(tfl::builtin_name(code)));
  for (const TypeInfo& type : all_types()) {
    try {
      const int8_t code = tfl::code_of_type(type.type);
      json["types"][std::string(type.name)] = code;
    } catch (const Error&) {
      continue;  // TFLite lacks the type
    }
  }
  return json;
}

}  // namespace
}  // namespace opdiff

int main() try {
  std::cout << opdiff::definitions_json() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
