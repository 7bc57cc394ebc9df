#include <algorithm>

#include "fuzz/case/as_line.h"
#include "fuzz/case/build.h"
#include "fuzz/case/builder.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/faults/common.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/registry.h"

namespace opdiff {
namespace {

// The keys of one spatial axis, with their defaults filled in.
struct PoolAxis {
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_begin;
  int64_t pad_end;

  [[nodiscard]] int64_t extent() const { return (kernel - 1) * dilation + 1; }
};

std::vector<PoolAxis> pool_axes(const Stage& stage) {
  const Ints kernel = stage.ints("kernel_shape");
  const auto entry = [&](std::string_view key, size_t i, int64_t otherwise) {
    return stage.has(key) ? stage.ints(key).at(i) : otherwise;
  };
  std::vector<PoolAxis> axes;
  for (size_t k = 0; k < kernel.size(); ++k) {
    axes.push_back({kernel[k], entry("strides", k, 1), entry("dilations", k, 1),
                    entry("pads", k, 0), entry("pads", kernel.size() + k, 0)});
  }
  return axes;
}

// Refuses the corners where the text of the specification and its shape inference disagree.
void check_pool_geometry(const Builder& builder, const Stage& stage, const Shape& in,
                         const Shape& out) {
  const std::string auto_pad = stage.text("auto_pad", "NOTSET");
  const bool rounds_up = stage.text("ceil_mode") == "1";
  OPDIFF_REQUIRE(auto_pad == "NOTSET" || (!rounds_up && !stage.has("pads")),
                 "auto_pad takes neither pads nor ceil_mode=1");
  const std::vector<PoolAxis> axes = pool_axes(stage);
  for (size_t k = 0; k < axes.size(); ++k) {
    const PoolAxis& axis = axes[k];
    const int64_t covered = (out[k + 2] - 1) * axis.stride + axis.extent();
    const int64_t padded = in[k + 2] + axis.pad_begin + axis.pad_end;
    if (auto_pad.starts_with("SAME")) {
      OPDIFF_REQUIRE(covered >= in[k + 2],
                     "with these strides, auto_pad={} would need a negative padding", auto_pad);
    } else {
      OPDIFF_REQUIRE(axis.extent() <= padded, "the window must fit in the padded input");
      if (rounds_up && covered < padded)
        builder.require_opset(22, "leaving out a window that would start in the padding");
    }
  }
}

std::string add_max_pool(Builder& builder, const Stage& stage, const std::string& x) {
  builder.require_ordinary_values();
  OPDIFF_REQUIRE(builder.value(x).size() > 0, "its input must not be empty");
  const bool has_indices = stage.has("indices");
  const Strings outputs = builder.add(Node{"MaxPool",
                                           {x},
                                           has_indices ? Strings{"Y", "Y_indices"} : Strings{"Y"},
                                           attributes_of(stage)});
  check_pool_geometry(builder, stage, builder.shape(x), builder.shape(outputs[0]));
  if (has_indices) builder.output(outputs[1]);
  return outputs[0];
}

void observe_max_pool(const Observer& observer, const Stage& stage, const Shape& in,
                      const Shape& out) {
  const std::vector<PoolAxis> axes = pool_axes(stage);
  for (size_t k = 0; k < axes.size(); ++k) {
    const PoolAxis& axis = axes[k];
    const int64_t covered = (out[k + 2] - 1) * axis.stride + axis.extent();
    observer.size("the longest side of the kernel", axis.kernel, Trait::Role::kPrerequisite);
    observer.fact(axis.stride != 1, "a stride is not 1");
    observer.fact(axis.dilation != 1, "a dilation is not 1");
    observer.fact(axis.pad_begin != axis.pad_end, "the pads are asymmetric");
    observer.fact(std::max(axis.pad_begin, axis.pad_end) >= axis.kernel,
                  "a pad is as long as the kernel");
    observer.fact(
        stage.text("ceil_mode") == "1" && covered > in[k + 2] + axis.pad_begin + axis.pad_end,
        "ceil_mode adds a window");
  }
}

// A kernel that no longer fits its axis becomes shorter by as much as the axis did.
void shorten_kernel(Stage& stage, size_t axis, int64_t before, int64_t length) {
  if (axis < 2) return;
  const PoolAxis own = pool_axes(stage).at(axis - 2);
  if (own.extent() <= length + own.pad_begin + own.pad_end) return;
  Ints kernel = stage.ints("kernel_shape");
  kernel[axis - 2] = std::max<int64_t>(own.kernel - (before - length), 1);
  stage.set("kernel_shape", kernel);
}

Stage draw_max_pool(Draw& draw, const StageInput& input) {
  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads(2 * (input.shape.size() - 2));
  for (size_t k = 0; k + 2 < input.shape.size(); ++k) {
    kernel.push_back(
        std::min<int64_t>(draw.pick({1, 2, 2, 3, 3, 4, 5, 7}), input.shape[k + 2] + 1));
    strides.push_back(draw.pick({1, 2, 2, 3}));
    dilations.push_back(draw.pick({1, 2, 2, 3}));
    pads[k] = draw.below(kernel[k]);
    pads[pads.size() / 2 + k] = draw.percent(60) ? pads[k] : draw.below(kernel[k]);
  }
  Stage stage("maxpool");
  stage.set("kernel_shape", kernel);
  if (draw.percent(65)) stage.set("strides", strides);
  if (input.opset >= 10 && draw.feature()) stage.set("dilations", dilations);
  if (draw.percent(25)) {
    stage.set("auto_pad", draw.pick({"SAME_UPPER", "SAME_LOWER", "VALID"}));
  } else {
    if (draw.percent(60)) stage.set("pads", pads);
    if (input.opset >= 10 && draw.feature()) stage.set("ceil_mode", draw.pick({0, 1, 1, 1}));
  }
  stage.set_flag("indices", input.opset >= 8 && draw.feature());
  if (stage.has("indices") && draw.percent(40)) stage.set("storage_order", 1);
  return stage;
}

// Draws again until the windows fit the input.
Spec draw_max_pool_case(Draw& draw) {
  using enum ElementType;
  while (true) {
    const ElementType type =
        draw.percent(70) ? kFloat32 : draw.pick({kFloat16, kFloat64, kBfloat16, kInt8, kUint8});
    const int opset = draw.opset(type == kBfloat16 ? 22 : info(type).is_integer() ? 12 : 1);
    Shape shape = draw.shape(draw.pick({3, 4, 4, 4, 5}), 1500);
    for (size_t axis = 2; axis < shape.size(); ++axis) shape[axis] += draw.below(4);
    Chain chain(type, opset, shape, false);
    Spec spec = chain.end_with(draw_max_pool(draw, chain.input()));
    if (draw.percent(30)) spec.common.set("values", draw.pick({"grid", "sparse", "large"}));
    if (build_if_valid(spec)) return spec;
  }
}

bool swap_pads(const Site& site) {
  Ints pads = site.node.get<Ints>("pads", {});
  std::rotate(pads.begin(), pads.begin() + std::ssize(pads) / 2, pads.end());
  return !pads.empty() && site.set("pads", pads);
}

}  // namespace

OperatorCases max_pool_cases() {
  using namespace key_parts;
  Keys keys = attribute_keys("MaxPool");
  for (Key& key : keys) {
    if (key.name == "kernel_shape") key = always_given(key);
    if (key.name == "auto_pad") key.neutral = {"VALID"};
  }
  keys.push_back(flag("indices", kOperand, "the output Indices"));
  OperatorCases cases{
      .families = {{.name = "pool",
                    .onnx = onnx_generator(draw_max_pool_case),
                    .tflite = builtin_family("pool").tflite,
                    .depends_on_profile = true}},
      .stages = {{.name = "maxpool",
                  .family = "pool",
                  .op_type = "MaxPool",
                  .keys = on_tensor(keys),
                  .build = add_max_pool,
                  .read_node =
                      [](const NodeWithValues& source, Stage& stage) {
                        stage.set_flag("indices", source.node.has_output(1));
                      },
                  .observe = observe_max_pool,
                  .follow_length = shorten_kernel}},
      .faults = {{{"MaxPool"},
                  {"pads_swapped", "the pads at the beginning and the end are swapped"},
                  swap_pads}}};
  add_common_faults(cases.faults, "MaxPool");
  add_forced(cases.faults, {"MaxPool"}, "ceil_mode", int64_t{1});
  return cases;
}

}  // namespace opdiff
