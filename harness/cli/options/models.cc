#include "harness/cli/options/options.h"
#include "reference_ops/core/profile.h"

namespace opdiff {

Actions add_eval(CLI::App& app, EvalOptions& options) {
  CLI::App* command =
      app.add_subcommand("eval", "Compute a model's outputs with the reference alone");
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
  command->add_option("--format", options.format, "Of the output files")
      ->check(CLI::IsMember({"npy", "pb"}))
      ->capture_default_str();
  command->add_option("-o,--output", options.folder, "Where output_0.npy and the others go")
      ->required()
      ->type_name("DIR");
  add_json_flag(*command, options.json);
  return {{command, [&] { return eval_command(options); }}};
}

Actions add_check_and_fix(CLI::App& app, ModelOptions& options) {
  CLI::App* check = app.add_subcommand(
      "check", "Find what fails in your model, and write reproducers without its weights");
  CLI::App* fix = app.add_subcommand("fix", "Rewrite your model around what fails, and verify it");
  for (CLI::App* command : {check, fix}) {
    command
        ->add_option("MODEL", options.model,
                     "An ONNX or TFLite file of any operators, or a folder in ONNX's test layout")
        ->required();
    add_judging_options(*command, options, "mismatch,imprecise,crash,timeout,refused,fallback");
    command->get_option("--target")->expected(1)->allow_extra_args(false);
    for (const char* name : {"--jobs", "--fail-fast", "--baseline"})
      command->remove_option(command->get_option(name));
    add_model_input_options(*command, options);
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
  check->get_option("--output")->description("Where the findings go");
  check->add_flag("--keep-weights", options.keep_weights,
                  "Write a reproducer with the real values, where the fault needs them");
  fix->remove_option(fix->get_option("--output"));
  fix->add_option("-o,--output", options.file, "Where the fixed model goes")
      ->required()
      ->type_name("FILE");
  return {{check, [&] { return check_command(options); }},
          {fix, [&] { return fix_command(options); }}};
}

}  // namespace opdiff
