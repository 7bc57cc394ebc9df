#include "fuzz/ops/window.h"

#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

KernelAxis draw_kernel_axis(Draw& draw, const KernelOptions& options) {
  KernelAxis axis{draw.pick({1, 1, 2, 2, 3, 3, 3, 3, 4, 5, 7}),
                  draw.pick({1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 10}), draw.pick({1, 2, 2, 3}), 0, 0};
  const int64_t limit = axis.kernel + (options.has_long_pads && draw.percent(15) ? 2 : 0);
  axis.pad_begin = draw.percent(50) ? axis.kernel / 2 : draw.below(limit);
  axis.pad_end = draw.percent(65) ? axis.pad_begin : draw.below(limit);
  return axis;
}

bool swap_kernel_pads(const Site& site) {
  Ints pads = site.node.get<Ints>("pads", {});
  std::rotate(pads.begin(), pads.begin() + std::ssize(pads) / 2, pads.end());
  return !pads.empty() && site.set("pads", pads);
}

bool mirror_first_pads(const Site& site) {
  Ints pads = site.node.get<Ints>("pads", {});
  std::copy_n(pads.begin(), pads.size() / 2, pads.begin() + std::ssize(pads) / 2);
  return !pads.empty() && site.set("pads", pads);
}

FaultHypothesis reversed_list(const OpTypes& op_types, const std::string& name) {
  return {op_types,
          {"reversed." + name, name + " go to the axes in reverse order"},
          [name](const Site& site) {
            Ints list = site.node.get<Ints>(name, {});
            std::ranges::reverse(list);
            return !list.empty() && site.set(name, list);
          }};
}

}  // namespace

std::vector<KernelAxis> kernel_axes(const Stage& stage) {
  const Ints kernel = stage.ints("kernel_shape");
  const auto list = [&](std::string_view key, size_t count, int64_t otherwise) {
    return stage.has(key) ? stage.ints(key) : Ints(count, otherwise);
  };
  const Ints strides = list("strides", kernel.size(), 1);
  const Ints dilations = list("dilations", kernel.size(), 1);
  const Ints pads = list("pads", 2 * kernel.size(), 0);
  std::vector<KernelAxis> axes;
  for (size_t k = 0; k < kernel.size(); ++k)
    axes.push_back(
        {kernel[k], strides.at(k), dilations.at(k), pads.at(k), pads.at(kernel.size() + k)});
  return axes;
}

Shape images_shape(const Builder& builder, const std::string& x) {
  builder.require_ordinary_values();
  Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(element_count(shape) > 0, "its input must not be empty");
  OPDIFF_REQUIRE(shape.size() >= 3, "its input must have rank 3 or more, but has shape {}",
                 to_text(shape));
  return shape;
}

void check_pool_geometry(const Builder& builder, const Stage& stage, const Shape& in,
                         const Shape& out) {
  const std::string auto_pad = stage.text("auto_pad", "NOTSET");
  const bool rounds_up = stage.text("ceil_mode") == "1";
  OPDIFF_REQUIRE(auto_pad == "NOTSET" || (!rounds_up && !stage.has("pads")),
                 "auto_pad takes neither pads nor ceil_mode=1");
  const std::vector<KernelAxis> axes = kernel_axes(stage);
  for (size_t k = 0; k < axes.size(); ++k) {
    const KernelAxis& axis = axes[k];
    const int64_t covered = axis.covered(out[k + 2]);
    const int64_t padded = in[k + 2] + axis.pad_begin + axis.pad_end;
    if (pads_to_same(stage)) {
      OPDIFF_REQUIRE(covered >= in[k + 2],
                     "with these strides, auto_pad={} would need a negative padding", auto_pad);
    } else {
      OPDIFF_REQUIRE(axis.extent() <= padded, "the window must fit in the padded input");
      if (rounds_up && covered < padded)
        builder.require_opset(22, "leaving out a window that would start in the padding");
    }
  }
}

