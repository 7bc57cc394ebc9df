#pragma once

#include "reference_ops/core/collections.h"
#include "reference_ops/core/text.h"
#include "targets/recipe/recipe.h"
#include "targets/setup/target_name.h"

namespace opdiff {

// The values of the {variables} in a recipe, or in a backend's lines for a script. Braces inside a
// value are not expanded again.
class Variables {
 public:
  explicit Variables(const TargetName& target) {
    for (const auto& option : target.backend->options)
      set(option.first, target.option(option.first));
  }

  void set(const std::string& name, std::string value) { values_[name] = {std::move(value)}; }
  void set_words(const std::string& name, Strings words) { values_[name] = std::move(words); }

  [[nodiscard]] std::string fill(const std::string& text) const {
    static const Regex variable(R"(\{(\w+)\})");
    std::string filled;
    size_t rest = 0;
    for (const Regex::Match& match : variable.find_all(text)) {
      filled += text.substr(rest, match.begin - rest) + join(value(match.groups[1]), " ");
      rest = match.end;
    }
    return filled + text.substr(rest);
  }

  // A list that stands alone gives an argument for each of its words.
  [[nodiscard]] Strings fill(const Strings& words) const {
    Strings filled;
    for (const std::string& word : words) {
      const std::string inner = word.size() > 2 ? word.substr(1, word.size() - 2) : "";
      append(filled, word == "{" + inner + "}" && values_.contains(inner) ? value(inner)
                                                                          : Strings{fill(word)});
    }
    return filled;
  }

  [[nodiscard]] bool meet(const Recipe::Condition& condition) const {
    return std::ranges::all_of(condition, [&](const auto& part) {
      const std::string own = join(value(part.first), " ");
      return part.second == "*"
                 ? !own.empty()
                 : ("|" + part.second + "|").find("|" + own + "|") != std::string::npos;
    });
  }

 private:
  [[nodiscard]] const Strings& value(const std::string& name) const {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    // A tensor's name is left unset if a program could take it for an option or a path.
    OPDIFF_REQUIRE(name != "name" || !values_.contains("plain_name"),
                   "a recipe cannot pass the name of the tensor {}: rename it with letters, digits "
                   "and _ . / - alone",
                   values_.at("plain_name")[0]);
    Strings names;
    for (const auto& entry : values_) names.push_back(entry.first);
    fail("the recipe has no {{{}}} there; it has: {}", name, join(names, ", "));
  }

  std::map<std::string, Strings> values_;
};

}  // namespace opdiff
