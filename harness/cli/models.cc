#include <CLI/CLI.hpp>

#include "harness/api/evaluate.h"
#include "harness/api/model.h"
#include "harness/cli/shared_options.h"
#include "reference_ops/core/profile.h"

namespace opdiff {

void add_eval(Commands& commands) {
  auto& options = commands.make<api::EvalOptions>();
  Console& console = commands.console;
  CLI::App* command =
      commands.app.add_subcommand("eval", "Compute a model's outputs with the reference alone");
  command->add_option("MODEL", options.model, "An ONNX or TFLite file")->required();
  command
      ->add_option("--input", options.inputs,
                   "An input from a .npy or .pb file, or a .npz file of several")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  add_signature_option(*command, options.signature, "the first");
  Strings profiles{"spec", "onnx-reference"};
  profiles.insert(profiles.end(), kProfileNames.begin(), kProfileNames.end());
  command
      ->add_option("--profile", options.profile,
                   "The reading of ONNX, or TFLite's integer arithmetic")
      ->check(CLI::IsMember(profiles))
      ->capture_default_str();
  command->add_option("--threads", options.threads, "How many to compute with (default: all cores)")
      ->check(CLI::Range(1, 1024));
  command->add_option("--format", options.format, "Of the output files")
      ->check(CLI::IsMember(Strings{"npy", "pb"}))
      ->capture_default_str();
  const CLI::Option* output = command
                                  ->add_option("-o,--output", options.folder.emplace(),
                                               "Where output_0.npy and the others go")
                                  ->type_name("DIR");
  auto& describes = commands.make<bool>();
  command->add_flag("--describe", describes, "Only list the inputs and outputs");
  add_json_flag(*command, console);
  commands.actions.emplace_back(command, [&, output] {
    if (describes) return console.finish(api::describe_model(options));
    OPDIFF_REQUIRE(*output, "--output is required");
    return console.finish(api::evaluate(options));
  });
}

void add_check_and_fix(Commands& commands) {
  auto& options = commands.make<api::ModelOptions>();
  Console& console = commands.console;
  CLI::App* check = commands.app.add_subcommand(
      "check", "Find what fails in your model, and write reproducers without its weights");
  CLI::App* fix =
      commands.app.add_subcommand("fix", "Rewrite your model around what fails, and verify it");
  for (CLI::App* command : {check, fix}) {
    command
        ->add_option("MODEL", options.model,
                     "An ONNX or TFLite file of any operators, or a folder in ONNX's test layout")
        ->required();
    add_judging_options(*command, options, kFailingOfOwnCase, console);
    command->get_option("--target")->allow_extra_args(false);
    for (const char* name : {"--jobs", "--fail-fast", "--baseline"})
      command->remove_option(command->get_option(name));
    add_model_input_options(*command, options);
    command
        ->add_option("--time", options.time,
                     "Stop after about this long, and leave the rest of the model unverified")
        ->type_name("TIME")
        ->capture_default_str();
    add_signature_option(*command, options.signature, "all");
    command->get_option("--fail-on")
        ->description(
            "The outcomes that give exit status 1, or none; with unverified, an incomplete verdict "
            "does too");
    command
        ->add_option("--host", options.host,
                     "Computes what flows through the model; onnxruntime:opt=none or "
                     "litert:kernels=reference unless given")
        ->type_name("TARGET");
  }
  check->get_option("--output")->description("Where the findings go, and the results for `report`");
  check->get_option("--input")->description(
      "An input from a .npy or .pb file, a .npz file of several, or a folder of .npz files or "
      "data sets; generated unless given");
  check->get_option("--shape")->description(
      "A generated input's shape, as in x=1,3,64,64, or the values of a symbolic length, as in "
      "time=1,7,64");
  check
      ->add_option(
          "--expect", options.expect,
          "An output of the source framework, a .npz file of several, or a folder of them; "
          "tells whether the exporter or the backend is wrong")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE");
  fix->get_option("--target")->expected(1);
  add_calls_option(*check, options.calls);
  check->add_flag("--keep-weights", options.keep_weights,
                  "Write a reproducer with the real values, where the fault needs them");
  fix->remove_option(fix->get_option("--output"));
  fix->add_option("-o,--output", options.file, "Where the fixed model goes")
      ->required()
      ->type_name("FILE");
  commands.actions.emplace_back(
      check, [&] { return console.finish(api::check_targets(options, console.callbacks())); });
  commands.actions.emplace_back(
      fix, [&] { return console.finish(api::fix(options, console.callbacks())); });
}

}  // namespace opdiff
