// Prints the small cases of the catalogue: one plain case for each feature, and then those of a
// long campaign that greedily cover the most traits and pairs of traits. Given words of `--op`,
// it prints a few small cases for each of their operators outside the core families.
#include <queue>

#include "fuzz/case/features.h"
#include "fuzz/case/line.h"
#include "fuzz/case/traits.h"
#include "fuzz/generate/generate.h"
#include "fuzz/generate/op_words.h"
#include "fuzz/shrink/simplify.h"
#include "reference_ops/interpreter/graph_bounds.h"

namespace opdiff {
namespace {

constexpr uint64_t kCandidates = 40000;
constexpr double kWeightOfOneTrait = 40;  // against a pair
constexpr double kElementsThatHalveTheWorth = 20000;

struct Candidate {
  Spec spec;
  std::vector<size_t> singles{};
  std::vector<size_t> pairs{};
  double cost = 1;
};

// Kernels change their path at powers of two, and treat a remainder apart.
std::string size_class(int64_t size) {
  return size <= 2 ? std::to_string(size)
                   : fmt::format("2^{}{}", std::bit_width(static_cast<uint64_t>(size - 1)),
                                 size % 8 == 0 ? "" : " ragged");
}

// By stage; those of the whole case are under "".
std::map<std::string, Strings> traits_by_stage(const Spec& spec, const BuiltCase& built) {
  const Traits traits = traits_of(spec, built);
  std::map<std::string, Strings> all;
  for (const auto* plain : {&traits.settings, &traits.facts}) {
    for (const Trait& trait : *plain) {
      if (trait.role != Trait::Role::kAbsence) all[trait.op].push_back(trait.name);
    }
  }
  for (const auto& [trait, choice] : traits.choices)
    all[trait.op].push_back(trait.name + choice.name);
  for (const auto& [trait, size] : traits.sizes)
    all[trait.op].push_back(trait.name + size_class(size));
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    Strings& own = all[spec.stages[k].op];
    for (const Feature& feature : features_of(spec.stages[k])) own.push_back(feature.text());
    if (k > 0) own.push_back("after " + spec.stages[k - 1].op);
    if (k + 1 < spec.stages.size()) own.push_back("before " + spec.stages[k + 1].op);
  }
  return all;
}

// An element without a bound can show no fault.
bool is_bounded(const BuiltCase& built) {
  return std::ranges::all_of(
      bound_graph(built.test.graph, built.test.calls[0], {}), [](const Bound& bound) {
        return bound.exact() || std::ranges::all_of(bound.ranges(), &Interval::bounded);
      });
}

Candidate candidate_for(const Spec& spec) {
  const BuiltCase built = build(spec);
  Candidate candidate{spec};
  if (!is_bounded(built)) return candidate;
  int64_t elements = 0;
  for (const auto& constant : built.test.graph.constants) elements += constant.second.size();
  for (const Tensor& output : built.expected[0]) elements += output.size();
  candidate.cost +=
      static_cast<double>(elements * std::ssize(built.expected)) / kElementsThatHalveTheWorth;
  std::map<std::string, Strings> by_stage = traits_by_stage(spec, built);
  const Strings common = by_stage.extract("").mapped();
  const std::hash<std::string> hash;
  for (auto& [op, traits] : by_stage) {
    traits.insert(traits.end(), common.begin(), common.end());
    std::ranges::sort(traits);
    for (size_t a = 0; a < traits.size(); ++a) {
      candidate.singles.push_back(hash(op + traits[a]));
      for (size_t b = 0; b < a && !stage_kind(op).family.empty(); ++b)
        candidate.pairs.push_back(hash(op + traits[a] + traits[b]));
    }
  }
  return candidate;
}

class Cover {
 public:
  // A trait may have no effect in one case, so covering it again keeps a little of its worth.
  [[nodiscard]] double worth(const Candidate& candidate) {
    double sum = 0;
    for (const size_t key : candidate.singles) sum += std::ldexp(kWeightOfOneTrait, -times_[key]);
    for (const size_t key : candidate.pairs) sum += std::ldexp(1.0, -3 * times_[key]);
    return sum / candidate.cost;
  }

