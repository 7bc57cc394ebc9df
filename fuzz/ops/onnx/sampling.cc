// Sampling, attention and signals: operators with several operands whose shapes follow from the
// data's.

#include "fuzz/ops/onnx/node_cases.h"

namespace opdiff {
namespace {

using enum ElementType;

Shape shape_of_rank(const Builder& builder, const std::string& x, size_t rank) {
  builder.require_ordinary_values();
  require_not_empty(builder, x);
  Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() == rank, "its input must have rank {}, but has shape {}", rank,
                 to_text(shape));
  return shape;
}

// A run-time input of the data's type.
std::string add_fed(Builder& builder, const std::string& x, std::string_view name,
                    const Shape& shape, double scale = 1, std::string_view style = "uniform") {
  return builder.input(name, builder.weights(name, builder.value(x).type(), shape, style, scale));
}

void draw_output_size(NodeDraw& node, const char* height = "height", const char* width = "width") {
  for (const char* key : {height, width})
    node.stage.set(key, node.draw.between(1, node.type == kFloat64 ? 2 : 6));
}

// Some points lie outside the image. Before opset 20, the modes have other names.
std::string add_grid_sample(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 4);
  Stage named = stage;
  if (builder.opset() < 20 && is_one_of(stage.text("mode"), {"linear", "cubic"}))
    named.set("mode", "bi" + stage.text("mode"));
  return add_node(builder, named, x,
                  {x, add_fed(builder, x, "grid",
                              {in[0], stage.integer("height"), stage.integer("width"), 2}, 1.5)});
}

// The data are the matrices, of shape [batch, 2, 3].
std::string add_affine_grid(Builder& builder, const Stage& stage, const std::string& x) {
  const Ints size{shape_of_rank(builder, x, 3)[0], 1, stage.integer("height"),
                  stage.integer("width")};
  OPDIFF_REQUIRE(stage.text("align_corners") != "1" || std::min(size[2], size[3]) > 1,
                 "with align_corners, an axis of length 1 has no defined position");
  return add_node(builder, stage, x, {x, add_list(builder, "size", size)});
}

std::string add_roi_align(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 4);
  const int64_t count = stage.integer("n");
  std::vector<double> corners =
      builder.weights("rois", kFloat32, {count, 4}, "positive", 0.3).reals();
  for (size_t at = 0; at < corners.size(); ++at) {
    corners[at] *= static_cast<double>(in[3 - at % 2]) / stage.real("spatial_scale", 1);
    if (at % 4 >= 2) corners[at] += corners[at - 2];
  }
  return add_node(
      builder, stage, x,
      {x, builder.input("rois", Tensor::from_reals(builder.value(x).type(), {count, 4}, corners)),
       add_list(builder, "images", random_below(builder, "images", {count}, in[0]))});
}

void draw_roi_align(NodeDraw& node) {
  node.shape({4}, 400);
  node.stage.set("n", node.draw.between(1, 3));
  draw_output_size(node, "output_height", "output_width");
  if (node.draw.percent(60)) node.stage.set("sampling_ratio", node.draw.between(1, 3));
  if (node.draw.percent(40)) node.stage.set("spatial_scale", node.draw.pick({0.5F, 0.25F}));
}

// The blocks are `block` by 1, in an image of `columns` columns.
std::string add_col2im(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 3);
  const auto small = [&](const char* key, int64_t otherwise) {
    const int64_t value = stage.integer(key, otherwise);
    OPDIFF_REQUIRE(value >= otherwise && value <= 64, "{} must lie in [{}, 64], but is {}", key,
                   otherwise, value);
    return value;
  };
  const int64_t block = small("block", 1);
  const int64_t stride = small("stride", 1);
  const int64_t dilation = small("dilation", 1);
  const int64_t pad = small("pad", 0);
  const int64_t columns = small("columns", 1);
  const int64_t height = (in[2] / columns - 1) * stride + (block - 1) * dilation + 1 - pad;
  OPDIFF_REQUIRE(height > 0, "the image must have a row");
  return add_node(
      builder, stage, x,
      {x, add_list(builder, "image", {height, columns}), add_list(builder, "block", {block, 1})},
      {{"strides", Ints{stride, 1}},
       {"dilations", Ints{dilation, 1}},
       {"pads", Ints{pad, 0, 0, 0}}});
}

void draw_col2im(NodeDraw& node) {
  Shape shape = node.shape({3}, 60);
  for (const char* key : {"block", "columns", "stride", "dilation", "pad"}) {
    if (node.draw.percent(60)) node.stage.set(key, node.draw.between(1, 3));
  }
  shape[1] *= node.stage.integer("block");
  shape[2] *= node.stage.integer("columns");
  node.stage.set("shape", shape);
}

