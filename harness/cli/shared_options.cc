#include "harness/cli/shared_options.h"

#include <CLI/CLI.hpp>
#include <filesystem>

#include "reference_ops/core/profile.h"
#include "reference_ops/core/text.h"

namespace opdiff {

constexpr int kMostJobs = 256;
constexpr int kMostGivenCalls = 10'000;

void add_json_flag(CLI::App& command, Console& console) {
  CLI::Option* json = command.add_flag("--json", console.json, "Print one JSON object");
  command.add_option("--text", console.text_file, "With --json, write the usual text here")
      ->needs(json)
      ->type_name("FILE");
}

void add_profile_option(CLI::App& command, std::string& profile) {
  command
      .add_option("--profile", profile,
                  "Hold TFLite's integer operators to this arithmetic, bit for bit")
      ->check(CLI::IsMember(Strings(kProfileNames.begin(), kProfileNames.end())));
}

void add_fail_on_option(CLI::App& command, Strings& outcomes, const std::vector<Outcome>& usual) {
  Strings names;
  for (const Outcome outcome : usual) names.emplace_back(name_of(outcome));
  command.add_option("--fail-on", outcomes, "The outcomes that give exit status 1, or none")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("OUTCOMES")
      ->default_str(join(names, ","));
}

void add_tolerance_options(CLI::App& command, api::JudgingOptions& options) {
  command.add_option("--rtol", options.rtol,
                     "A relative tolerance, in place of the derived bounds");
  command.add_option("--atol", options.atol,
                     "An absolute tolerance, in place of the derived bounds");
}

void add_judging_options(CLI::App& command, api::JudgingOptions& options,
                         const std::vector<Outcome>& usual_failing, Console& console) {
  command
      .add_option("-t,--target", options.targets,
                  "NAME[@VERSION][:key=value,...]; see `opdiff targets`")
      ->required()
      ->type_name("TARGET");
  command.add_option("-o,--output", options.folder, "Where findings and results.json go")
      ->type_name("DIR")
      ->capture_default_str();
  command
      .add_option("-j,--jobs", options.jobs,
                  "Workers side by side; one for each core, up to 8, unless given")
      ->check(CLI::Range(1, kMostJobs));
  command
      .add_option("--timeout", options.timeout,
                  "How long one load or one call may take; boards and toolchains get longer")
      ->type_name("TIME")
      ->default_str(options.usual_timeout);
  add_fail_on_option(command, options.fail_on, usual_failing);
  command.add_flag("--fail-fast", options.fail_fast,
                   "Stop at the first finding with such an outcome");
  add_tolerance_options(command, options);
  command.add_option("--baseline", options.baseline, "Known findings, which do not fail the run")
      ->type_name("FILE");
  command.add_flag("--all", options.all, "List every finding in full, and not only the worst");
  add_profile_option(command, options.profile);
  add_json_flag(command, console);
}

void add_signature_option(CLI::App& command, std::string& signature, const std::string& otherwise) {
  command
      .add_option("--signature", signature,
                  "One signature of a TFLite file; " + otherwise + " unless given")
      ->type_name("NAME");
}

void add_model_input_options(CLI::App& command, api::InputOptions& options) {
  command
      .add_option("--input", options.inputs,
                  "An input of a model from a .npy or .pb file, or a .npz file of several; "
                  "generated unless given")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  command
      .add_option(
          "--shape", options.shapes,
          "A generated input's shape, as in x=1,3,64,64, or a symbolic length, as in batch=2")
      ->allow_extra_args(false)
      ->type_name("NAME=LENGTHS");
}

void add_calls_option(CLI::App& command, std::optional<int>& calls) {
  command
      .add_option("--calls", calls,
                  "How many calls to make on a model; an input may be given once for each")
      ->check(CLI::Range(1, kMostGivenCalls))
      ->type_name("N");
}

void add_call_options(CLI::App& command, api::CallOptions& options) {
  add_model_input_options(command, options);
  add_calls_option(command, options.calls);
  add_signature_option(command, options.signature, "the first");
}

Strings joined_cases(const Strings& arguments) {
  Strings cases;
  bool after_then = false;
  for (const std::string& argument : arguments) {
    std::error_code too_long_for_a_path;
    const bool is_setting = argument.find('=') < argument.find_first_of(" /") &&
                            !std::filesystem::exists(argument, too_long_for_a_path);
    if (!cases.empty() && (is_setting || after_then || argument == "then")) {
      cases.back() += " " + argument;
    } else {
      cases.push_back(argument);
    }
    after_then = argument == "then";
  }
  return cases;
}

}  // namespace opdiff
