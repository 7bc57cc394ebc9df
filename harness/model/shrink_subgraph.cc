#include "harness/model/shrink_subgraph.h"

#include <bit>

#include "harness/diagnose/greedy_shrinker.h"
#include "harness/model/anonymize.h"

namespace opdiff {
namespace {

// Each candidate lacks one run of nodes, and each pass halves the length of the runs. They are
// counted from the end, since the nodes before a removed run need no newly captured inputs.
struct ShrinkableNodes final : Shrinkable {
  ShrinkableNodes(Ints all, const std::function<bool(const Ints&)>& test)
      : nodes(std::move(all)), still_fail(test) {}

  bool begin_pass(bool /*last_pass_shrank*/) override {
    run = std::min(run / 2, (std::ssize(nodes) + 1) / 2);
    return run > 0;
  }
  [[nodiscard]] size_t candidates() const override { return (std::ssize(nodes) + run - 1) / run; }
  Step attempt(size_t candidate) override {
    const int64_t end = std::ssize(nodes) - static_cast<int64_t>(candidate) * run;
    Ints fewer = nodes;
    fewer.erase(fewer.begin() + std::max<int64_t>(0, end - run), fewer.begin() + end);
    if (fewer.empty() || !still_fail(fewer)) return Step::kRejected;
    nodes = std::move(fewer);
    return Step::kTaken;
  }

  Ints nodes;
  const std::function<bool(const Ints&)>& still_fail;
  int64_t run = INT64_MAX;
};

// Each pass takes one length, and its candidates replace that length with 1, 2, 4 and so on.
struct ShrinkableLengths final : Shrinkable {
  static constexpr int64_t kLongestReplacement = 32;

  ShrinkableLengths(Trial start, const std::function<std::optional<Trial>(const Case&)>& test)
      : if_still_failing(test) {
    const Case& first = trail.emplace_back(std::move(start)).built.test;
    for (const NamedTensors* tensors : {&first.graph.constants, &first.calls.at(0)}) {
      for (const auto& entry : *tensors)
        lengths.insert(entry.second.shape().begin(), entry.second.shape().end());
    }
  }

  bool begin_pass(bool /*last_pass_shrank*/) override {
    if (lengths.empty()) return false;
    length = lengths.extract(lengths.begin()).value();
    return true;
  }
  [[nodiscard]] size_t candidates() const override {
    return std::bit_width<uint64_t>(std::clamp<int64_t>(length - 1, 0, kLongestReplacement));
  }
  Step attempt(size_t candidate) override {
    std::optional<Trial> smaller =
        if_still_failing(with_length(trail.back().built.test, length, int64_t{1} << candidate));
    if (!smaller) return Step::kRejected;
    trail.push_back(std::move(*smaller));
    length = 0;  // It no longer occurs in the case.
    return Step::kTaken;
  }

  const std::function<std::optional<Trial>(const Case&)>& if_still_failing;
  std::vector<Trial> trail;
  std::set<int64_t, std::greater<>> lengths;  // for the passes to come
  int64_t length = 0;
};

}  // namespace

Ints fewest_nodes(Ints nodes, const std::function<bool(const Ints&)>& still_fail) {
  ShrinkableNodes subject(std::move(nodes), still_fail);
  shrink_greedily(subject);
  return std::move(subject.nodes);
}

std::vector<Trial> shortest_lengths(
    Trial start, const std::function<std::optional<Trial>(const Case&)>& if_still_failing) {
  ShrinkableLengths subject(std::move(start), if_still_failing);
  shrink_greedily(subject);
  return std::move(subject.trail);
}

}  // namespace opdiff
