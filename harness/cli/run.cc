#include "fuzz/spec/line.h"
#include "harness/cli/judging.h"
#include "harness/report/terminal.h"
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

Trial stored_trial(const std::string& folder) {
  const StoredCase stored = read_test_layout(folder);
  Trial trial = within(folder, [&] { return Trial::of(stored.test, folder); });
  for (size_t call = 0; call < stored.outputs.size(); ++call) {
    const Tensors& outputs = stored.outputs[call];
    if (outputs.empty() ||
        admits(allowed_outputs(trial.graph(), stored.test.calls[call], {}, {}, outputs), outputs))
      continue;
    fmt::print(stderr,
               "Note: the outputs stored in {} differ from the reference's. Backends are held to "
               "the reference.\n",
               printable(folder));
    break;
  }
  return trial;
}

Trial trial_for(const std::string& text) {
  if (exists(text + "/model.onnx")) return stored_trial(text);
  const bool is_path =
      text.find('=') == std::string::npos && text.find_first_of("/.") != std::string::npos;
  OPDIFF_REQUIRE(!is_path,
                 "{} is no folder with a model.onnx, as in ONNX's test layout. For a model file "
                 "alone, see `opdiff eval`",
                 text);
  return within(fmt::format("case '{}'", text), [&] { return Trial::of(parse_line(text)); });
}

}  // namespace

int run_command(const RunOptions& options) {
  std::vector<Trial> trials;
  for (const std::string& text : joined_cases(options.cases)) trials.push_back(trial_for(text));
  Plan plan{[&](int64_t i) { return trials[i]; }, std::ssize(trials)};
  plan.generated = false;
  using enum Outcome;
  return judge_targets(options, plan, {"run", options.folder},
                       {kMismatch, kImprecise, kCrash, kTimeout, kRefused, kFallback});
}

}  // namespace opdiff
