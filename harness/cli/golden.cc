#include "harness/api/golden.h"

#include <CLI/CLI.hpp>

#include "harness/cli/shared_options.h"
#include "reference_ops/core/text.h"

namespace opdiff {

void add_golden(Commands& commands) {
  auto& options = commands.make<api::GoldenOptions>();
  auto& words = commands.make<Strings>();
  Console& console = commands.console;
  CLI::App* golden =
      commands.app.add_subcommand("golden", "Verify, extend or export a catalogue of golden cases")
          ->require_subcommand(1);
  CLI::App* verify = golden->add_subcommand(
      "verify", "Recompute every digest; with -t, judge backends on the cases");
  add_judging_options(*verify, options, kFailingOfAnyCase, console);
  verify->get_option("--target")->required(false);
  CLI::App* list = golden->add_subcommand("list", "List the entries");
  list->add_option("-t,--target", options.targets, "Only entries in this target's format")
      ->expected(1)
      ->type_name("TARGET");
  list->add_option("--op", options.ops, "Only entries of these operators, as for `test`")
      ->delimiter(',')
      ->type_name("OPS");
  CLI::App* regen =
      golden->add_subcommand("regen", "Rewrite the digests, and list the entries that change");
  CLI::App* add = golden->add_subcommand("add", "Add a case");
  add->add_option("CASE", words, "A case line, a finding's or a test's folder, or a model file")
      ->required();
  add_call_options(*add, options);
  add->add_option("--name", options.name, "Of the entry: lower-case letters, digits and hyphens");
  CLI::App* exporting = golden->add_subcommand("export", "Write the cases for use without opdiff");
  exporting->add_option("-o,--output", options.folder, "Where they go")
      ->required()
      ->type_name("DIR");
  exporting
      ->add_option("--format", options.forms,
                   "ONNX's test layout, .npy files, raw files or a C header; all unless given")
      ->delimiter(',')
      ->check(CLI::IsMember(Strings{"layout", "npy", "raw", "c"}));
  add_profile_option(*exporting, options.profile);
  exporting->add_flag(
      "--layers", options.layers,
      "Also write every node's results, so that a device can name the first wrong one");
  add_tolerance_options(*exporting, options);
  exporting
      ->add_option(
          "--header-case-bytes", options.header_case_bytes,
          "The most that one case may take in the C header; 32768 for a case line unless given")
      ->check(CLI::PositiveNumber)
      ->type_name("N");
  for (CLI::App* command : {verify, list, regen, add, exporting}) {
    command->add_option("--dir", options.catalogue, "Your own catalogue, in place of opdiff's")
        ->type_name("CATALOGUE");
    if (command != verify) add_json_flag(*command, console);
  }
  for (CLI::App* command : {verify, list, exporting}) {
    command
        ->add_option("--only", options.only, "Only entries with such names, as in 'tflite-lstm-*'")
        ->delimiter(',')
        ->type_name("PATTERNS");
  }
  commands.actions.emplace_back(verify, [&] {
    return options.targets.empty()
               ? console.finish(api::golden_verify(options))
               : console.finish(api::golden_judge(options, console.callbacks()));
  });
  commands.actions.emplace_back(list, [&] { return console.finish(api::golden_list(options)); });
  commands.actions.emplace_back(regen,
                                [&] { return console.finish(api::golden_regenerate(options)); });
  commands.actions.emplace_back(add, [&] {
    options.source = join(words, " ");
    return console.finish(api::golden_add(options));
  });
  commands.actions.emplace_back(exporting,
                                [&] { return console.finish(api::golden_export(options)); });
}

}  // namespace opdiff
