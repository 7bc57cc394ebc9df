#include "targets/rules/rules.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "reference_ops/schema/registry.h"
#include "targets/formats/operator_schemas.h"
#include "targets/formats/toml_table.h"
#include "targets/rules/comparison.h"

namespace opdiff {
namespace {

constexpr int64_t kRulesVersion = 1;

struct Rule {
  Strings ops;  // as in Node::op_type; empty: any
  Strings except_ops;
  std::vector<FactComparison> when;
  Failure failure;

  [[nodiscard]] bool is_about(const Node& node) const {
    return (ops.empty() || contains(ops, node.op_type)) && !contains(except_ops, node.op_type);
  }
};

struct RuleSet {
  std::vector<Rule> rules;
  // The operators whose limits the rules hold. If it is unset, they hold those of all.
  std::optional<Strings> known;
};

// The op_types that a rule means by this name. Throws, with the cause, if there is none.
Strings operators_named(const std::string& name, const std::vector<Format>& formats) {
  Strings found = operators_spelt_like(name);
  OPDIFF_REQUIRE(!found.empty(),
                 "there is no operator '{}'. One that is not standard needs its domain, as in "
                 "com.microsoft.QGemm, ai.onnx.MyPlugin or CUSTOM.MyOp",
                 name);
  const Format format = format_of(found[0]);
  std::erase_if(found, [&](const std::string& op) { return !contains(formats, format_of(op)); });
  OPDIFF_REQUIRE(!found.empty(), "{} is an operator of {}, but the file's formats lack \"{}\"",
                 name, title_of(format), name_of(format));
  // With both formats, Slice is ONNX's alone and SLICE is TFLite's, but slice is both.
  const auto differs = [&](const std::string& op) { return without_prefix(op) != name; };
  if (!std::ranges::all_of(found, differs)) std::erase_if(found, differs);
  return found;
}

// Refuses a rule that could never hold. A dead part of one that can hold gets a note.
class RulesReader {
 public:
  RuleSet read(const Backend& backend) {
    const TomlTable file = TomlTable::parse(backend.text);
    file.require_version("rules", kRulesVersion);
    file.allow_only({"rules", "name", "kind", "summary", "stand_in", "formats", "types", "opset",
                     "extends", "knows", "rule"});
    RuleSet set;
    for (const TomlTable& table : file.tables("rule")) set.rules.push_back(rule_in(table, backend));
    if (file.has("knows")) set.known = operators_in(file, "knows", backend);
    if (!file.has("extends")) return set;
    const Backend& base = backend_named(file.text("extends"));
    if (base.kind != Backend::Kind::kRules) file.reject("extends", "must name a set of rules");
    if (std::ranges::find_first_of(base.formats, backend.formats) == base.formats.end())
      file.reject("extends", fmt::format("names rules for {}, but the file's formats lack \"{}\"",
                                         title_of(base.formats[0]), name_of(base.formats[0])));
    RuleSet of_base = read(base);
    append(set.rules, std::move(of_base.rules));
    if (of_base.known) append(set.known ? *set.known : set.known.emplace(), *of_base.known);
    return set;
  }

  Strings notes;

 private:
  Rule rule_in(const TomlTable& table, const Backend& backend) {
    table.allow_only({"ops", "except_ops", "when", "outcome", "says", "source"});
    using enum Failure::Kind;
    const std::map<std::string, Failure::Kind> kinds{
        {"refused", kRefused}, {"fallback", kFallback}, {"crash", kCrash}};
    const auto kind = kinds.find(table.text("outcome"));
    if (kind == kinds.end()) table.reject("outcome", "must be refused, fallback or crash");
    if (table.has("ops") && table.has("except_ops")) table.reject("except_ops", "goes with no ops");
    const RuleScope scope{backend.formats, operators_in(table, "ops", backend)};
    return {scope.ops,
            operators_in(table, "except_ops", backend),
            comparisons_in(table, scope),
            {kind->second, "load", table.required_text("says"),
             "Predicted from: " + table.required_text("source"), true}};
  }

  Strings operators_in(const TomlTable& table, std::string_view key, const Backend& backend) {
    Strings ops;
    Strings complaints;
    for (const std::string& name : table.texts(key)) {
      try {
        append(ops, operators_named(name, backend.formats));
      } catch (const Error& error) {
        complaints.push_back(fmt::format("has '{}': {}", name, error.what()));
      }
    }
    if (ops.empty() && !complaints.empty()) table.reject(key, complaints[0]);
    for (const std::string& complaint : complaints) notes.push_back(table.remark(key, complaint));
    return ops;
  }

  std::vector<FactComparison> comparisons_in(const TomlTable& table, const RuleScope& scope) {
    std::vector<FactComparison> comparisons;
    for (const std::string& text : table.texts("when")) {
      Strings doubts;
      try {
        comparisons.push_back(FactComparison::parse(text, scope, doubts));
        require_compatible(comparisons, scope);
      } catch (const Error& error) {
        table.reject("when", fmt::format("has '{}': {}", text, error.what()));
      }
      for (const std::string& doubt : doubts)
        notes.push_back(table.remark("when", fmt::format("has '{}': {}", text, doubt)));
    }
    return comparisons;
  }
};

class RulesTarget final : public Target {
 public:
  explicit RulesTarget(RuleSet set) : rules_(std::move(set.rules)), known_(std::move(set.known)) {}

  Execution execute(const Case& test, Seconds /*timeout*/) override {
    const std::optional<Failure> failure = first_broken(test);
    return {std::vector<Tensors>(test.calls.size()),
            failure,
            {},
            true,
            failure ? "" : unknown_operators_text(test.graph)};
  }
  void restart() override {}
  std::string version() override { return fmt::format("({} rules)", rules_.size()); }

 private:
  [[nodiscard]] std::optional<Failure> first_broken(const Case& test) const {
    const KnownValues known(test.graph, test.calls.at(0));
    const Wiring wiring(test.graph);
    for (const Node& node : test.graph.nodes) {
      std::optional<NodeFacts> facts;
      for (const Rule& rule : rules_) {
        if (!rule.is_about(node)) continue;
        if (!facts) facts = facts_of(node, test.graph, known, wiring);
        const auto holds = [&](const FactComparison& comparison) {
          return comparison.holds(*facts);
        };
        if (std::ranges::all_of(rule.when, holds)) return rule.failure;
      }
    }
    return std::nullopt;
  }

  // Empty if the rules know them all. A function is judged by the nodes inside it.
  [[nodiscard]] std::string unknown_operators_text(const Graph& graph) const {
    std::set<std::string_view> unknown;
    for (const Node& node : graph.nodes) {
      if (known_ && !contains(*known_, node.op_type) && !node.calls_function &&
          !is_constant_node(node))
        unknown.insert(without_prefix(node.op_type));
    }
    return unknown.empty() ? "" : fmt::format("the rules do not know {}", join(unknown, ", "));
  }

  std::vector<Rule> rules_;
  std::optional<Strings> known_;
};

}  // namespace

Strings notes_on_rules(const Backend& backend) {
  RulesReader reader;
  within("the rules " + backend.name, [&] { reader.read(backend); });
  return reader.notes;
}

std::unique_ptr<Target> make_rules_target(const Backend& backend) {
  return std::make_unique<RulesTarget>(
      within("the rules " + backend.name, [&] { return RulesReader().read(backend); }));
}

}  // namespace opdiff