// The data are the queries, of shape [batch, heads, steps, width].
std::string add_attention(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 4);
  const int64_t steps = stage.integer("n");
  const int64_t past = stage.integer("past", 0);
  OPDIFF_REQUIRE(steps >= 1 && steps <= kMaxElements && past >= 0 && past <= kMaxElements,
                 "n or past is out of range");
  OPDIFF_REQUIRE(
      stage.text("is_causal") != "1" || steps == in[2],
      "where n differs from the queries' number, backends place a causal mask differently");
  const int64_t heads = stage.has("shared_heads") ? 1 : in[1];
  const auto add_pair = [&](Strings& inputs, std::string_view prefix, int64_t length) {
    inputs.push_back(
        add_fed(builder, x, fmt::format("{}K", prefix), {in[0], heads, length, in[3]}));
    inputs.push_back(add_fed(builder, x, fmt::format("{}V", prefix),
                             {in[0], heads, length, stage.integer("width")}));
  };
  Strings inputs{x};
  add_pair(inputs, "", steps);
  const Shape of_mask{in[2], past + steps};
  if (stage.text("mask") == "bool") {
    // Each query sees the first key, since a row that is masked throughout has no defined result.
    Tensor mask = builder.weights("mask", kBool, of_mask, "");
    for (int64_t row = 0; row < in[2]; ++row) mask.set_bits(row * of_mask[1], 1);
    inputs.push_back(builder.input("mask", mask));
  } else if (stage.has("mask") || past > 0) {
    inputs.push_back(stage.has("mask") ? add_fed(builder, x, "mask", of_mask, 2) : "");
  }
  if (past > 0) add_pair(inputs, "past_", past);
  return add_node(builder, stage, x, inputs, {}, past > 0 ? 3 : 1);
}

void draw_attention(NodeDraw& node) {
  Draw& draw = node.draw;
  const Shape shape = node.shape({4}, node.type == kFloat64 ? 12 : 200);
  node.stage.set("n", node.stage.text("is_causal") == "1" ? shape[2] : draw.between(1, 9));
  node.stage.set("width", draw.between(1, 9));
  node.flag("shared_heads", 30);
  if (draw.percent(45)) node.stage.set("mask", draw.pick({"bool", "float"}));
  if (draw.feature()) node.stage.set("past", draw.between(1, 4));
  if (draw.feature()) node.stage.set("scale", draw.pick({0.25F, 1.0F}));
  if (draw.feature()) node.stage.set("softcap", draw.pick({0.5F, 2.0F}));
}

std::string add_rotary_embedding(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 4);
  const int64_t rotated = stage.integer("rotary_embedding_dim", in[3]);
  OPDIFF_REQUIRE(rotated > 0 && in[3] % 2 == 0,
                 "the last axis must be even, and some of it rotated");
  const Shape of_angles =
      stage.has("positions") ? Shape{in[2] + 3, rotated / 2} : Shape{in[0], in[2], rotated / 2};
  Strings inputs{x, add_fed(builder, x, "cos", of_angles), add_fed(builder, x, "sin", of_angles)};
  if (stage.has("positions")) {
    const Shape shape{in[0], in[2]};
    inputs.push_back(builder.input(
        "positions",
        Tensor::from_ints(kInt64, shape, random_below(builder, "positions", shape, of_angles[0]))));
  }
  return add_node(builder, stage, x, inputs);
}

void draw_rotary_embedding(NodeDraw& node) {
  Shape shape = node.shape({4}, 300);
  if (node.draw.percent(35))
    node.stage.set("rotary_embedding_dim", 2 * node.draw.between(1, shape[3]));
  shape[3] *= 2;
  node.stage.set("shape", shape);
  node.flag("positions", 60);
}

// The data has the shape [batch, samples, 1], or 2 at the end if it is complex.
std::string add_fourier(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = shape_of_rank(builder, x, 3);
  const bool is_framed = stage.op == "stft";
  OPDIFF_REQUIRE(stage.text("onesided", is_framed ? "1" : "0") == "0" ||
                     (in[2] == 1 && stage.text("inverse") != "1"),
                 "onesided is for the forward transform of real data");
  OPDIFF_REQUIRE(
      !is_framed || stage.has("onesided"),
      "it needs onesided=, since the text and the shape inference have different defaults");
  const auto count = [&](const char* key) {
    return add_scalar(builder, key, kInt64, static_cast<double>(stage.integer(key)));
  };
  OPDIFF_REQUIRE(in[1] <= 1024 && stage.integer("length") <= 1024,
                 "a case transforms at most 1024 samples");
  Strings inputs{x};
  if (is_framed) {
    append(inputs,
           {count("step"),
            stage.has("window") ? add_fed(builder, x, "window", {stage.integer("length")}) : "",
            count("length")});
  } else if (stage.has("length")) {
    inputs.push_back(count("length"));
  }
  return add_node(builder, stage, x, inputs);
}

