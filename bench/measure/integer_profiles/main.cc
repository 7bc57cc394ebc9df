// Compares the reference with four TFLite runtimes, bit for bit, under their profiles.
//   integer_profiles CASES [STAGE...]      generated cases of each integer builtin
//   integer_profiles CALLS MODEL.tflite...  every tensor of whole models
// It prints a row for each stage or model, and to stderr each case that is not equal.

#include <rapidcheck/Random.h>

#include <iostream>

#include "fuzz/case/line.h"
#include "fuzz/ops/builtins/builtins.h"
#include "golden/export/layers.h"
#include "harness/api/model_calls.h"
#include "harness/campaign/pack.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/interpreter/evaluator.h"
#include "targets/formats/model_source.h"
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
  // A runtime may lack a whole type, so each type goes in models of its own.
  std::map<ElementType, std::vector<Case>> waiting;
  std::set<std::pair<Profile, ElementType>> lacking;
  const auto compare_waiting = [&](ElementType type) {
    const std::vector<Case> cases = std::exchange(waiting[type], {});
    for (size_t k = 0; k < runtimes.size(); ++k) {
      if (lacking.contains({runtimes[k].profile, type})) continue;
      Tally own;
      compare(runtimes[k], cases, own);
      if (own.failed > 0 && own.equal + own.different == 0) {
        lacking.emplace(runtimes[k].profile, type);
        continue;
      }
      for (const auto part : {&Tally::equal, &Tally::different, &Tally::failed})
        tallies[k].*part += own.*part;
    }
  };
  for (int64_t number = 0; count > 0; ++number) {
    Draw draw([random = rc::Random(number)]() mutable { return random.next(); });
    std::optional<Spec> spec = draw_builtin_case(draw, kind, kQuantizedTypes);
    if (!spec) return {};
    spec->common.set("seed", number);
    // Another seed has other scales, which a kernel may not take.
    std::optional<BuiltCase> built = build_if_valid(*spec);
    if (!built) continue;
    --count;
    built->test.line = to_line(*spec);
    waiting[spec->type()].push_back(std::move(built->test));
    if (std::ssize(waiting[spec->type()]) == kCasesInAModel) compare_waiting(spec->type());
  }
  std::ranges::for_each(kQuantizedTypes, compare_waiting);
  return tallies;
}

// XNNPACK keeps its tensors to itself unless they are outputs, which changes what it fuses. So it
// gets the model as it is.
std::vector<Tally> measure(const Path& file, int calls, std::vector<Runtime>& runtimes) {
  const std::unique_ptr<ModelSource> source = open_model(file);
  const Case untouched{source->graph(), api::chosen_calls(source->graph(), {{}, calls}).calls,
                       source->bytes()};
  Case exposed{untouched.graph, untouched.calls};
  exposed.graph.outputs.clear();
  for (const Layer& layer : layers_of(untouched))
    exposed.graph.outputs.push_back(exposed.graph.declaration(layer.name).as_port(layer.name));
  std::vector<Tally> tallies;
  for (const Runtime& runtime : runtimes) {
    const Case& test = runtime.profile == Profile::kXnnpack ? untouched : exposed;
    const Execution execution = runtime.target->execute(test, Seconds(600));
    const auto expected = evaluate_if_able(test.graph, test.calls, runtime.profile);
    Tally& tally = tallies.emplace_back();
    if (execution.failure || !expected) {
      tally.failed = calls;
      std::cerr << fmt::format(
          "{} | {} | {}\n", name_of(runtime.profile), file.string(),
          execution.failure ? execution.failure->message : "not in the profile");
      continue;
    }
    for (int call = 0; call < calls; ++call)
      ++(execution.outputs[call] == (*expected)[call] ? tally.equal : tally.different);
  }
  return tallies;
}

// Campaigns do not draw the 8x8->8 kernel, since it has only this one form.
StageKind narrow_lstm_stage() {
  StageKind kind = stage_kind("tfl.lstm");
  kind.draw = [](Draw& draw, ElementType /*type*/, Stage& stage) {
    for (const char* key :
         {"narrow", "cifg", "layer_norm", "projection", "projection_bias", "bias"})
      stage.set(key, 1);
    stage.set("operator", "cell");
    stage.set("cell_power", -15);
    for (const char* key : {"batch", "input", "hidden", "width"})
      stage.set(key, draw.between(1, 12));
  };
  return kind;
}

int run(const Strings& arguments) {
  OPDIFF_REQUIRE(!arguments.empty(), "usage: integer_profiles COUNT [STAGE or MODEL.tflite...]");
  std::vector<Runtime> runtimes;
  runtimes.emplace_back("litert:kernels=reference", Profile::kLitert);
  runtimes.emplace_back("litert:kernels=optimized", Profile::kLitertOptimized);
  runtimes.emplace_back("litert", Profile::kXnnpack);
  runtimes.emplace_back("tflm", Profile::kTflm);
  std::cout << "Each cell has the cases that are equal, that differ, and that do not run.\n"
               "| Of | litert | litert-optimized | xnnpack | tflm |\n|---|---|---|---|---|\n";
  bool are_all_equal = true;
  const auto print_row = [&](const std::string& name, const std::vector<Tally>& tallies) {
    Strings cells;
    for (const Tally& tally : tallies) {
      cells.push_back(fmt::format("{}, {}, {}", tally.equal, tally.different, tally.failed));
      are_all_equal = are_all_equal && tally.different + tally.failed == 0;
    }
    if (!cells.empty())
      std::cout << fmt::format("| {} | {} |\n", name, join(cells, " | ")) << std::flush;
  };
  const auto count = static_cast<int>(parse_int(arguments[0]));
  for (const Path path : arguments) {
    if (path.extension() == ".tflite") print_row(path.stem(), measure(path, count, runtimes));
  }
  std::vector<StageKind> kinds(all_stage_kinds().begin(), all_stage_kinds().end());
  kinds.push_back(narrow_lstm_stage());
  for (const StageKind& kind : kinds) {
    if (kind.draw && (arguments.size() == 1 || contains(arguments, kind.name)))
      print_row(kind.name, measure(kind, count, runtimes));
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