  void take(const Candidate& candidate) {
    for (const auto* keys : {&candidate.singles, &candidate.pairs}) {
      for (const size_t key : *keys) ++times_[key];
    }
    const std::string stem =
        fmt::format("{}-{}", name_of(candidate.spec.format()), candidate.spec.family());
    fmt::print("{}-{:03}: {}\n", stem, ++numbers_[stem], to_line(candidate.spec));
  }

 private:
  std::unordered_map<size_t, int> times_;
  std::map<std::string, int> numbers_;
};

void choose(Format format, size_t count) {
  const size_t features = all_features({}, format).size();
  std::vector<Candidate> candidates;
  std::priority_queue<std::pair<double, size_t>> by_worth;
  Cover cover;
  for (uint64_t i = 0; i < kCandidates; ++i) {
    const Candidate& candidate = candidates.emplace_back(
        candidate_for(campaign_case(0, i, {}, {.format = format, .generator_version = 1})));
    if (i < features) cover.take(candidate);
    if (i >= features) by_worth.emplace(cover.worth(candidate), i);
  }
  // A candidate's worth never rises, so one that is still on top after its update is the best.
  for (size_t taken = features; taken < count;) {
    const auto [before, i] = by_worth.top();
    by_worth.pop();
    const double now = cover.worth(candidates[i]);
    if (now < by_worth.top().first) {
      by_worth.emplace(now, i);
      continue;
    }
    cover.take(candidates[i]);
    ++taken;
  }
}

// What a case adds to the catalogue: its stages, a kind of data for each, and the features that
// change its result. It is empty if the case is large or cannot be judged.
std::set<std::string> points_of(const Spec& spec) {
  constexpr int64_t kMostElements = 600;
  const BuiltCase built = build(spec);
  const Tensor& result = built.expected[0][0];
  if (result.size() == 0 || result.size() + element_count(built.shapes[0]) > kMostElements ||
      built.expected.size() > 3 || !is_bounded(built))
    return {};
  const TypeInfo& type = info(spec.type());
  const std::string data = spec.type() == ElementType::kFloat32   ? "float32"
                           : !type.is_integer()                   ? ""
                           : type.bits < 32                       ? "narrow integers"
                           : spec.common.text("values") == "wide" ? "wide integers"
                                                                  : "";
  std::set<std::string> points;
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Stage& stage = spec.stages[k];
    points.insert(stage.op);
    if (!data.empty() && result.size() > 1) points.insert(stage.op + " " + data);
    for (const Feature& feature : features_of(stage)) {
      const std::optional<Spec> plainer = without_key(spec, k, feature.key);
      const std::optional<BuiltCase> other = plainer ? build_if_valid(*plainer) : std::nullopt;
      if (!other || other->expected != built.expected)
        points.insert(stage.op + " " + feature.text());
    }
  }
  return points;
}

void choose_for_family(const Family& family, Format format) {
  const Strings word{family.name};
  const uint64_t count = std::min<uint64_t>(3000, 200 + 40 * all_features(word, format).size());
  std::vector<std::pair<Spec, std::set<std::string>>> open;
  for (uint64_t i = 0; i < count; ++i) {
    const Spec spec = campaign_case(0, i, word, {format});
    // The word may also be that of a group.
    if (format == Format::kTflite || spec.family() == family.name)
      open.emplace_back(spec, points_of(spec));
  }
  std::string stem(without_prefix(family.name));
  std::ranges::replace(stem, '_', '-');
  for (int number = 1; !open.empty(); ++number) {
    const auto [spec, points] =
        *std::ranges::max_element(open, {}, [](const auto& each) { return each.second.size(); });
    if (points.empty()) return;
    fmt::print("{}-{}-{:03}: {}\n", name_of(format), stem, number, to_line(spec));
    for (auto& each : open) {
      for (const std::string& point : points) each.second.erase(point);
    }
  }
}

void choose_for_words(const Strings& words) {
  for (const Format format : {Format::kOnnx, Format::kTflite}) {
    for (const FamilyGroup& group : groups_named(words, format)) {
      for (const Family* family : group) {
        if (family->core_rank == 0) choose_for_family(*family, format);
      }
    }
  }
}

}  // namespace
}  // namespace opdiff

int main(int count, char** words) {
  try {
    if (count > 1) {
      opdiff::choose_for_words({words + 1, words + count});
      return 0;
    }
    opdiff::choose(opdiff::Format::kOnnx, 700);
    opdiff::choose(opdiff::Format::kTflite, 300);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
