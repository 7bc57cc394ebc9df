#include "fuzz/generate/similar.h"

#include <rapidcheck/Random.h>

#include <mutex>

#include "fuzz/generate/family.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/shrink/vary.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

constexpr size_t kDrawsOfAFamily = 300;
constexpr int64_t kLongestShortAxis = 6;

Draw fixed_draw(uint64_t key) {
  return Draw(
      [random = rc::Random(rc::Random::Key{key, 0, 4, 0})]() mutable { return random.next(); });
}

// Stages of this kind from its family's generator. Empty if it only stands beside other stages.
const std::vector<Stage>& drawn_stages(const StageKind& kind) {
  static std::mutex mutex;
  static std::map<std::string, std::vector<Stage>> by_name;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = by_name.try_emplace(kind.name);
  const Family* family = is_new ? find_family(kind.family) : nullptr;
  if (!family || !family->in(format_of(kind.name)).single) return entry->second;
  for (size_t i = 0; i < kDrawsOfAFamily; ++i) {
    Draw draw = fixed_draw(i);
    const Spec spec = family->in(format_of(kind.name)).single(draw);
    if (spec.stages.size() == 1 && spec.stages[0].op == kind.name)
      entry->second.push_back(spec.stages[0]);
  }
  return entry->second;
}

// Gives the drawn stage the optional keys of `model`, and no others. It keeps its own lists, and
// its own permutation if it `may_add_one`, since that is no feature but another way to write the
// stage.
void take_features(Stage& drawn, const Stage& model, bool may_add_one) {
  if (drawn.has("axes") && !model.has("axes") && find_key(drawn.keys(), "axes") &&
      !find_key(drawn.keys(), "axes")->is_required)
    spell_out_axes(drawn, drawn.ints("shape"));
  for (const Key& key : model.keys()) {
    const bool is_list = key.kind == ValueKind::kInts || key.kind == ValueKind::kFloats ||
                         (key.kind == ValueKind::kWords && key.is_feature);
    const bool keeps_own = is_list ? model.has(key.name) || key.is_required ||
                                         (may_add_one && key.layout == KeyLayout::kPermutation)
                                   : key.is_required && key.role == KeyRole::kSize;
    if (keeps_own && (drawn.has(key.name) || key.is_required)) continue;
    if (model.has(key.name)) {
      drawn.set(key.name, model.text(key.name));
    } else if (!key.is_required) {
      drawn.erase(key.name);
    }
  }
}

// Makes the sizes short, but for those that are long or 0 in `model`.
void take_sizes(const Editor& editor, Stage& drawn, const Stage& model) {
  const Shape shape = model.ints("shape");
  const int64_t longest = shape.empty() ? 0 : std::ranges::max(shape);
  for_each_size(editor, [&](int64_t size, const auto& change) {
    if (size == 0 || size > std::max(kLongestShortAxis, 2 * longest))
      change(drawn, 1 + size % kLongestShortAxis);
  });
  for (const Key& key : model.keys()) {
    if (key.role != KeyRole::kSize || key.kind != ValueKind::kInt || !key.is_required) continue;
    const int64_t size = model.integer(key.name);
    if (size != 1) drawn.set(key.name, size == 0 ? 0 : size + drawn.integer(key.name) - 1);
  }
}

Spec fitted_to(const Stage& drawn, const Stage& model, const KeyValues& common) {
  const Spec spec{{drawn}, common};
  std::vector<Spec> edits;
  const Editor editor(spec, 0, edits);
  editor.edit([&](Stage& stage) {
    take_sizes(editor, stage, model);
    take_features(stage, model, model.has("shape"));
  });
  return edits.empty() ? spec : edits[0];
}

// A few random changes of sizes and lists, one after another.
Spec randomly_varied(Spec spec, uint64_t key) {
  Draw draw = fixed_draw(key);
  for (int64_t steps = draw.between(2, 3); steps > 0; --steps) {
    std::vector<Spec> edits = size_variations(spec);
    std::erase_if(edits, [&](const Spec& edit) { return features_in(edit) != features_in(spec); });
    if (!edits.empty()) spec = draw.pick(edits);
  }
  return spec;
}

}  // namespace

std::vector<Spec> similar_cases(const Spec& spec, size_t count) {
  const std::vector<Stage>& drawn = drawn_stages(spec.stages[0].kind());
  std::vector<Spec> cases;
  for (size_t i = 0, next = 0; i < count; ++i) {
    // Drawn cases differ more, but varied ones keep a rare trait that the fault may need.
    const bool takes_drawn = spec.stages.size() == 1 && i % 3 != 0 && next < drawn.size();
    cases.push_back(takes_drawn ? fitted_to(drawn[next++], spec.stages[0], spec.common)
                                : randomly_varied(spec, i));
    cases.back().common.set("seed", i + 1);
  }
  return cases;
}

std::vector<Spec> plain_cases(const Spec& spec, size_t stage, size_t count) {
  KeyValues common;
  for (const char* key : {"type", "qdq"}) {
    if (spec.common.has(key)) common.set(key, spec.common.text(key));
  }
  const Stage bare(spec.stages[stage].op);
  std::vector<Spec> cases;
  for (const Stage& drawn : drawn_stages(bare.kind())) {
    if (cases.size() == count) break;
    cases.emplace_back(fitted_to(drawn, bare, common)).common.set("seed", cases.size());
  }
  return cases;
}

}  // namespace opdiff
