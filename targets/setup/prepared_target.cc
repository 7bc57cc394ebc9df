#include "targets/setup/prepared_target.h"

#include "targets/native/native_worker.h"
#include "targets/platform/notes.h"
#include "targets/recipe/recipe_target.h"
#include "targets/remote/reconnecting.h"
#include "targets/rules/rules.h"
#include "targets/setup/environment.h"
#include "targets/worker/embedded.h"
#include "targets/worker/worker.h"

namespace opdiff {
namespace {

using enum Backend::Kind;

std::string prepare_program(TargetName& name) {
  switch (name.backend->kind) {
    case kPython:
      return prepare_python(name);
    case kNative:
      return prepare_native_worker(name);
    case kRules:
      for (const std::string& note : notes_on_rules(*name.backend))
        notify("Note: the rules {}: {}", name.backend->name, note);
      return "";
    default:
      return name.backend->package.empty() || !name.option("program").empty()
                 ? ""
                 : Path(prepare_python(name)).parent_path().string();
  }
}

}  // namespace

PreparedTarget::PreparedTarget(TargetName name)
    : name_(std::move(name)), program_(prepare_program(name_)) {}

std::unique_ptr<Target> PreparedTarget::make_target() const {
  if (name_.backend->kind == kRules) return make_rules_target(*name_.backend);
  const auto make = [name = name_, program = program_] {
    return name.backend->kind == kRecipe ? make_recipe_target(name, program)
                                         : make_worker(name, program);
  };
  return name_.place.is_remote() ? reconnecting(name_.text, make) : make();
}

std::unique_ptr<Stopwatch> PreparedTarget::make_stopwatch(Seconds timeout) const {
  OPDIFF_REQUIRE(name_.backend->kind == kPython || name_.backend->kind == kNative,
                 "{} has no worker that could time a call", name_.text);
  const auto make = [name = name_, program = program_, timeout] {
    return make_timed_worker(name, program, timeout);
  };
  return name_.place.is_remote() ? reconnecting(name_.text, make) : make();
}

TextMap PreparedTarget::replay_files(const Case& test) const {
  switch (name_.backend->kind) {
    case kPython:
      return {{"adaptor.py", embedded_text(name_.backend->folder + "/adaptor.py")}};
    case kNative:
      return native_replay_files(name_, program_, test);
    case kRecipe:
      return recipe_replay_files(name_, program_, test);
    default:
      return {};
  }
}

}  // namespace opdiff
