#include <bit>

#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/tflite_builder.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/slice/slice.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/translate/translate.h"

namespace opdiff {
namespace {

std::string add_tflite_slice(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  builder.require_rank(x, 5);
  const ElementType index = stage.text("index") == "int64" ? kInt64 : kInt32;
  return builder.move("SLICE", {x, builder.list("begin", stage.ints("begin"), index),
                                builder.list("size", stage.ints("size"), index)});
}

// What the runtimes leave undefined.
void check_strided_slice(const Stage& stage, const Shape& shape, const Ints& strides) {
  const Ints begin = stage.ints("begin");
  const Ints end = stage.ints("end");
  OPDIFF_REQUIRE(!begin.empty() && begin.size() <= 8,
                 "it needs begin= and end=, with 1 to 8 entries");
  int64_t masks = 0;
  for (const std::string_view key : kMaskKeys) masks |= stage.integer(key, 0);
  OPDIFF_REQUIRE(masks >= 0 && masks >> begin.size() == 0,
                 "a mask has a bit past the {} entries of begin", begin.size());
  const int64_t shrunk = stage.integer("shrink_axis_mask", 0);
  const int64_t ellipsis = stage.integer("ellipsis_mask", 0);
  const int64_t added = stage.integer("new_axis_mask", 0);
  OPDIFF_REQUIRE((ellipsis & added) == 0 && (shrunk & (ellipsis | added)) == 0,
                 "an entry may be only one of an ellipsis, a new axis and a shrunk axis");
  OPDIFF_REQUIRE(std::ssize(shape) + std::popcount(static_cast<uint64_t>(added)) <= 5,
                 "with its new axes, the input must have at most 5");
  for (size_t k = 0; k < std::min(strides.size(), begin.size()); ++k) {
    OPDIFF_REQUIRE((shrunk >> k & 1) == 0 || strides[k] == 1, "a shrunk axis needs a stride of 1");
    if (!stage.has("offset")) continue;
    OPDIFF_REQUIRE(masks == 0 && k < std::min(shape.size(), end.size()) && strides[k] > 0 &&
                       begin[k] >= 0 && begin[k] <= shape[k] && end[k] >= 0 &&
                       end[k] <= shape[k] - begin[k],
                   "offset=1 needs positive strides, no mask, and ranges within the input");
  }
}

std::string add_strided_slice(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  builder.require_rank(x, 5);
  const Ints strides =
      stage.has("strides") ? stage.ints("strides") : Ints(stage.ints("begin").size(), 1);
  check_strided_slice(stage, builder.shape(x), strides);
  return builder.move("STRIDED_SLICE",
                      {x, builder.list("begin", stage.ints("begin")),
                       builder.list("end", stage.ints("end")), builder.list("strides", strides)},
                      attributes_of(stage));
}

void observe_tflite_slice(const Observer& observer, const Stage& stage, const Shape& in,
                          const Shape& out) {
  observer.fact(!in.empty() && in.size() == out.size() && out[0] < in[0], "the first axis is cut");
  const Ints begin = stage.ints("begin");
  const Ints end = stage.ints("end");
  observer.fact(begin.size() < in.size(), "begin has fewer entries than the input has axes");
  for (size_t i = 0; i < std::min(begin.size(), in.size()); ++i) {
    observe_index(observer, "a begin", begin[i], in[i]);
    if (!end.empty()) observe_index(observer, "an end", end[i], in[i]);
  }
  for (const int64_t size : stage.ints("size")) observer.fact(size < 0, "a size is -1");
  for (const int64_t stride : stage.ints("strides")) {
    observer.fact(stride < 0, "a stride is negative");
    observer.fact(stride != 1, "a stride is not 1");
  }
}

void simplify_strided_slice(const Editor& editor, const Shape& in, const Shape& /*out*/) {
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
    editor.simplify_entry("end", i, Ints{i < in.size() ? in[i] : 1, 1, 0, -1});
    if (!strides.empty())
      editor.simplify_entry("strides", i, backwards ? Ints{1, -1, -2} : Ints{1, 2});
  }
}

void simplify_tflite_slice(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints size = editor.stage().ints("size");
  for (size_t i = 0; i < size.size(); ++i) {
    editor.simplify_entry("begin", i, Ints{0, 1});
    for (const int64_t shorter : size[i] < 1 ? Ints{1} : shorter_lengths(size[i]))
      editor.set_entry("size", i, shorter);
  }
}

void keep_within_axis(Stage& stage, size_t axis, int64_t /*before*/, int64_t length) {
  Ints begin = stage.ints("begin");
  Ints size = stage.ints("size");
  begin[axis] = std::min(begin[axis], std::max<int64_t>(length - 1, 0));
  size[axis] = std::min(size[axis], length - begin[axis]);
  stage.set("begin", begin);
  stage.set("size", size);
}

Twin slice_as_onnx(const StageInCase& own) {
  const Stage& stage = own.stage();
  const Shape& in = own.in;
  Stage other("slice");
  if (!copy_keys(stage, other, {},
                 {"begin", "size", "index", "end", "strides", "begin_mask", "end_mask"}))
    return std::nullopt;
  Ints starts = stage.ints("begin");
  Ints ends = stage.ints(stage.has("size") ? "size" : "end");
  const Ints strides = stage.ints("strides");
  for (size_t k = 0; k < starts.size(); ++k) {
    const bool backwards = !strides.empty() && strides[k] < 0;
    if (stage.has("size")) ends[k] = ends[k] < 0 ? in[k] : starts[k] + ends[k];
    if ((stage.integer("begin_mask", 0) >> k & 1) != 0) starts[k] = backwards ? -1 : 0;
    if ((stage.integer("end_mask", 0) >> k & 1) != 0) ends[k] = backwards ? INT64_MIN : in[k];
  }
  other.set("starts", starts);
  other.set("ends", ends);
  other.set("axes", iota(std::ssize(starts)));
  if (!strides.empty()) other.set("steps", strides);
  return Stages{other};
}

}  // namespace

