#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/registry.h"
#include "fuzz/ops/slice/slice.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

std::string add_slice(Builder& builder, const Stage& stage, const std::string& x) {
  const size_t rank = builder.shape(x).size();
  OPDIFF_REQUIRE(stage.has("starts") && stage.has("ends"), "it needs starts= and ends=");
  OPDIFF_REQUIRE(stage.has("axes") || stage.ints("starts").size() == rank,
                 "without axes, starts must have an entry for each of {} axes, but has {}", rank,
                 stage.ints("starts").size());
  if (std::ranges::any_of(stage.ints("axes"), [](int64_t axis) { return axis < 0; })) {
    builder.require_opset(11, "a negative axis");
  }
  const bool narrow = stage.text("index") == "int32";
  if (narrow || stage.has("steps")) builder.require_opset(10, narrow ? "index=int32" : "steps");
  Strings inputs{x};
  Attributes attributes;
  for (const char* key : {"starts", "ends", "axes", "steps"}) {
    const Ints values = stage.ints(key);
    if (values.empty()) {
      inputs.emplace_back();
    } else if (builder.opset() < 10) {
      attributes.emplace(key, values);
    } else {
      const Tensor list = Tensor::list(values, narrow ? ElementType::kInt32 : ElementType::kInt64);
      OPDIFF_REQUIRE(list.ints() == values, "{} must fit int32, but is {}", key, to_text(values));
      inputs.push_back(builder.parameter(key, list));
    }
  }
  while (inputs.back().empty()) inputs.pop_back();
  return builder.add("Slice", inputs, attributes);
}

void observe_slice(const Observer& observer, const Stage& stage, const Shape& in,
                   const Shape& /*out*/) {
  const Ints axes = observe_axes(observer, stage, std::ssize(in));
  const Ints starts = stage.ints("starts");
  const Ints ends = stage.ints("ends");
  const Ints steps = stage.has("steps") ? stage.ints("steps") : Ints(axes.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t length = in[axes[i]];
    observe_index(observer, "a start", starts[i], length);
    observe_index(observer, "an end", ends[i], length);
    const bool strides = steps[i] > 1 || steps[i] < -1;
    observer.fact(steps[i] < 0, "a step is negative");
    observer.fact(steps[i] != 1, "a step is not 1");
    observer.fact(strides, "a step is beyond 1 in size");
    observer.fact(steps[i] >= INT32_MAX || steps[i] <= INT32_MIN,
                  "a step is at or past the limits of int32");
    const int64_t span = select_on_axis(length, starts[i], ends[i], steps[i] < 0 ? -1 : 1).count;
    observer.fact(strides && span % steps[i] != 0, "a step does not divide its range");
    observer.fact(steps[i] < 0 && ends[i] < -length,
                  "a negative step runs through to the first element");
    observer.fact(span < length && axes[i] + 1 == std::ssize(in), "the last axis is cut");
    observer.fact(span < length && axes[i] == 0, "the first axis is cut");
  }
}

// Also writes each index from the other end, and runs each range the other way.
void vary_slice(const Editor& editor) {
  vary_steps(editor, "steps");
  const Stage& stage = editor.stage();
  const Shape shape = stage.ints("shape");
  const Ints axes = shape.empty() ? Ints{} : listed_axes(stage, std::ssize(shape));
  const Ints steps = stage.ints("steps");
  for (size_t i = 0; i < std::min(axes.size(), stage.ints("starts").size()); ++i) {
    const int64_t length = shape[axes[i]];
    for (const char* key : {"starts", "ends"}) {
      const int64_t index = stage.ints(key).at(i);
      if (index >= -length && index < length)
        editor.set_entry(key, i, index < 0 ? index + length : index - length);
    }
    if (i >= steps.size() || steps[i] == INT64_MIN) continue;
    editor.edit([&](Stage& edited) {
      for (const auto& [key, value] : {std::pair{"starts", stage.ints("ends").at(i)},
                                       {"ends", stage.ints("starts").at(i)},
                                       {"steps", -steps[i]}}) {
        Ints entries = edited.ints(key);
        entries[i] = value;
        edited.set(key, entries);
      }
    });
  }
}

void simplify_slice(const Editor& editor, const Shape& in, const Shape& /*out*/) {
  const Ints axes = listed_axes(editor.stage(), std::ssize(in));
  const Ints steps = editor.stage().ints("steps");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t length = in[axes[i]];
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

Twin slice_as_tflite(const StageInCase& own) {
  Stage stage = own.stage();
  const Shape& in = own.in;
  spell_out_axes(stage, in);
  Ints begin = stage.ints("starts");
  Ints end = stage.ints("ends");
  Ints strides = stage.ints("steps");
  Stage other(strides.empty() ? "tfl.slice" : "tfl.strided_slice");
  for (size_t axis = 0; strides.empty() && axis < in.size(); ++axis) {
    const AxisSelection selection = select_on_axis(in[axis], begin[axis], end[axis], 1);
    begin[axis] = selection.start;
    end[axis] = selection.count;
  }
  // The kernels add and subtract these in 32 bits.
  for (Ints* list : {&begin, &end, &strides}) {
    for (int64_t& value : *list) value = std::clamp<int64_t>(value, -(1 << 29), 1 << 29);
  }
  other.set("begin", begin);
  other.set(strides.empty() ? "size" : "end", end);
  if (!strides.empty()) other.set("strides", strides);
  return Stages{other};
}

}  // namespace

std::string add_range(Builder& builder, const std::string& x, int64_t axis, int64_t start,
                      int64_t end) {
  if (builder.opset() < 10) {
    return builder.add("Slice", {x},
                       {{"starts", Ints{start}}, {"ends", Ints{end}}, {"axes", Ints{axis}}});
  }
  return builder.add("Slice", {x, builder.constant("starts", Tensor::list({start})),
                               builder.constant("ends", Tensor::list({end})),
                               builder.constant("axes", Tensor::list({axis}))});
}

void observe_index(const Observer& observer, std::string_view what, int64_t index, int64_t length) {
  observer.fact(index < 0, fmt::format("{} is negative", what));
  observer.fact(index > 0, fmt::format("{} is positive", what));
  observer.fact(index > length || index < -length, fmt::format("{} is out of range", what));
  observer.fact(index == INT32_MAX || index == INT64_MAX,
                fmt::format("{} is INT32_MAX or INT64_MAX", what));
  observer.fact(index == INT32_MIN || index <= INT64_MIN + 1,
                fmt::format("{} is INT32_MIN or INT64_MIN", what));
  observer.fact(index > INT32_MAX || index < INT32_MIN, fmt::format("{} does not fit int32", what));
}

StageKind onnx_slice_stage() {
  using namespace key_parts;
  return {.name = "slice",
          .family = "slice",
          .op_type = "Slice",
          .keys = on_tensor({always_given(per_axis("starts", kInts, {"0"})),
                             always_given(per_axis("ends", kInts, {kAxisLength})),
                             axis_list(kOperand), per_axis("steps", kInts, {"1"}),
                             word("index", kForm, {"int64", "int32"})}),
          .build = add_slice,
          .read_node =
              [](const NodeWithValues& node, Stage& stage) {
                node.copy_lists(1, {"starts", "ends", "axes", "steps"}, stage);
              },
          .observe = observe_slice,
          .simplify = simplify_slice,
          .vary = vary_slice,
          .twin = slice_as_tflite};
}

OperatorCases slice_cases() {
  OperatorCases cases{{slice_family()}, {onnx_slice_stage()}, slice_faults()};
  append(cases.stages, tflite_slice_stages());
  return cases;
}

}  // namespace opdiff
