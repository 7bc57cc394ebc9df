#include "harness/diagnose/shrink.h"

#include "fuzz/shrink/simplify.h"
#include "harness/diagnose/greedy_shrinker.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

std::vector<Spec> simpler_than(const Trial& trial) {
  if (!trial.spec) return {};
  std::vector<Spec> specs = simplifications(*trial.spec, trial.built.shapes);
  if (trial.spec->common.has("seed"))
    specs.insert(specs.begin(), *trial.spec)->common.erase("seed");
  return specs;
}

// A case line, whose candidates are edits of its spec. Passes go on until one changes nothing.
class ShrinkableLine final : public Shrinkable {
 public:
  ShrinkableLine(const Trial& start, CachedRunner& runner, const SameCause& same_cause, int seeds)
      : current(&start),
        runner_(runner),
        same_cause_(same_cause),
        seeds_(seeds),
        specs_(simpler_than(start)),
        tried_{start.title} {}

  bool begin_pass(bool last_pass_shrank) override {
    return last_pass_shrank && !runner_.out_of_time();
  }
  [[nodiscard]] size_t candidates() const override { return specs_.size(); }
  Step attempt(size_t candidate) override {
    const Trial* trial = runner_.attempt_for(specs_[candidate], same_cause_, seeds_);
    if (!trial || !tried_.insert(trial->title).second || !same_cause_(*trial))
      return Step::kRejected;
    const bool has_same_stages = trial->traits.ops == current->traits.ops;
    current = trial;
    specs_ = simpler_than(*trial);
    return has_same_stages ? Step::kTaken : Step::kTakenAndRestart;
  }

  const Trial* current;

 private:
  CachedRunner& runner_;
  const SameCause& same_cause_;
  int seeds_;
  std::vector<Spec> specs_;
  std::set<std::string> tried_;
};

}  // namespace

const Trial& shrink(const Trial& start, CachedRunner& runner, const SameCause& same_cause,
                    int seeds) {
  ShrinkableLine line(start, runner, same_cause, seeds);
  shrink_greedily(line);
  return *line.current;
}

Trials run_each(const std::vector<Spec>& specs, CachedRunner& runner, const SameCause& same_cause,
                int seeds) {
  Trials trials;
  for (const Spec& spec : specs) {
    const Trial* trial = runner.attempt_for(spec, same_cause, seeds);
    if (trial && !contains(trials, trial)) trials.push_back(trial);
  }
  return trials;
}

Trials reseeded(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                size_t wanted, size_t tries) {
  Trials trials;
  if (!shrunk.spec) return trials;
  Spec spec = *shrunk.spec;
  for (size_t seed = 1000; trials.size() < wanted && seed < 1000 + tries; ++seed) {
    spec.common.set("seed", seed);
    const Trial* trial = runner.attempt(spec);
    if (trial && same_cause(*trial)) trials.push_back(trial);
  }
  return trials;
}

Trials those_of(Trials trials, const SameCause& test) {
  std::erase_if(trials, [&](const Trial* trial) { return !test(*trial); });
  return trials;
}

}  // namespace opdiff
