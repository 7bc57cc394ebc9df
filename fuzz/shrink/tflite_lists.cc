#include "fuzz/shrink/editor.h"

namespace opdiff {
namespace {

void simplify_strided_slice(const Editor& editor, const Shape& shape) {
  const Stage& stage = editor.stage();
  const size_t count = stage.ints("begin").size();
  const Ints strides = stage.ints("strides");
  for (size_t i = 0; i < count; ++i) {
    for (const std::string_view key : kMaskKeys) {
      const int64_t mask = stage.integer(key, 0);
      if ((mask >> i & 1) != 0 && mask != int64_t{1} << i) editor.set(key, mask ^ int64_t{1} << i);
    }
    const bool backwards = !strides.empty() && strides[i] < 0;
    editor.simplify_entry("begin", i, Ints{0, 1, -1});
    editor.simplify_entry("end", i, Ints{i < shape.size() ? shape[i] : 1, 1, 0, -1});
    if (!strides.empty())
      editor.simplify_entry("strides", i, backwards ? Ints{1, -1, -2} : Ints{1, 2});
  }
}

void simplify_size(const Editor& editor, const Shape& shape) {
  const Ints size = editor.stage().ints("size");
  const bool slices = editor.stage().has("begin");
  for (size_t i = 0; i < size.size(); ++i) {
    if (slices) editor.simplify_entry("begin", i, Ints{0, 1});
    if (!slices && size[i] == shape[i + 1]) continue;
    if (!slices) editor.set_entry("size", i, shape[i + 1]);
    for (const int64_t shorter : size[i] < 1 ? Ints{1} : shorter_lengths(size[i]))
      editor.set_entry("size", i, shorter);
  }
}

}  // namespace

void simplify_tflite_lists(const Editor& editor, const Shape& shape) {
  if (editor.stage().has("end")) simplify_strided_slice(editor, shape);
  if (editor.stage().has("size")) simplify_size(editor, shape);
}

void follow_tflite_length(Stage& stage, size_t axis, int64_t before, int64_t length) {
  Ints size = stage.ints("size");
  if (stage.op == "tfl.slice") {
    Ints begin = stage.ints("begin");
    begin[axis] = std::min(begin[axis], std::max<int64_t>(length - 1, 0));
    size[axis] = std::min(size[axis], length - begin[axis]);
    stage.set("begin", begin);
  } else if (!size.empty() && (axis == 1 || axis == 2) && size[axis - 1] == before) {
    size[axis - 1] = length;
  }
  if (!size.empty()) stage.set("size", size);
}

void move_mask_bits(Stage& stage, int64_t entry, bool inserts) {
  for (const std::string_view key : kMaskKeys) {
    const int64_t mask = stage.integer(key, 0);
    const int64_t moved = (mask & ((int64_t{1} << entry) - 1)) |
                          (inserts ? mask >> entry << (entry + 1) : mask >> (entry + 1) << entry);
    stage.erase(key);
    if (moved != 0) stage.set(key, moved);
  }
}

}  // namespace opdiff
