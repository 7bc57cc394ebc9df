#include "fuzz/generate/pairs_first.h"

#include <queue>

#include "fuzz/case/features.h"

namespace opdiff {
namespace {

// A feature by itself is its pair with itself.
using FeaturePairs = std::set<std::pair<Feature, Feature>>;

FeaturePairs pairs_in(const Spec& spec) {
  FeaturePairs pairs;
  for (const Stage& stage : spec.stages) {
    Features features = features_of(stage);
    if (!features.empty()) features.merge(forms_of(spec));
    for (auto first = features.begin(); first != features.end(); ++first) {
      for (auto second = first; second != features.end(); ++second) pairs.emplace(*first, *second);
    }
  }
  return pairs;
}

}  // namespace

std::vector<Spec> pairs_first(std::vector<Spec> specs) {
  std::vector<FeaturePairs> open;
  // By what each would add, as last counted; and of equals, the earliest. A count can only fall.
  std::priority_queue<std::pair<size_t, int64_t>> queue;
  for (const Spec& spec : specs) {
    open.push_back(pairs_in(spec));
    queue.emplace(open.back().size(), 1 - std::ssize(open));
  }
  FeaturePairs covered;
  std::vector<Spec> ordered;
  while (!queue.empty()) {
    const auto [count, negated] = queue.top();
    queue.pop();
    FeaturePairs& own = open[-negated];
    std::erase_if(own, [&](const auto& pair) { return covered.contains(pair); });
    if (own.size() < count) {
      queue.emplace(own.size(), negated);
      continue;
    }
    covered.merge(own);
    ordered.push_back(std::move(specs[-negated]));
  }
  return ordered;
}

}  // namespace opdiff
