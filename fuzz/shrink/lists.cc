#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// The lists that have an entry for each of `axes`. roi has two.
constexpr std::array kPerAxisKeys{"starts", "ends",  "steps", "scales",  "sizes",
                                  "roi",    "begin", "end",   "strides", "size"};

Ints listed_axes(const Stage& stage, int64_t rank) {
  return stage.has("axes") ? resolve_distinct_axes(stage.ints("axes"), rank, "axes") : iota(rank);
}

// Keeps the entries `picks`, in that order. For a pick of -1, `neutral` gives an entry.
void pick_entries(
    Stage& stage, size_t count, const Ints& picks,
    const std::function<std::string(std::string_view, size_t, size_t)>& neutral = {}) {
  for (const std::string_view key : kPerAxisKeys) {
    const Strings entries = stage.words(key);
    Strings picked;
    for (size_t first = 0; first + count <= entries.size(); first += count) {
      for (size_t i = 0; i < picks.size(); ++i) {
        picked.push_back(picks[i] < 0 ? neutral(key, i, first / count) : entries[first + picks[i]]);
      }
    }
    if (stage.has(key)) stage.set(key, picked);
  }
}

void drop_entry(Stage& stage, size_t count, int64_t entry) {
  Ints picks = iota(static_cast<int64_t>(count));
  std::erase(picks, entry);
  move_mask_bits(stage, entry, false);
  pick_entries(stage, count, picks);
  if (!stage.has("axes")) return;
  Ints axes = stage.ints("axes");
  axes.erase(axes.begin() + entry);
  stage.set("axes", axes);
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
    pick_entries(stage, axes.size(), order);
    stage.set("axes", sorted);
  });
}

void simplify_slice(const Editor& editor, const Shape& shape) {
  const Ints axes = listed_axes(editor.stage(), std::ssize(shape));
  const Ints steps = editor.stage().ints("steps");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t length = shape[axes[i]];
    const bool backwards = !steps.empty() && steps[i] < 0;
    if (backwards) {
      editor.edit([&](Stage& stage) {
        for (const auto& [key, value] :
             {std::pair{"starts", int64_t{0}}, {"ends", length}, {"steps", 1}}) {
          Ints entries = stage.ints(key);
          entries[i] = value;
          stage.set(key, entries);
        }
      });
    }
    editor.simplify_entry("starts", i, backwards ? Ints{length - 1, 1, -1} : Ints{0, 1, -1});
    editor.simplify_entry("ends", i, backwards ? Ints{0, -length - 1} : Ints{length, 1, -1});
    if (!steps.empty()) editor.simplify_entry("steps", i, backwards ? Ints{-1, -2} : Ints{1, 2});
  }
}

void simplify_resize(const Editor& editor, const Shape& shape) {
  const Stage& stage = editor.stage();
  const Ints axes = listed_axes(stage, std::ssize(shape));
  const Ints sizes = stage.ints("sizes");
  for (size_t i = 0; i < axes.size(); ++i) {
    if (stage.has("scales")) editor.simplify_entry("scales", i, Floats{1, 2, 0.5, 1.5});
    if (!sizes.empty() && sizes[i] != shape[axes[i]]) {
      editor.set_entry("sizes", i, shape[axes[i]]);
      for (const int64_t size : shorter_lengths(sizes[i])) editor.set_entry("sizes", i, size);
    }
    if (stage.words("roi").size() != 2 * axes.size()) continue;
    editor.simplify_entry("roi", i, Floats{0});
    editor.simplify_entry("roi", axes.size() + i, Floats{1, 0.5});
  }
}

void simplify_perm(const Editor& editor) {
  const Ints perm = editor.stage().ints("perm");
  // An explicit perm cannot simply be left out, so each swap undoes one inversion.
  for (size_t i = 0; i + 1 < perm.size(); ++i) {
    if (perm[i] < perm[i + 1]) continue;
    Ints swapped = perm;
    std::swap(swapped[i], swapped[i + 1]);
    editor.set("perm", swapped);
  }
}

