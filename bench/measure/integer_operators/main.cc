// Compares each integer builtin with four TFLite runtimes, bit for bit, under their profiles.
//   integer_operators CASES [STAGE...]
// It prints a row for each stage, and to stderr the line of each case that is not equal.

#include <rapidcheck/Random.h>

#include <iostream>

#include "fuzz/case/line.h"
#include "fuzz/ops/builtins/builtins.h"
#include "harness/campaign/pack.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/setup/prepared_target.h"

namespace opdiff {
namespace {

constexpr int64_t kCasesInAModel = 50;

struct Runtime {
  Runtime(const std::string& name, Profile own)
      : profile(own), target(PreparedTarget(TargetName::parse(name)).make_target()) {}

  Profile profile;
  std::unique_ptr<Target> target;
};

struct Tally {
  int64_t equal = 0;
  int64_t different = 0;
  int64_t failed = 0;  // refused or crashed, though the profile computes it
};

void compare(Runtime& runtime, const std::vector<Case>& cases, Tally& tally) {
  std::vector<const Case*> able;
  std::vector<std::vector<Tensors>> expected;
  for (const Case& test : cases) {
    auto outputs = evaluate_if_able(test.graph, test.calls, runtime.profile);
    if (!outputs) continue;
    able.push_back(&test);
    expected.push_back(std::move(*outputs));
  }
  const std::vector<EarlierRun> runs = run_packed(able, *runtime.target, Seconds(60));
  for (size_t k = 0; k < runs.size(); ++k) {
    if (runs[k].execution.outputs == expected[k]) {
      ++tally.equal;
      continue;
    }
    const std::optional<Failure>& failure = runs[k].execution.failure;
    ++(failure ? tally.failed : tally.different);
    std::cerr << fmt::format("{} | {} | {}\n", name_of(runtime.profile), able[k]->line,
                             failure ? join(split(failure->message, '\n'), " ") : "differs");
  }
}

// Empty if the operator has no integer form.
std::vector<Tally> measure(const StageKind& kind, int64_t count, std::vector<Runtime>& runtimes) {
  std::vector<Tally> tallies(runtimes.size());
  std::vector<Case> cases;
  for (int64_t number = 0; number < count; ++number) {
    Draw draw([random = rc::Random(number)]() mutable { return random.next(); });
    std::optional<Spec> spec = draw_builtin_case(draw, kind, kQuantizedTypes);
    if (!spec) return {};
    spec->common.set("seed", number);
    // Another seed has other scales, which a kernel may not take.
    if (std::optional<BuiltCase> built = build_if_valid(*spec)) {
      cases.push_back(std::move(built->test));
      cases.back().line = to_line(*spec);
    } else {
      ++count;
    }
    if (std::ssize(cases) < kCasesInAModel && number + 1 < count) continue;
    for (size_t k = 0; k < runtimes.size(); ++k) compare(runtimes[k], cases, tallies[k]);
    cases.clear();
  }
  return tallies;
}

int run(const Strings& arguments) {
  OPDIFF_REQUIRE(!arguments.empty(), "usage: integer_operators CASES [STAGE...]");
  std::vector<Runtime> runtimes;
  runtimes.emplace_back("litert:kernels=reference", Profile::kLitert);
  runtimes.emplace_back("litert:kernels=optimized", Profile::kLitertOptimized);
  runtimes.emplace_back("litert", Profile::kXnnpack);
  runtimes.emplace_back("tflm", Profile::kTflm);
  std::cout << "Each cell has the cases that are equal, that differ, and that do not run.\n"
               "| Stage | litert | litert-optimized | xnnpack | tflm |\n|---|---|---|---|---|\n";
  bool are_all_equal = true;
  for (const StageKind& kind : all_stage_kinds()) {
    if (!kind.draw || (arguments.size() > 1 && !contains(arguments, kind.name))) continue;
    Strings cells;
    for (const Tally& tally : measure(kind, parse_int(arguments[0]), runtimes)) {
      cells.push_back(fmt::format("{}, {}, {}", tally.equal, tally.different, tally.failed));
      are_all_equal = are_all_equal && tally.different + tally.failed == 0;
    }
    if (!cells.empty())
      std::cout << fmt::format("| {} | {} |\n", kind.name, join(cells, " | ")) << std::flush;
  }
  return are_all_equal ? 0 : 1;
}

}  // namespace
}  // namespace opdiff

int main(int count, char** words) try {
  return opdiff::run({words + 1, words + count});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
