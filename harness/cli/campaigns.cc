#include <CLI/CLI.hpp>
#include <charconv>

#include "fuzz/generate/op_words.h"
#include "harness/api/campaign.h"
#include "harness/cli/shared_options.h"

namespace opdiff {
namespace {

// CLI11 would also take a negative number, and wrap it around.
uint64_t parse_seed(std::string_view text) {
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  OPDIFF_REQUIRE(error == std::errc() && end == text.end(),
                 "--seed must be a whole number from 0 to 2^64 - 1, but is '{}'", text);
  return seed;
}

}  // namespace

void add_test(Commands& commands) {
  auto& options = commands.make<api::TestOptions>();
  auto& seed = commands.make<std::string>();
  seed = std::to_string(options.seed);
  Console& console = commands.console;
  CLI::App* command = commands.app.add_subcommand(
      "test", "Generate cases, judge backends on them, and write findings");
  add_judging_options(*command, options, kFailingOfAnyCase, console);
  CLI::Option* ops = command->add_option("--op", options.ops, "Only these operators")
                         ->delimiter(',')
                         ->type_name("OPS");
  // Listing the words takes milliseconds, which other commands must not pay.
  command->preparse_callback([ops](size_t /*arguments*/) {
    ops->description("Only these: " + join(op_words(), ", ") +
                     ", or an operator's own name, such as ReduceSum");
  });
  command->add_option("--type", options.types, "Only data of these types, such as int8,int16")
      ->delimiter(',')
      ->type_name("TYPES");
  command->add_flag("--realistic", options.realistic,
                    "Only cases that PyTorch's and Keras's exporters would write");
  command->add_option("--cases", options.cases, "Stop after this many cases, over all shards")
      ->type_name("N");
  command
      ->add_option("--time", options.time,
                   "Stop after this long on each target, such as 90s or 10m; 30s without --cases")
      ->type_name("TIME");
  command->add_option("--seed", seed, "Chooses the cases")->type_name("S")->capture_default_str();
  command
      ->add_option("--shard", options.shard,
                   "Run the Ith of N parts of the campaign, counting from 1")
      ->type_name("I/N");
  command->add_flag("--features", options.features,
                    "Print which features were right, wrong and refused");
  command->add_flag("--resume", options.resume,
                    "Go on with the campaign in the output folder, if there is one");
  commands.actions.emplace_back(command, [&] {
    options.seed = parse_seed(seed);
    return console.finish(api::test(options, console.callbacks(true)));
  });
}

void add_run(Commands& commands) {
  auto& options = commands.make<api::RunOptions>();
  Console& console = commands.console;
  CLI::App* command = commands.app.add_subcommand("run", "Judge backends on the given cases");
  command
      ->add_option("CASE", options.cases,
                   "A case line such as 'gru t=3 hidden=17', a folder in ONNX's test layout, or a "
                   "model file with --input")
      ->required();
  add_judging_options(*command, options, kFailingOfOwnCase, console);
  add_call_options(*command, options);
  // Otherwise it would take the cases that follow it.
  command->get_option("--target")->allow_extra_args(false);
  commands.actions.emplace_back(command, [&] {
    options.cases = joined_cases(options.cases);
    return console.finish(api::run(options, console.callbacks()));
  });
}

}  // namespace opdiff
