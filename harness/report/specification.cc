#include "harness/report/specification.h"

#include "harness/report/clauses.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/operator_schemas.h"

namespace opdiff {
namespace {

constexpr size_t kMostOperatorsLinked = 8;
constexpr size_t kMostClauses = 2;

// Empty for an operator that is in neither standard.
std::string operator_link(const Node& node, int opset) {
  const auto schema = operator_schemas().find(node.op_type);
  if (schema == operator_schemas().end()) return "";
  const std::string_view name = without_prefix(node.op_type);
  if (format_of(node.op_type) == Format::kTflite) {
    return fmt::format("[`{}`](https://www.tensorflow.org/mlir/tfl_ops#tfl{}_tfl{}op)", name,
                       lower_case(name), loose_spelling(name));
  }
  int64_t version = schema->second.versions.front();
  for (const int64_t each : schema->second.versions) version = each <= opset ? each : version;
  return fmt::format("[{0}-{1}](https://onnx.ai/onnx/operators/onnx__{0}.html#{2}-{1})", name,
                     version, lower_case(name));
}

// Whether the node uses the clause's attribute or input, or leaves it at the clause's value.
bool node_meets(const Node& node, const Clause& clause, int opset) {
  if (!contains(split(clause.operators, ' '), node.op_type) || opset < clause.since ||
      opset > clause.until)
    return false;
  if (clause.key.empty()) return true;
  if (const auto given = node.attributes.find(clause.key); given != node.attributes.end())
    return clause.value.empty() || clause.value == attribute_text(given->second);
  const Operator& op = operator_named(node.op_type);
  if (const AttributeRule* rule = op.find_attribute(clause.key)) {
    return rule->choices.empty()
               ? rule->default_value && clause.value == attribute_text(*rule->default_value)
               : clause.value == rule->choices.front();
  }
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (node.has_input(slot) && op.input(slot).name == clause.key) return true;
  }
  return false;
}

bool has_word(std::string text, std::string_view word) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  return !word.empty() && contains(split(text, ' '), word);
}

// What the cause names comes first, then what the node spells out, then what holds by default.
Strings clauses_for(const Node& node, int opset, const std::string& cause) {
  std::vector<const Clause*> met;
  for (const Clause& clause : all_clauses()) {
    if (node_meets(node, clause, opset)) met.push_back(&clause);
  }
  std::ranges::stable_sort(met, {}, [&](const Clause* clause) {
    const bool is_implied =
        clause->key.empty() || (!clause->value.empty() && !node.attributes.contains(clause->key));
    return std::pair(!has_word(cause, clause->key), is_implied);
  });
  Strings sentences;
  for (size_t k = 0; k < std::min(met.size(), kMostClauses); ++k)
    sentences.emplace_back(met[k]->text);
  return sentences;
}

}  // namespace

std::string specification_text(const Graph& graph, const std::string& cause) {
  Strings items;
  for (const Node& node : graph.nodes) {
    const std::string link = operator_link(node, graph.opset);
    const Strings sentences = clauses_for(node, graph.opset, cause);
    const std::string item = fmt::format(
        "- {}{}{}\n", link, sentences.empty() ? "" : ", as we read it: ", join(sentences, " "));
    if (!link.empty() && !contains(items, item) && items.size() < kMostOperatorsLinked)
      items.push_back(item);
  }
  return join(items, "");
}

}  // namespace opdiff