void draw_fourier(NodeDraw& node) {
  Draw& draw = node.draw;
  // In bfloat16, the bound of even a short transform hides most faults.
  if (node.type == kBfloat16) node.type = kFloat16;
  const int64_t samples = std::min<int64_t>(draw.length() + 1, info(node.type).bits == 32 ? 33 : 6);
  node.stage.set("shape", Shape{draw.between(1, 2), samples, draw.between(1, 2)});
  if (node.has_key("step")) node.stage.set("step", draw.between(1, 4));
  if (node.has_key("step") || draw.percent(40))
    node.stage.set("length", draw.between(2, node.has_key("step") ? samples : samples + 3));
  node.flag("window", 50);
  if (info(node.type).bits == 16) node.values = "small";
}

// The window has as many points as the data has elements, and the data's type.
std::string add_window(Builder& builder, const Stage& stage, const std::string& x) {
  const Tensor& data = builder.value(x);
  OPDIFF_REQUIRE(data.size() > 1 || stage.text("periodic") != "0",
                 "a symmetric window needs two points");
  return add_node(builder, stage, x, {builder.add("Size", {x})},
                  {{"output_datatype", static_cast<int64_t>(data.type())}});
}

}  // namespace

OperatorCases sampling_cases() {
  using namespace key_parts;
  OperatorCases cases;
  const auto add = [&](NodeCases node) {
    node.values = {"grid", "positive", "sparse"};
    for (StageKind& kind : add_node_cases(cases, node)) {
      kind.has_fixed_rank = node.build != add_window;
      kind.reads_nodes = false;
    }
  };
  const auto count = [](std::string_view name) { return number_key(name, "1", kOperand); };
  add({.op_types = {"GridSample"},
       .keys = {size("height"), size("width"),
                word("mode", kAttribute, {"linear", "nearest", "cubic"})},
       .build = add_grid_sample,
       .draw =
           [](NodeDraw& node) {
             node.shape({4}, 300);
             draw_output_size(node);
           },
       .weight = 5});
  add({.op_types = {"AffineGrid"},
       .keys = {size("height"), size("width")},
       .build = add_affine_grid,
       .draw =
           [](NodeDraw& node) {
             node.stage.set("shape", Shape{node.draw.between(1, 3), 2, 3});
             draw_output_size(node);
           },
       .weight = 1});
  add({.op_types = {"RoiAlign"},
       .keys = {size("n"), number_key("output_height", "1"), number_key("output_width", "1"),
                number_key("sampling_ratio")},
       .build = add_roi_align,
       .draw = draw_roi_align});
  add({.op_types = {"Col2Im"},
       .keys = {count("block"), count("columns"), with(&Key::alias, "strides", count("stride")),
                with(&Key::alias, "dilations", count("dilation")),
                with(&Key::alias, "pads", number_key("pad", "0", kOperand))},
       .build = add_col2im,
       .draw = draw_col2im,
       .weight = 2});
  add({.op_types = {"Attention"},
       .keys = {size("n"),
                size("width"),
                {"past", kInt, kSize},
                flag("shared_heads", kOperand, "a shared head"),
                {"mask", kWord, kOperand, {"bool", "float"}},
                {"scale", kFloat, kAttribute}},
       .build = add_attention,
       .draw = draw_attention,
       .weight = 5,
       .unused_attributes = {"q_num_heads", "kv_num_heads", "qk_matmul_output_mode",
                             "softmax_precision"}});
  add({.op_types = {"RotaryEmbedding"},
       .keys = {flag("positions", kOperand, "position_ids"), number_key("rotary_embedding_dim")},
       .build = add_rotary_embedding,
       .draw = draw_rotary_embedding,
       .unused_attributes = {"num_heads"}});
  add({.op_types = {"DFT"},
       .keys = {{"length", kInt, kSize}},
       .build = add_fourier,
       .draw = draw_fourier});
  add({.op_types = {"STFT"},
       .keys = {size("length"), size("step"), flag("window", kOperand)},
       .build = add_fourier,
       .draw = draw_fourier});
  add({.op_types = {"HannWindow", "HammingWindow", "BlackmanWindow"},
       .build = add_window,
       .draw = [](NodeDraw& node) { node.shape({1}, 70); },
       .weight = 1,
       .unused_attributes = {"output_datatype"}});
  return cases;
}

}  // namespace opdiff
