#include "harness/diagnose/shrink.h"

#include "fuzz/shrink/simplify.h"
#include "fuzz/shrink/vary.h"
#include "harness/diagnose/greedy_shrinker.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

std::vector<Spec> simpler_than(const Trial& trial) {
  return trial.spec ? simplifications(*trial.spec, trial.built.shapes) : std::vector<Spec>{};
}

std::vector<Spec> simpler_at_its_rank(const Trial& trial) {
  const auto rank = [](const Spec& spec) { return spec.stages[0].ints("shape").size(); };
  std::vector<Spec> specs = simpler_than(trial);
  std::erase_if(specs, [&](const Spec& spec) {
    if (spec.stages.size() != trial.spec->stages.size()) return false;
    // A delegate takes its nodes before the first call. So an edit that moves the longer axes of a
    // later call into the first one could cause another fallback.
    const bool lengthens = spec.common != trial.spec->common && spec.stages != trial.spec->stages;
    return lengthens || rank(spec) < rank(*trial.spec);
  });
  return specs;
}

bool has_the_features_of(const Spec& spec, const Spec& other) {
  Features wanted = features_in(other);
  std::erase_if(wanted, [](const Feature& each) { return flags_of(each).is_required; });
  return std::ranges::includes(features_in(spec), wanted);
}

using Simplifier = std::vector<Spec> (*)(const Trial&);

// A case line, whose candidates are edits of its spec. Passes go on until one changes nothing.
class ShrinkableLine final : public Shrinkable {
 public:
  ShrinkableLine(Simplifier simplify, const Trial& start, CachedRunner& runner,
                 const SameCause& same_cause)
      : trail{&start},
        simplify_(simplify),
        runner_(runner),
        same_cause_(same_cause),
        specs_(simplify(start)),
        tried_{start.title} {}

  bool begin_pass(bool last_pass_shrank) override {
    return last_pass_shrank && !runner_.out_of_time();
  }
  [[nodiscard]] size_t candidates() const override { return specs_.size(); }
  Step attempt(size_t candidate) override {
    const Trial* trial = runner_.attempt_for(specs_[candidate], same_cause_);
    if (!trial || !tried_.insert(trial->title).second || !same_cause_(*trial))
      return Step::kRejected;
    const bool has_same_stages = trial->traits.ops == trail.back()->traits.ops;
    trail.push_back(trial);
    specs_ = simplify_(*trial);
    return has_same_stages ? Step::kTaken : Step::kTakenAndRestart;
  }

  Trials trail;

 private:
  Simplifier simplify_;
  CachedRunner& runner_;
  const SameCause& same_cause_;
  std::vector<Spec> specs_;
  std::set<std::string> tried_;
};

Trials shrink_by(Simplifier simplify, const Trial& start, CachedRunner& runner,
                 const SameCause& same_cause) {
  ShrinkableLine line(simplify, start, runner, same_cause);
  shrink_greedily(line);
  return line.trail;
}

Trials run_neighbours(const std::vector<Spec>& specs, const Trial& shrunk, CachedRunner& runner,
                      const SameCause& same_cause) {
  Trials trials;
  for (const Spec& spec : specs) {
    const Trial* trial = runner.attempt_for(spec, same_cause);
    if (trial && trial->title != shrunk.title && !contains(trials, trial)) trials.push_back(trial);
  }
  return trials;
}

}  // namespace

Trials shrink(const Trial& start, CachedRunner& runner, const SameCause& same_cause) {
  return shrink_by(simpler_than, start, runner, same_cause);
}

Trials shrink_rank_last(const Trial& start, CachedRunner& runner, const SameCause& same_cause) {
  Trials trail = shrink_by(simpler_at_its_rank, start, runner, same_cause);
  const Trial& kept = *trail.back();
  const Trials lower = shrink(kept, runner, same_cause);
  if (kept.spec && has_the_features_of(*lower.back()->spec, *kept.spec))
    trail.insert(trail.end(), lower.begin() + 1, lower.end());
  return trail;
}

Trials simpler_neighbours(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause) {
  return run_neighbours(simpler_than(shrunk), shrunk, runner, same_cause);
}

Trials all_neighbours(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause) {
  std::vector<Spec> specs = simpler_than(shrunk);
  if (shrunk.spec) append(specs, variations(*shrunk.spec));
  return run_neighbours(specs, shrunk, runner, same_cause);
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