void simplify_recurrent(const Editor& editor) {
  const Stage& stage = editor.stage();
  const Ints lengths = stage.ints("lens");
  for (size_t i = 0; i < lengths.size(); ++i) {
    editor.simplify_entry("lens", i, Ints{stage.integer("t", std::ranges::max(lengths)), 1});
  }
  const Strings names = stage.words("activations");
  const size_t per_direction = names.size() / (stage.text("direction") == "bidirectional" ? 2 : 1);
  if (per_direction < names.size()) {
    editor.edit([&](Stage& edited) {
      edited.erase("direction");
      edited.set("activations", Strings(names.begin() + std::ssize(names) / 2, names.end()));
    });
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_gate = i % per_direction == 0 && stage.op != "rnn";
    editor.simplify_entry("activations", i,
                          is_gate ? Strings{"Sigmoid", "Tanh"} : Strings{"Tanh", "Sigmoid"});
  }
}

}  // namespace

void simplify_lists(const Editor& editor, const Shape& shape) {
  const Stage& stage = editor.stage();
  if (stage.has("axes")) simplify_axes(editor, std::ssize(shape));
  if (is_recurrent(stage.op)) simplify_recurrent(editor);
  if (stage.op == "slice") simplify_slice(editor, shape);
  if (stage.has("perm")) simplify_perm(editor);
  if (is_one_of(stage.op, {"resize", "upsample"})) simplify_resize(editor, shape);
  simplify_tflite_lists(editor, shape);
}

void spell_out_axes(Stage& stage, const Shape& shape) {
  const Ints axes = listed_axes(stage, std::ssize(shape));
  Ints picks(shape.size(), -1);
  for (int64_t i = 0; i < std::ssize(axes); ++i) picks[axes[i]] = i;
  pick_entries(stage, axes.size(), picks, [&](std::string_view key, size_t axis, size_t half) {
    if (key == "ends" || key == "sizes") return std::to_string(shape[axis]);
    return std::string(key == "starts" || (key == "roi" && half == 0) ? "0" : "1");
  });
  stage.erase("axes");
}

void add_first_axis(Stage& stage) {
  Shape shape = stage.ints("shape");
  Ints picks = iota(std::ssize(shape));
  picks.insert(picks.begin(), -1);
  if (!stage.has("axes") && !shape.empty()) {
    pick_entries(stage, shape.size(), picks, [](std::string_view key, size_t, size_t half) {
      return std::string(key == "starts" || key == "begin" || (key == "roi" && half == 0) ? "0"
                                                                                          : "1");
    });
  }
  for (const std::string_view key : {"axes", "axis", "perm"}) {
    Ints axes = stage.ints(key);
    for (int64_t& axis : axes) axis += axis >= 0 ? 1 : 0;
    if (key == "perm") axes.insert(axes.begin(), 0);
    if (stage.has(key)) stage.set(key, axes);
  }
  move_mask_bits(stage, 0, true);
  shape.insert(shape.begin(), 1);
  stage.set("shape", shape);
}

int64_t drop_axis(Stage& stage, int64_t axis, int64_t rank) {
  const auto renumbered = [&](Ints axes) {
    for (int64_t& other : axes) {
      if (other > axis) --other;
      if (other < 0 && other + rank < axis) ++other;
    }
    return axes;
  };
  if (without_prefix(stage.op) == "transpose") {
    Ints perm = stage.ints("perm");
    if (perm.empty()) return rank - 1 - axis;
    const int64_t place = std::ranges::find(perm, axis) - perm.begin();
    std::erase(perm, axis);
    stage.set("perm", renumbered(perm));
    return place;
  }
  if (stage.has("axis")) stage.set("axis", renumbered(stage.ints("axis")));
  const Ints axes = listed_axes(stage, rank);
  const int64_t entry = std::ranges::find(axes, axis) - axes.begin();
  if (entry < std::ssize(axes)) drop_entry(stage, axes.size(), entry);
  if (stage.has("axes")) stage.set("axes", renumbered(stage.ints("axes")));
  if (stage.text("keepdims") != "0") return axis;
  return axis - std::ranges::count_if(axes, [&](int64_t reduced) { return reduced < axis; });
}

}  // namespace opdiff
