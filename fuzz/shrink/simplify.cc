#include "fuzz/shrink/simplify.h"

#include "fuzz/shrink/axes.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using Specs = std::vector<Spec>;

void begin_at(Stage& stage, const Shape& shape) {
  if (!stage.reads_sequence()) return stage.set("shape", shape);
  if (shape.size() != (stage.is_one_step() ? 2 : 3)) return;
  const Shape sizes = stage.sequence_sizes(shape);
  stage.set("t", sizes[0]);
  stage.set("batch", sizes[1]);
  stage.set("input", sizes[2]);
}

void drop_stages(const Spec& spec, const std::vector<Shape>& shapes, Specs& edits) {
  const size_t count = spec.stages.size();
  for (size_t k = 0; count > 1 && k < count; ++k) {
    Spec alone{{spec.stages[k]}, spec.common};
    begin_at(alone.stages[0], shapes[k]);
    edits.push_back(std::move(alone));
  }
  for (size_t k = 0; count > 2 && k < count; ++k) {
    Spec shorter = spec;
    shorter.stages.erase(shorter.stages.begin() + static_cast<int64_t>(k));
    if (k == 0) begin_at(shorter.stages[0], shapes[1]);
    edits.push_back(std::move(shorter));
  }
}

// A quantised case stays quantised, since its float form runs on other kernels.
bool is_kept(const Key& key) { return is_one_of(key.name, {"seed", "qdq"}); }

void drop_common_keys(const Spec& spec, Specs& edits) {
  Spec bare{spec.stages, {}};
  for (const char* key : {"seed", "qdq"}) {
    if (spec.common.has(key)) bare.common.set(key, spec.common.text(key));
  }
  if (bare != spec) edits.push_back(bare);
  for (const Key& key : common_keys()) {
    if (is_kept(key) || !spec.common.has(key.name)) continue;
    edits.emplace_back(spec).common.erase(key.name);
  }
  if (spec.common.has("dynamic")) {
    // A later call has longer axes, and those may be all that the fault needs.
    Spec& fixed = edits.emplace_back(spec);
    for (const char* key : {"dynamic", "calls", "carry"}) fixed.common.erase(key);
    Stage& first = fixed.stages[0];
    Shape shape = first.ints("shape");
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] += axis == 0 || axis + 1 == shape.size() ? 1 : 0;
    if (!shape.empty()) first.set("shape", shape);
    for (const char* key : {"t", "batch"}) {
      if (first.has(key)) first.set(key, first.integer(key) + 1);
    }
  }
  if (const std::string type = spec.common.text("qdq"); type.starts_with('u'))
    edits.emplace_back(spec).common.set("qdq", type.substr(1));
  if (spec.common.integer("calls") > 2) edits.emplace_back(spec).common.set("calls", 2);
}

void drop_key(const Editor& editor, const Key& key, const Shape& shape) {
  if (key.is_required || !editor.stage().has(key.name)) return;
  editor.edit([&](Stage& edited) {
    if (key.name == "axes") spell_out_axes(edited, shape);
    edited.erase(key.name);
  });
}

bool has_simpler_value(const Stage& stage, const Key& key) {
  if (key.simpler.empty() || !stage.has(key.name)) return false;
  if (key.choices.empty()) return stage.real(key.name, 0) > parse_float(key.simpler);
  return std::ranges::find(key.choices, stage.text(key.name)) >
         std::ranges::find(key.choices, key.simpler);
}

void drop_keys(const Editor& editor, const Shape& shape) {
  const std::span<const Key> keys = editor.stage().keys();
  for (const Key& key : keys) drop_key(editor, key, shape);
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    if (has_simpler_value(editor.stage(), *key)) editor.set(key->name, key->simpler);
  }
}

void simplify_lists(const Editor& editor, const Shape& in, const Shape& out) {
  if (editor.stage().has("axes")) simplify_axes(editor, std::ssize(in));
  simplify_spatial_lists(editor);
  if (const auto simplify = editor.stage().kind().simplify) simplify(editor, in, out);
}

