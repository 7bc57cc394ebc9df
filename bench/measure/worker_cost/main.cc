// worker_cost TARGET COUNT: the CPU time that it takes to run each of the first cases of a default
// campaign, with no reference and no diagnosis.

#include <unistd.h>

#include <ctime>
#include <fstream>

#include "fuzz/case/build.h"
#include "fuzz/generate/generate.h"
#include "reference_ops/core/text.h"
#include "targets/formats/model_file.h"
#include "targets/setup/prepared_target.h"

namespace {

using namespace opdiff;

double own_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

// Of all processes below this one, and of those that they have waited for.
double seconds_below(int pid) {
  double ticks = 0;
  double deeper = 0;
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
  for (int child = 0; children >> child;) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", child)), line);
    const Strings fields = split(line.substr(line.rfind(')') + 2), ' ');
    for (const int time_field : {11, 12, 13, 14}) ticks += std::stod(fields.at(time_field));
    deeper += seconds_below(child);
  }
  return deeper + ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

int main(int argc, char** argv) try {
  OPDIFF_REQUIRE(argc == 3, "usage: worker_cost TARGET COUNT");
  std::vector<Case> cases;
  for (int64_t i = 0; i < parse_int(argv[2]); ++i)
    cases.push_back(build(campaign_case(0, i, {})).test);
  const auto report = [&](std::string_view what, double seconds) {
    fmt::print("{:7.0f} us for each case: {}\n", 1e6 * seconds / std::ssize(cases), what);
  };
  double start = own_seconds();
  for (const Case& test : cases) model_of(test);
  report("writing the model", own_seconds() - start);

  const auto target = PreparedTarget(TargetName::parse(argv[1])).make_target();
  target->version();
  start = own_seconds();
  double worker_start = seconds_below(getpid());
  int crashes = 0;
  for (const Case& test : cases) {
    const std::optional<Failure> failure = target->execute(test, Seconds(10)).failure;
    crashes += failure && failure->kind == Failure::Kind::kCrash ? 1 : 0;
  }
  report("opdiff, with that writing", own_seconds() - start);
  report(fmt::format("the worker, with {} crashes", crashes),
         seconds_below(getpid()) - worker_start);

  constexpr int kRestarts = 50;
  worker_start = seconds_below(getpid());
  for (int k = 0; k < kRestarts; ++k) {
    target->restart();
    target->execute(cases.at(0), Seconds(10));
  }
  fmt::print("{:7.0f} us for a restart of the worker and its first case\n",
             1e6 * (seconds_below(getpid()) - worker_start) / kRestarts);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 2;
}
