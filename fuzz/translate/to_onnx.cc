#include "fuzz/translate/translate.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using Stages = std::vector<Stage>;

Stages onnx_recurrent(const Stage& stage) {
  Stage other(without_prefix(stage.op));
  if (stage.batch_first()) other.set("layout", 1);
  if (stage.has("reset_after")) other.set("linear_before_reset", 1);
  if (stage.has("cifg")) other.set("input_forget", 1);
  if (stage.has("backwards")) other.set("direction", "reverse");
  if (stage.text("operator") == "bidirectional") other.set("direction", "bidirectional");
  const bool fits =
      copy_keys(stage, stage.keys(), other,
                {"hidden", "layers", "bias", "h0", "peepholes", "gain", "outputs", "state"},
                {"t", "batch", "input", "time_major", "reset_after", "form", "split", "cifg",
                 "backwards", "operator", "merge_outputs", "keep"});
  return fits && !stage.is_one_step() && !(stage.has("h0") && stage.batch_first()) ? Stages{other}
                                                                                   : Stages{};
}

Stages onnx_slice(const Stage& stage, const Shape& in) {
  Stage other("slice");
  if (!copy_keys(stage, stage.keys(), other, {},
                 {"shape", "begin", "size", "index", "end", "strides", "begin_mask", "end_mask",
                  "keep", "branch"}))
    return {};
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
  return {other};
}

Stages onnx_resize(const Stage& stage, const Shape& in) {
  const bool corners = stage.has("align_corners");
  const bool half_pixel = stage.has("half_pixel_centers");
  if (corners && half_pixel) return {};
  Stage other("resize");
  other.set("sizes", Ints{in[0], stage.ints("size")[0], stage.ints("size")[1], in[3]});
  other.set("coordinate_transformation_mode", corners      ? "align_corners"
                                              : half_pixel ? "half_pixel"
                                                           : "asymmetric");
  if (stage.op == "tfl.resize_bilinear") other.set("mode", "linear");
  if (stage.op == "tfl.resize_nearest")
    other.set("nearest_mode", corners || half_pixel ? "round_prefer_ceil" : "floor");
  return {other};
}

}  // namespace

Stages onnx_stages_for(const Stage& stage, const Shape& in) {
  const std::string_view op = without_prefix(stage.op);
  if (is_recurrent(op)) return onnx_recurrent(stage);
  if (op.ends_with("slice")) return onnx_slice(stage, in);
  if (op.starts_with("resize")) return onnx_resize(stage, in);
  const bool activates = is_one_of(op, {"logistic", "tanh"});
  if (!activates && !is_one_of(op, {"transpose", "concat", "add"})) return {};
  Stage other(activates ? "activate" : op);
  if (activates) other.set("function", op == "tanh" ? op : "sigmoid");
  return copy_keys(stage, stage.keys(), other, {"perm", "axis", "broadcast"},
                   {"shape", "keep", "branch"})
             ? Stages{other}
             : Stages{};
}

}  // namespace opdiff