void cap_sizes(const Editor& editor, int64_t cap) {
  editor.edit([&](Stage& edited) {
    for_each_size(editor,
                  [&](int64_t size, const auto& change) { change(edited, std::min(size, cap)); });
  });
}

void shrink_sizes(const Editor& editor) {
  for_each_size(editor, [&](int64_t size, const auto& change) {
    // An empty axis is a special case, so length 1 counts as simpler.
    for (const int64_t shorter : size == 0 ? Ints{1} : shorter_lengths(size)) {
      editor.edit([&](Stage& edited) { change(edited, shorter); });
    }
  });
}

void drop_axes(const Spec& spec, const std::vector<Shape>& shapes, Specs& edits) {
  const auto has_fixed_rank = [](const Stage& stage) { return stage.kind().has_fixed_rank; };
  if (shapes[0].size() < 2 || std::ranges::any_of(spec.stages, has_fixed_rank)) return;
  for (int64_t first = 0; first < std::ssize(shapes[0]); ++first) {
    Spec flatter = spec;
    int64_t axis = first;
    for (size_t k = 0; k < flatter.stages.size() && axis < std::ssize(shapes[k]); ++k) {
      const auto own = flatter.stages[k].kind().drop_axis;
      axis = (own ? own : drop_axis_from_keys)(flatter.stages[k], axis, std::ssize(shapes[k]));
    }
    Shape shape = shapes[0];
    shape.erase(shape.begin() + first);
    flatter.stages[0].set("shape", shape);
    edits.push_back(std::move(flatter));
  }
}

// A line cannot hold an empty list.
bool has_empty_list(const Spec& spec) {
  return std::ranges::any_of(spec.stages, [](const Stage& stage) {
    return std::ranges::any_of(stage.keys(), [&](const Key& key) {
      return key.name != "shape" && stage.has(key.name) && stage.text(key.name).empty();
    });
  });
}

}  // namespace

Specs simplifications(const Spec& spec, const std::vector<Shape>& shapes) {
  Specs edits;
  drop_stages(spec, shapes, edits);
  for (const int64_t cap : {1, 3}) cap_sizes({spec, 0, edits}, cap);
  drop_common_keys(spec, edits);
  for (size_t k = 0; k < spec.stages.size(); ++k) drop_keys({spec, k, edits}, shapes[k]);
  drop_axes(spec, shapes, edits);
  for (size_t k = 0; k < spec.stages.size(); ++k) shrink_sizes({spec, k, edits});
  for (size_t k = 0; k < spec.stages.size(); ++k)
    simplify_lists({spec, k, edits}, shapes[k], shapes[k + 1]);
  std::erase_if(edits, has_empty_list);
  return edits;
}

Specs without_features_of(const Spec& culprit, const Spec& spec, const std::vector<Shape>& shapes) {
  Specs edits;
  for (const Key& key : common_keys()) {
    const bool shared = culprit.common.has(key.name) && spec.common.has(key.name);
    if (shared && !is_kept(key)) edits.emplace_back(spec).common.erase(key.name);
  }
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const auto guilty = std::ranges::find(culprit.stages, spec.stages[k].op, &Stage::op);
    if (guilty == culprit.stages.end()) continue;
    const Editor editor(spec, k, edits);
    for (const Key& key : guilty->keys()) {
      if (!guilty->has(key.name) || !editor.stage().has(key.name)) continue;
      drop_key(editor, key, shapes[k]);
      const bool is_count = key.role == KeyRole::kSize && key.kind == ValueKind::kInt;
      const int64_t size = is_count ? guilty->integer(key.name) : 1;
      if (size != 1) editor.set(key.name, size == 0 ? 2 : size - 1);
    }
  }
  return edits;
}

std::optional<Spec> without_key(const Spec& spec, size_t stage, std::string_view key) {
  Specs edits;
  const Key* found = find_key(spec.stages[stage].keys(), key);
  if (found && !found->is_required)
    Editor(spec, stage, edits).edit([&](Stage& edited) { edited.erase(key); });
  return edits.empty() ? std::nullopt : std::optional(edits[0]);
}

}  // namespace opdiff
