#include "harness/api/bisect.h"

#include <CLI/CLI.hpp>

#include "harness/cli/shared_options.h"

namespace opdiff {

void add_bisect(Commands& commands) {
  auto& options = commands.make<api::BisectOptions>();
  auto& words = commands.make<Strings>();
  Console& console = commands.console;
  CLI::App* bisect = commands.app.add_subcommand(
      "bisect", "Find the release in which a case broke, was mended or became slower");
  bisect->add_option("CASE", words, "A case line, a finding's or a test's folder, or a model file")
      ->required();
  bisect->add_option("-t,--target", options.targets, "NAME[:key=value,...], without a version")
      ->required()
      ->expected(1)
      ->allow_extra_args(false)
      ->type_name("TARGET");
  bisect->add_option("--good", options.good, "A release without the fault; it may be the newer one")
      ->required()
      ->type_name("VERSION");
  bisect->add_option("--bad", options.bad, "A release with the fault")
      ->required()
      ->type_name("VERSION");
  bisect->add_flag("--any-failure", options.any_failure,
                   "Count every failure as bad, and not only the fault that --bad has");
  bisect->add_option("--timeout", options.timeout, "How long one load or one call may take")
      ->type_name("TIME");
  add_call_options(*bisect, options);
  add_tolerance_options(*bisect, options);
  add_profile_option(*bisect, options.profile);

  CLI::Option* metric =
      bisect
          ->add_option("--metric", options.metric,
                       "Look for a regression in this figure of `bench`")
          ->check(CLI::IsMember(Strings(kMetricNames.begin(), kMetricNames.end())));
  for (const char* flag : {"--any-failure", "--calls", "--rtol", "--atol", "--profile"})
    metric->excludes(bisect->get_option(flag));
  bisect->add_option("--threshold", options.threshold, "The least regression that counts")
      ->type_name("PERCENT")
      ->capture_default_str()
      ->needs(metric);
  bisect->add_option("--time", options.comparison_time, "For timing each release")
      ->type_name("TIME")
      ->capture_default_str()
      ->needs(metric);
  bisect->add_option("--threads", options.threads, "How many threads each release may use")
      ->capture_default_str()
      ->needs(metric);
  add_json_flag(*bisect, console);
  commands.actions.emplace_back(bisect, [&] {
    const Strings cases = joined_cases(words);
    OPDIFF_REQUIRE(cases.size() == 1, "`bisect` takes one case, but got {}", cases.size());
    options.test_case = cases[0];
    return console.finish(api::bisect(options, console.callbacks()));
  });
}

}  // namespace opdiff
