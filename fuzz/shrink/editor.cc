#include "fuzz/shrink/editor.h"

#include <set>

#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

void mend_recurrent(Stage& stage) {
  if (stage.has("lens") && stage.has("t")) {
    Ints lengths = stage.ints("lens");
    lengths.resize(std::clamp<int64_t>(stage.integer("batch"), 1, std::ssize(lengths)));
    for (int64_t& length : lengths) length = std::min(length, stage.integer("t"));
    stage.set("lens", lengths);
  }
  if (!stage.has("activations")) {
    stage.erase("activation_alpha");
    stage.erase("activation_beta");
    return;
  }
  const size_t per_direction = stage.op == "lstm" ? 3 : stage.op == "gru" ? 2 : 1;
  Strings names = stage.words("activations");
  append(names, names);
  names.resize(per_direction * (stage.text("direction") == "bidirectional" ? 2 : 1), "Tanh");
  stage.set("activations", names);
}

// Resize's target follows an axis that it leaves alone, and Slice's end one that it runs through.
void set_length(Stage& stage, size_t axis, int64_t length) {
  Shape shape = stage.ints("shape");
  for (const char* key : {"sizes", "ends"}) {
    Ints list = stage.ints(key);
    if (stage.has("axes") || axis >= list.size() || list[axis] != shape[axis]) continue;
    list[axis] = length;
    stage.set(key, list);
  }
  follow_tflite_length(stage, axis, shape[axis], length);
  shape[axis] = length;
  stage.set("shape", shape);
}

}  // namespace

void Editor::edit(const std::function<void(Stage&)>& change) const {
  Spec edited = spec_;
  Stage& stage = edited.stages[index_];
  change(stage);
  if (stage == spec_.stages[index_]) return;
  if (is_recurrent(stage.op)) mend_recurrent(stage);
  for (const Key& key : stage.keys()) {
    if (!key.needs.empty() && !stage.has(key.needs)) stage.erase(key.name);
  }
  edits_.push_back(std::move(edited));
}

void for_each_size(
    const Editor& editor,
    const std::function<void(int64_t, const std::function<void(Stage&, int64_t)>&)>& visit) {
  const Stage& stage = editor.stage();
  for (const Key& key : stage.keys()) {
    if (key.role != KeyRole::kSize || key.kind != ValueKind::kInt || !stage.has(key.name)) continue;
    visit(stage.integer(key.name),
          [&](Stage& edited, int64_t size) { edited.set(key.name, size); });
  }
  const Shape shape = stage.ints("shape");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    visit(shape[axis], [&](Stage& edited, int64_t length) { set_length(edited, axis, length); });
  }
}

Ints shorter_lengths(int64_t length) {
  std::set<int64_t> lengths{
      1, 2, 3, 5, 9, 17, 33, 65, 129, 257, length / 2, length - length / 4, length - 2, length - 1};
  return {lengths.lower_bound(1), lengths.lower_bound(std::max<int64_t>(length, 1))};
}

}  // namespace opdiff
