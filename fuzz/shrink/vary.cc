#include "fuzz/shrink/vary.h"

#include "fuzz/shrink/axes.h"

namespace opdiff {
namespace {

void vary_rank(const Editor& editor) {
  editor.edit(add_first_axis);
  // Kernels are often written for a few ranks only.
  for (const size_t rank : {3, 4, 5}) {
    editor.edit([&](Stage& stage) {
      while (stage.ints("shape").size() < rank) add_first_axis(stage);
    });
  }
}

void vary_sizes(const Editor& editor) {
  for_each_size(editor, [&](int64_t size, const auto& change) {
    const int64_t aligned = (size / 8 + 1) * 8;
    const Ints longer = size < 3 ? Ints{size + 1, size == 0 ? 2 : 9}
                                 : Ints{size + 1, size + 2,    size + 3,     size + 4,
                                        aligned,  aligned + 8, aligned + 11, 2 * size - 2};
    for (const int64_t other : longer) editor.edit([&](Stage& edited) { change(edited, other); });
  });
}

}  // namespace

Spec with_wide_layers(Spec spec) {
  for (Stage& stage : spec.stages) {
    for (const Key& key : stage.keys()) {
      if (key.is_width && (!key.describes_input || stage.has(key.name))) stage.set(key.name, 32);
    }
  }
  return spec;
}

Spec with_narrow_layers(Spec spec) {
  for (Stage& stage : spec.stages) {
    for (const Key& key : stage.keys()) {
      if (key.is_width && stage.integer(key.name) >= kWideLayer) stage.set(key.name, kNarrowLayer);
    }
  }
  return spec;
}

std::vector<Spec> size_variations(const Spec& spec) {
  std::vector<Spec> edits;
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Editor editor(spec, k, edits);
    vary_sizes(editor);
    if (spec.stages.size() == 1 && editor.stage().has("shape")) vary_rank(editor);
    if (const auto vary = editor.stage().kind().vary) vary(editor);
  }
  return edits;
}

Spec with_sizes_within(const Spec& spec, int64_t least, int64_t most) {
  std::vector<Spec> edits{spec};
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Spec before = edits.back();
    const Editor editor(before, k, edits);
    editor.edit([&](Stage& edited) {
      for_each_size(editor, [&](int64_t size, const auto& change) {
        if (size > 0) change(edited, std::clamp(size, least, most));
      });
    });
  }
  return edits.back();
}

std::vector<Spec> additions(const Spec& spec) {
  std::vector<Spec> edits;
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Editor editor(spec, k, edits);
    for (const Key& key : editor.stage().keys()) {
      if (editor.stage().has(key.name) || !key.is_trait || key.role == KeyRole::kForm) continue;
      if (key.kind == ValueKind::kFlag) editor.set(key.name, 1);
      for (size_t i = 1; key.kind == ValueKind::kWord && i < std::min<size_t>(key.choices.size(), 3); ++i)
        editor.set(key.name, key.choices[i]);
    }
  }
  return edits;
}

std::vector<Spec> variations(const Spec& spec) {
  std::vector<Spec> edits = size_variations(spec);
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Editor editor(spec, k, edits);
    for (const Key& key : editor.stage().keys()) {
      if (key.kind != ValueKind::kWord || !editor.stage().has(key.name)) continue;
      for (const std::string_view choice : key.choices) editor.set(key.name, choice);
    }
  }
  for (const Key& key : common_keys()) {
    if (key.kind != ValueKind::kWord || !spec.common.has(key.name)) continue;
    for (const std::string_view choice : key.choices) {
      // The target has declared one width.
      if (key.name != "qdq" || choice.back() == spec.common.text("qdq").back())
        edits.emplace_back(spec).common.set(key.name, choice);
    }
  }
  // Delegates take an operator in one type and not in the other.
  if (spec.format() == Format::kTflite) edits.emplace_back(spec).common.set("type", "int8");
  if (spec.common.has("opset")) {
    for (const int opset : {6, 7, 9, 10, 11, 13, 14, 18, 21, 22, 23, 24, 25, 26, 27, 28}) {
      edits.emplace_back(spec).common.set("opset", opset);
    }
  }
  return edits;
}

}  // namespace opdiff
