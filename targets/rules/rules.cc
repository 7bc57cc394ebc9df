#include "targets/rules/rules.h"

#include <regex>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/rules/node_facts.h"
#include "targets/toml_table.h"

namespace opdiff {
namespace {

constexpr int64_t kRulesVersion = 1;

// It holds if any value of the fact compares so.
struct Comparison {
  std::string fact;
  std::string relation;
  Strings values;

  static Comparison parse(const std::string& text) {
    static const std::regex form(R"( *([\w.]{1,80}) *(=|!=|<|>) *(\S{1,200}) *)");
    std::smatch match;
    OPDIFF_REQUIRE(std::regex_match(text, match, form),
                   "it must be a fact, then =, !=, < or >, and then a value");
    OPDIFF_REQUIRE(is_fact(match[1]), "there is no fact '{}'", match.str(1));
    if (match[2] == "<" || match[2] == ">") parse_int(match.str(3));
    return {match[1], match[2], split(match.str(3), '|')};
  }

  [[nodiscard]] bool holds(const NodeFacts& facts) const {
    const auto found = facts.find(fact);
    return found != facts.end() && std::ranges::any_of(found->second, [&](const std::string& own) {
             if (relation.ends_with('='))
               return (values[0] == "*" || contains(values, own)) == (relation == "=");
             const double difference =
                 std::strtod(own.c_str(), nullptr) - static_cast<double>(parse_int(values[0]));
             return relation == "<" ? difference < 0 : difference > 0;
           });
  }
};

struct Rule {
  Strings ops;  // empty: any
  std::vector<Comparison> when;
  Failure failure;
};

Rule rule_in(const TomlTable& table) {
  table.allow_only({"ops", "when", "outcome", "says", "source"});
  using enum Failure::Kind;
  const std::map<std::string, Failure::Kind> kinds{
      {"refused", kRefused}, {"fallback", kFallback}, {"crash", kCrash}};
  const auto kind = kinds.find(table.text("outcome"));
  if (kind == kinds.end()) table.reject("outcome", "must be refused, fallback or crash");
  Rule rule{table.texts("ops"),
            {},
            {kind->second, "load", table.required_text("says"),
             "Predicted from: " + table.required_text("source"), true}};
  for (const std::string& text : table.texts("when")) {
    try {
      rule.when.push_back(Comparison::parse(text));
    } catch (const Error& error) {
      table.reject("when", fmt::format("has '{}': {}", text, error.what()));
    }
  }
  return rule;
}

std::vector<Rule> rules_in(std::string_view text) {
  const TomlTable file = TomlTable::parse(text);
  file.require_version("rules", kRulesVersion);
  file.allow_only({"rules", "name", "kind", "summary", "stand_in", "formats", "types", "opset",
                   "extends", "rule"});
  std::vector<Rule> rules;
  for (const TomlTable& table : file.tables("rule")) rules.push_back(rule_in(table));
  if (!file.has("extends")) return rules;
  const Backend& base = backend_named(file.text("extends"));
  if (base.kind != Backend::Kind::kRules) file.reject("extends", "must name a set of rules");
  append(rules, rules_in(base.text));
  return rules;
}

class RulesTarget final : public Target {
 public:
  explicit RulesTarget(std::vector<Rule> rules) : rules_(std::move(rules)) {}

  Execution execute(const Case& test, Seconds /*patience*/) override {
    return {std::vector<Tensors>(test.calls.size()), first_broken(test), {}, true};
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
        if (!rule.ops.empty() && !contains(rule.ops, without_prefix(node.op_type))) continue;
        if (!facts) facts = facts_of(node, test.graph, known, wiring);
        const auto holds = [&](const Comparison& comparison) { return comparison.holds(*facts); };
        if (std::ranges::all_of(rule.when, holds)) return rule.failure;
      }
    }
    return std::nullopt;
  }

  std::vector<Rule> rules_;
};

}  // namespace

std::unique_ptr<Target> make_rules_target(const Backend& backend) {
  return std::make_unique<RulesTarget>(
      within("the rules " + backend.name, [&] { return rules_in(backend.text); }));
}

}  // namespace opdiff
