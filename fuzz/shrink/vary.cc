#include "fuzz/shrink/vary.h"

#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

void vary_activations(const Editor& editor) {
  const Strings names = editor.stage().words("activations");
  if (!names.empty() && editor.stage().text("direction") == "bidirectional") {
    Strings swapped = names;
    std::rotate(swapped.begin(), swapped.begin() + std::ssize(names) / 2, swapped.end());
    editor.set("activations", swapped);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_one_of(names[i], {"Sigmoid", "Tanh"})) continue;
    for (const char* other : {"Relu", "LeakyRelu", "HardSigmoid", "Softsign"})
      editor.set_entry("activations", i, other);
  }
}

void vary_lists(const Editor& editor) {
  const Stage& stage = editor.stage();
  if (Ints perm = stage.ints("perm"); perm.size() > 1) {
    std::swap(perm[perm.size() - 2], perm.back());
    editor.set("perm", perm);
  }
  for (const char* key : {"steps", "strides"}) {
    const Ints steps = stage.ints(key);
    for (size_t i = 0; i < steps.size(); ++i) {
      for (const int step : {2, 3, 7}) editor.set_entry(key, i, steps[i] < 0 ? -step : step);
    }
  }
  for (const char* key : {"sizes", "size"}) {
    const Ints sizes = stage.ints(key);
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] > 1) editor.set_entry(key, i, 2 * sizes[i] + 1);
    }
  }
  const Floats scales = stage.floats("scales");
  for (size_t i = 0; i < scales.size(); ++i) {
    if (scales[i] != 1 || i + 2 >= scales.size()) editor.set_entry("scales", i, 2.5);
  }
}

void vary_rank(const Editor& editor) {
  editor.edit(add_first_axis);
  // Some devices take only images.
  for (const size_t rank : {3, 4}) {
    editor.edit([&](Stage& stage) {
      while (stage.ints("shape").size() < rank) add_first_axis(stage);
    });
  }
}

void vary_sizes(const Editor& editor) {
  for_each_size(editor, [&](int64_t size, const auto& change) {
    const int64_t aligned = (size / 8 + 1) * 8;
    const Ints longer = size < 3 ? Ints{size + 1 + size / 2, size == 0 ? 2 : 9}
                                 : Ints{size + 1, size + 2,    size + 3,     size + 4,
                                        aligned,  aligned + 8, aligned + 11, 2 * size - 2};
    for (const int64_t other : longer) editor.edit([&](Stage& edited) { change(edited, other); });
  });
}

}  // namespace

Spec with_wide_layers(Spec spec) {
  for (Stage& stage : spec.stages) {
    if (is_recurrent(stage.op)) stage.set("hidden", 32);
    if (stage.has("input")) stage.set("input", 32);
  }
  return spec;
}

std::vector<Spec> variations(const Spec& spec) {
  std::vector<Spec> edits;
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Editor editor(spec, k, edits);
    vary_sizes(editor);
    if (find_key(editor.stage().keys(), "time_major")) editor.set("time_major", 1);
    vary_activations(editor);
    if (spec.stages.size() == 1 && editor.stage().has("shape")) vary_rank(editor);
    vary_lists(editor);
    for (const Key& key : editor.stage().keys()) {
      if (key.kind != ValueKind::kWord || (!editor.stage().has(key.name) && key.name != "operator"))
        continue;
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
