#include "harness/diagnose/shrink.h"

#include "fuzz/case/features.h"
#include "fuzz/shrink/simplify.h"
#include "fuzz/shrink/vary.h"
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
    // Nodes are placed before a later call can bring its longer axes.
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

Trials shrink_by(std::vector<Spec> (&simpler)(const Trial&), const Trial& start,
                 CachedRunner& runner, const SameCause& same_cause) {
  Trials trail{&start};
  std::set<std::string> tried{start.title};
  for (bool progress = true; progress && !runner.out_of_time();) {
    progress = false;
    std::vector<Spec> candidates = simpler(*trail.back());
    // After a success the list is new, but the place in it is kept: what just failed to
    // simplify the case will most likely fail again, and can wait for the next pass.
    for (size_t i = 0; i < candidates.size();) {
      const Trial* trial = runner.attempt_for(candidates[i], same_cause);
      if (trial && tried.insert(trial->title).second && same_cause(*trial)) {
        if (trial->traits.ops != trail.back()->traits.ops) i = 0;
        trail.push_back(trial);
        candidates = simpler(*trial);
        progress = true;
      } else {
        ++i;
      }
    }
  }
  return trail;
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

Trials neighbours_of(const Trial& shrunk, CachedRunner& runner, const SameCause& same_cause,
                     bool with_variations) {
  std::vector<Spec> specs = simpler_than(shrunk);
  if (shrunk.spec && with_variations) append(specs, variations(*shrunk.spec));
  Trials trials;
  for (const Spec& spec : specs) {
    const Trial* trial = runner.attempt_for(spec, same_cause);
    if (trial && trial->title != shrunk.title && !contains(trials, trial)) trials.push_back(trial);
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

Finding make_finding(const Trial& failed, const Trial& shrunk, const Trials& showing,
                     const Trials& passing, const CachedRunner& runner) {
  Finding finding{shrunk, failed.title, shrunk.outcome};
  finding.families = {shrunk.family()};
  finding.shrunk = !shrunk.spec || !runner.out_of_time();
  if (!shrunk.spec) return finding;
  constexpr int64_t kMostElementsOfAPicture = 4096;
  const Trial* widest = &shrunk;
  for (const Trial* trial : showing) {
    const int64_t elements = trial->output_elements();
    if (!trial->deviations.empty() && !trial->deviations[0].positions.empty() &&
        elements > widest->output_elements() && elements <= kMostElementsOfAPicture)
      widest = trial;
  }
  if (widest != &shrunk) finding.widest = *widest;
  std::vector<Traits> passing_traits;
  for (const Trial* trial : passing) passing_traits.push_back(trial->traits);
  Trigger& trigger =
      finding.triggers.emplace_back(*shrunk.spec, shrunk.traits, std::move(passing_traits));
  std::vector<Traits> shown;
  for (const Trial* trial : showing) shown.push_back(trial->traits);
  trigger.admit(shown);
  return finding;
}

}  // namespace opdiff
