#include "fuzz/shrink/editor.h"

#include <set>

namespace opdiff {
namespace {

// An entry that equals the length of its axis, such as the end of a whole range, follows it.
void set_length(Stage& stage, size_t axis, int64_t length) {
  Shape shape = stage.ints("shape");
  for (const Key& key : stage.keys()) {
    if (key.neutral != Words{kAxisLength} || stage.has("axes")) continue;
    Ints list = stage.ints(key.name);
    if (axis >= list.size() || list[axis] != shape[axis]) continue;
    list[axis] = length;
    stage.set(key.name, list);
  }
  if (const auto follow = stage.kind().follow_length) follow(stage, axis, shape[axis], length);
  shape[axis] = length;
  stage.set("shape", shape);
}

}  // namespace

void Editor::edit(const std::function<void(Stage&)>& change) const {
  Spec edited = spec_;
  Stage& stage = edited.stages[index_];
  change(stage);
  if (stage == spec_.stages[index_]) return;
  if (const auto repair = stage.kind().repair) repair(stage);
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
    visit(stage.integer(key.name), [&](Stage& edited, int64_t size) {
      // The first keys of a stage that reads a sequence are the axes of its input.
      if (key.describes_input && stage.kind().follow_length)
        stage.kind().follow_length(edited, &key - stage.keys().data(), stage.integer(key.name),
                                   size);
      edited.set(key.name, size);
    });
  }
  const Shape shape = stage.ints("shape");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    visit(shape[axis], [&](Stage& edited, int64_t length) { set_length(edited, axis, length); });
  }
}

void vary_steps(const Editor& editor, std::string_view key) {
  const Ints steps = editor.stage().ints(key);
  for (size_t i = 0; i < steps.size(); ++i) {
    for (const int step : {2, 3, 7}) editor.set_entry(key, i, steps[i] < 0 ? -step : step);
  }
}

void vary_lengths(const Editor& editor, std::string_view key) {
  const Ints lengths = editor.stage().ints(key);
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] > 1) editor.set_entry(key, i, 2 * lengths[i] + 1);
  }
}

Ints shorter_lengths(int64_t length) {
  std::set<int64_t> lengths{
      1, 2, 3, 5, 9, 17, 33, 65, 129, 257, length / 2, length - length / 4, length - 2, length - 1};
  return {lengths.lower_bound(1), lengths.lower_bound(std::max<int64_t>(length, 1))};
}

}  // namespace opdiff
