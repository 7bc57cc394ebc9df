#pragma once

#include "targets/known_values.h"
#include "targets/recipe/recipe.h"
#include "targets/setup/target_name.h"

namespace opdiff {

// A recipe, filled in for one call of one case. Its paths are relative, so that it runs in any
// folder, and in Windows' programs too.
struct Job {
  struct Step {
    std::string name;
    Strings command;
    bool on_board;
    std::string makes;
    std::vector<Recipe::Expectation> expectations{};  // those whose condition holds
  };
  struct Output {
    Strings files;
    KnownValues::Form form;
    ElementType stored;
    int64_t offset;  // in a joined file
  };

  TextMap files;
  std::vector<Step> steps;
  std::vector<Output> outputs;  // empty if the shape of one is not known
  std::vector<std::pair<std::string, Tensor>> echoes;
};

// `programs` is a folder that has the recipe's installed programs, or is empty.
Job plan_job(const Recipe& recipe, const TargetName& target, const std::string& programs,
             const Case& test, size_t call);
Job::Step plan_identification(const Recipe& recipe, const TargetName& target,
                              const std::string& programs);

}  // namespace opdiff
