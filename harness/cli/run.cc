#include "fuzz/spec/line.h"
#include "fuzz/translate/translate.h"
#include "harness/cli/judging.h"
#include "harness/judge/profiles.h"
#include "harness/report/terminal.h"
#include "reference_ops/core/collections.h"
#include "targets/model_file.h"
#include "targets/onnx/test_layout.h"

namespace opdiff {
namespace {

bool exists(const std::string& argument) {
  std::error_code too_long_for_a_path;
  return std::filesystem::exists(argument, too_long_for_a_path);
}

// A line without quotes arrives as one argument for each word.
Strings joined_cases(const Strings& arguments) {
  Strings cases;
  bool after_then = false;
  for (const std::string& argument : arguments) {
    const bool is_setting = argument.find('=') < argument.find_first_of(" /") && !exists(argument);
    if (!cases.empty() && (is_setting || after_then || argument == "then")) {
      cases.back() += " " + argument;
    } else {
      cases.push_back(argument);
    }
    after_then = argument == "then";
  }
  return cases;
}

// Under any profile, and with any sound rounding.
bool are_right(const StoredCase& stored) {
  for (const auto& compared : compare_with_profiles(stored.test, stored.outputs, {})) {
    if (compared.second.steps_off == 0) return true;
  }
  CallBounds allowed({});
  for (size_t call = 0; call < stored.outputs.size(); ++call) {
    const Tensors& outputs = stored.outputs[call];
    const Bounds bounds = allowed.next(stored.test.graph, stored.test.calls[call], outputs);
    if (!outputs.empty() && !admits(bounds, outputs)) return false;
  }
  return true;
}

Trial stored_trial(const std::string& folder) {
  const StoredCase stored = read_test_layout(folder);
  Trial trial = within(folder, [&] { return Trial::of(stored.test, folder); });
  if (!are_right(stored)) {
    fmt::print(stderr,
               "Note: the outputs stored in {} differ from the reference's. Backends are held to "
               "the reference.\n",
               printable(folder));
  }
  return trial;
}

Trial trial_for(const std::string& text) {
  if (model_in(text)) return stored_trial(text);
  const bool is_path =
      text.find('=') == std::string::npos && text.find_first_of("/.") != std::string::npos;
  OPDIFF_REQUIRE(!is_path,
                 "{} is no folder with a model.onnx or model.tflite, as in ONNX's test layout. For "
                 "a model file alone, see `opdiff eval`",
                 text);
  return within(fmt::format("case '{}'", text), [&] { return Trial::of(parse_line(text)); });
}

// In a format that the target reads.
std::vector<Trial> trials_for(const TargetName& target, const std::vector<Trial>& given) {
  std::vector<Trial> trials;
  for (const Trial& trial : given) {
    const Format own = trial.graph().format;
    if (own == target.format() ||
        (contains(target.backend->formats, own) && target.option("format").empty())) {
      trials.push_back(trial);
      continue;
    }
    const std::optional<Spec> other =
        trial.spec ? in_format(*trial.spec, target.format()) : std::nullopt;
    if (!other)
      fail("it reads {}, and opdiff has no such form of the case '{}'", title_of(target.format()),
           trial.title);
    trials.push_back(Trial::of(*other));
  }
  return trials;
}

}  // namespace

int run_command(const RunOptions& options) {
  std::vector<Trial> trials;
  for (const std::string& text : joined_cases(options.cases)) trials.push_back(trial_for(text));
  const Planner planner = [&](const TargetName& target) {
    Plan plan{[own = trials_for(target, trials)](int64_t i) { return own[i]; }, std::ssize(trials)};
    plan.generated = false;
    return plan;
  };
  using enum Outcome;
  return judge_targets(options, planner, {"run", options.folder},
                       {kMismatch, kImprecise, kCrash, kTimeout, kRefused, kFallback});
}

}  // namespace opdiff
