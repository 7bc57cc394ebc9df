#include "fuzz/shrink/axes.h"

namespace opdiff {
namespace {

constexpr int64_t kFirstSpatialAxis = 2;
constexpr int64_t kNeutralEntry = -1;

// In each list of this layout, keeps the entries `picks` out of every `count`, in that order.
// `lengths` are those of the axes that get a neutral entry.
void pick_entries(Stage& stage, KeyLayout layout, size_t count, const Ints& picks,
                  const Shape& lengths = {}) {
  for (const Key& key : stage.keys()) {
    if (key.layout != layout || !stage.has(key.name)) continue;
    const Strings entries = stage.words(key.name);
    Strings picked;
    for (size_t first = 0; first + count <= entries.size(); first += count) {
      const std::string_view neutral = key.neutral[std::min(first / count, key.neutral.size() - 1)];
      for (size_t i = 0; i < picks.size(); ++i) {
        picked.push_back(picks[i] != kNeutralEntry ? entries[first + picks[i]]
                         : neutral == kAxisLength  ? std::to_string(lengths.at(i))
                                                   : std::string(neutral));
      }
    }
    stage.set(key.name, picked);
  }
}

void drop_from_lists(Stage& stage, KeyLayout layout, int64_t count, int64_t entry) {
  Ints picks = iota(count);
  std::erase(picks, entry);
  pick_entries(stage, layout, count, picks);
}

void prepend_to_lists(Stage& stage, KeyLayout layout, int64_t count) {
  if (count <= 0) return;
  Ints picks = iota(count);
  picks.insert(picks.begin(), kNeutralEntry);
  pick_entries(stage, layout, count, picks, {1});
}

// Shifts the bits of each mask, where an entry comes or goes.
void move_mask_bits(Stage& stage, int64_t entry, bool inserts) {
  for (const Key& key : stage.keys()) {
    if (key.layout != KeyLayout::kAxisMask) continue;
    const int64_t mask = stage.integer(key.name, 0);
    const int64_t moved = (mask & ((int64_t{1} << entry) - 1)) |
                          (inserts ? mask >> entry << (entry + 1) : mask >> (entry + 1) << entry);
    stage.erase(key.name);
    if (moved != 0) stage.set(key.name, moved);
  }
}

void drop_entry(Stage& stage, size_t count, int64_t entry) {
  move_mask_bits(stage, entry, false);
  drop_from_lists(stage, KeyLayout::kPerAxis, static_cast<int64_t>(count), entry);
  if (!stage.has("axes")) return;
  Ints axes = stage.ints("axes");
  axes.erase(axes.begin() + entry);
  stage.set("axes", axes);
}

}  // namespace

Ints listed_axes(const Stage& stage, int64_t rank) {
  return stage.has("axes") ? resolve_distinct_axes(stage.ints("axes"), rank, "axes") : iota(rank);
}

Ints renumbered(Ints axes, int64_t dropped, int64_t rank) {
  for (int64_t& axis : axes) {
    if (axis > dropped) --axis;
    if (axis < 0 && axis + rank < dropped) ++axis;
  }
  return axes;
}

void simplify_axes(const Editor& editor, int64_t rank) {
  const Ints axes = listed_axes(editor.stage(), rank);
  for (int64_t i = 0; axes.size() > 1 && i < std::ssize(axes); ++i) {
    editor.edit([&](Stage& stage) { drop_entry(stage, axes.size(), i); });
  }
  editor.set("axes", axes);
  if (std::ranges::is_sorted(axes)) return;
  Ints order = iota(std::ssize(axes));
  std::ranges::sort(order, {}, [&](int64_t i) { return axes[i]; });
  editor.edit([&](Stage& stage) {
    Ints sorted;
    for (const int64_t i : order) sorted.push_back(stage.ints("axes")[i]);
    pick_entries(stage, KeyLayout::kPerAxis, axes.size(), order);
    stage.set("axes", sorted);
  });
}

void simplify_spatial_lists(const Editor& editor) {
  for (const Key& key : editor.stage().keys()) {
    if (key.layout != KeyLayout::kPerSpatialAxis) continue;
    const Ints entries = editor.stage().ints(key.name);
    for (size_t i = 0; i < entries.size(); ++i) {
      if (key.neutral[0] == "0" && entries[i] > 0) editor.set_entry(key.name, i, 0);
      for (const int64_t smaller : shorter_lengths(entries[i]))
        editor.set_entry(key.name, i, smaller);
    }
  }
}

void spell_out_axes(Stage& stage, const Shape& shape) {
  const Ints axes = listed_axes(stage, std::ssize(shape));
  Ints picks(shape.size(), kNeutralEntry);
  for (int64_t i = 0; i < std::ssize(axes); ++i) picks[axes[i]] = i;
  pick_entries(stage, KeyLayout::kPerAxis, axes.size(), picks, shape);
  stage.erase("axes");
}

void add_first_axis(Stage& stage) {
  Shape shape = stage.ints("shape");
  if (!stage.has("axes")) prepend_to_lists(stage, KeyLayout::kPerAxis, std::ssize(shape));
  prepend_to_lists(stage, KeyLayout::kPerSpatialAxis, std::ssize(shape) - kFirstSpatialAxis);
  for (const Key& key : stage.keys()) {
    const bool permutes = key.layout == KeyLayout::kPermutation;
    if ((!permutes && key.layout != KeyLayout::kAxisNumbers) || !stage.has(key.name)) continue;
    Ints axes = stage.ints(key.name);
    for (int64_t& axis : axes) axis += axis >= 0 ? 1 : 0;
    if (permutes) axes.insert(axes.begin(), 0);
    stage.set(key.name, axes);
  }
  move_mask_bits(stage, 0, true);
  shape.insert(shape.begin(), 1);
  stage.set("shape", shape);
}

int64_t drop_axis_from_keys(Stage& stage, int64_t axis, int64_t rank) {
  const Ints axes = listed_axes(stage, rank);
  const int64_t entry = std::ranges::find(axes, axis) - axes.begin();
  if (entry < std::ssize(axes)) drop_entry(stage, axes.size(), entry);
  if (axis >= kFirstSpatialAxis)
    drop_from_lists(stage, KeyLayout::kPerSpatialAxis, rank - kFirstSpatialAxis,
                    axis - kFirstSpatialAxis);
  for (const Key& key : stage.keys()) {
    if (key.layout == KeyLayout::kAxisNumbers && stage.has(key.name))
      stage.set(key.name, renumbered(stage.ints(key.name), axis, rank));
  }
  return axis;
}

}  // namespace opdiff