void observe_kernel(const Observer& observer, const Stage& stage, const Shape& in,
                    const Shape& out) {
  const std::vector<KernelAxis> axes = kernel_axes(stage);
  for (size_t k = 0; k < axes.size(); ++k) {
    const KernelAxis& axis = axes[k];
    observer.size("the longest side of the kernel", axis.kernel, Trait::Role::kPrerequisite);
    observer.fact(axis.stride != 1, "a stride is not 1");
    observer.fact(axis.dilation != 1, "a dilation is not 1");
    observer.fact(axis.pad_begin != axis.pad_end, "the pads are asymmetric");
    observer.fact(std::max(axis.pad_begin, axis.pad_end) >= axis.kernel,
                  "a pad is as long as the kernel");
    observer.fact(stage.text("ceil_mode") == "1" &&
                      axis.covered(out[k + 2]) > in[k + 2] + axis.pad_begin + axis.pad_end,
                  "ceil_mode adds a window");
    observer.fact(axis.kernel % 2 == 0, "a kernel side is even");
    observer.fact(axis.kernel != axes[0].kernel, "the kernel is not square");
    observer.fact(axis.stride != axes[0].stride, "the strides differ");
    observer.fact(axis.stride > axis.extent(), "a stride exceeds the kernel");
    observer.fact(axis.extent() > in[k + 2], "the kernel exceeds the input");
  }
}

// A kernel that no longer fits its axis becomes shorter by as much as the axis did.
void shorten_kernel(Stage& stage, size_t axis, int64_t before, int64_t length) {
  if (axis < 2 || pads_to_same(stage)) return;
  const KernelAxis own = kernel_axes(stage).at(axis - 2);
  if (own.extent() <= length + own.pad_begin + own.pad_end) return;
  Ints kernel = stage.ints("kernel_shape");
  kernel[axis - 2] = std::max<int64_t>(own.kernel - (before - length), 1);
  stage.set("kernel_shape", kernel);
}

void vary_kernel(const Editor& editor) {
  const Ints kernel = editor.stage().ints("kernel_shape");
  for (size_t k = 0; k < kernel.size(); ++k) {
    for (const int64_t more : {1, 2}) editor.set_entry("kernel_shape", k, kernel[k] + more);
  }
  vary_steps(editor, "strides");
}

// Exporters work out the padding of a dilated kernel themselves.
bool is_exported_kernel(const Stage& stage) {
  return std::ranges::all_of(kernel_axes(stage), [&](const KernelAxis& axis) {
    return std::max(axis.pad_begin, axis.pad_end) < axis.kernel &&
           (axis.dilation == 1 || !pads_to_same(stage));
  });
}

void draw_kernel(Draw& draw, const StageInput& input, const KernelOptions& options, Stage& stage) {
  const bool is_square = draw.percent(55);
  const bool has_dilations =
      input.opset >= options.dilations_since && (input.plain ? draw.percent(8) : draw.feature());
  const bool has_pads = draw.percent(60);
  const bool is_automatic = options.has_auto_pad && draw.percent(input.plain ? 10 : 25);
  if (is_automatic)
    stage.set("auto_pad",
              draw.pick({"SAME_UPPER", "SAME_UPPER", "SAME_LOWER", "SAME_LOWER", "VALID"}));
  const KernelAxis first = draw_kernel_axis(draw, options);
  std::map<std::string_view, Ints> lists;
  Ints ends;
  for (size_t k = 2; k < input.shape.size(); ++k) {
    KernelAxis axis = is_square ? first : draw_kernel_axis(draw, options);
    if (!has_dilations) axis.dilation = 1;
    if (!has_pads || is_automatic) axis.pad_begin = axis.pad_end = 0;
    while (options.must_fit && !pads_to_same(stage) && axis.kernel > 1 &&
           axis.extent() > input.shape[k] + axis.pad_begin + axis.pad_end)
      --axis.kernel;
    lists["kernel_shape"].push_back(axis.kernel);
    lists["strides"].push_back(axis.stride);
    lists["dilations"].push_back(axis.dilation);
    lists["pads"].push_back(axis.pad_begin);
    ends.push_back(axis.pad_end);
  }
  append(lists["pads"], ends);
  stage.set("kernel_shape", lists["kernel_shape"]);
  if (draw.percent(55)) stage.set("strides", lists["strides"]);
  if (has_dilations) stage.set("dilations", lists["dilations"]);
  if (has_pads && !is_automatic) stage.set("pads", lists["pads"]);
}

void add_kernel_faults(Hypotheses& faults, const OpTypes& op_types) {
  Hypotheses own{{op_types,
                  {"pads_swapped", "the pads at the beginning and the end are swapped"},
                  swap_kernel_pads},
                 {op_types,
                  {"pads_mirrored", "the pads of the beginning are used at the end too"},
                  mirror_first_pads},
                 reversed_list(op_types, "strides"),
                 reversed_list(op_types, "dilations")};
  append(faults, std::move(own));
}

}  // namespace opdiff