std::vector<StageKind> tflite_slice_stages() {
  using namespace key_parts;
  const auto list = [](std::string_view name, std::string_view neutral) {
    return always_given(per_axis(name, kInts, {neutral}));
  };
  Keys strided{list("begin", "0"), list("end", "1"), per_axis("strides", kInts, {"1"})};
  for (const std::string_view mask : kMaskKeys)
    strided.push_back(with(&Key::layout, KeyLayout::kAxisMask, {mask, kInt, kAttribute, {}, "0"}));
  strided.push_back(flag("offset", kAttribute));
  return {{.name = "tfl.slice",
           .family = "slice",
           .op_type = "tfl.SLICE",
           .keys = on_tensor(
               {list("begin", "0"), list("size", "1"), word("index", kForm, {"int32", "int64"})}),
           .build = add_tflite_slice,
           .read_node =
               [](const NodeWithValues& node, Stage& stage) {
                 node.copy_lists(1, {"begin", "size"}, stage);
               },
           .observe = observe_tflite_slice,
           .simplify = simplify_tflite_slice,
           .vary = [](const Editor& editor) { vary_lengths(editor, "size"); },
           .follow_length = keep_within_axis,
           .twin = slice_as_onnx},
          {.name = "tfl.strided_slice",
           .family = "slice",
           .op_type = "tfl.STRIDED_SLICE",
           .keys = on_tensor(strided),
           .build = add_strided_slice,
           .read_node =
               [](const NodeWithValues& node, Stage& stage) {
                 node.copy_lists(1, {"begin", "end", "strides"}, stage);
               },
           .observe = observe_tflite_slice,
           .simplify = simplify_strided_slice,
           .vary = [](const Editor& editor) { vary_steps(editor, "strides"); },
           .twin = slice_as_onnx,
           .never_exported = {"offset"}}};
}

}  // namespace opdiff
