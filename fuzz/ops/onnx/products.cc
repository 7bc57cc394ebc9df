// The matrix products: in floats and integers, with zero points, and as Einsum.

#include "fuzz/ops/onnx/products.h"

#include "fuzz/faults/common.h"
#include "fuzz/ops/neighbours.h"
#include "fuzz/shrink/editor.h"

namespace opdiff {
namespace {

using enum ElementType;

// Whole numbers stay small, so that a sum of their products with wide data fits its type.
std::string add_factor(Builder& builder, const Stage& stage, std::string_view name,
                       const std::string& x, const Shape& shape, double scale) {
  const ElementType type = builder.value(x).type();
  if (info(type).is_float()) builder.require_ordinary_values();
  const Tensor values =
      builder.weights(name, type, shape, info(type).is_float() ? "uniform" : "grid", scale);
  return stage.text("second") == "input" ? builder.input(name, values)
                                         : builder.parameter(name, values);
}

std::string add_matmul(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = builder.shape(x);
  const std::string weights = add_factor(builder, stage, "M", x, second_factor_shape(stage, in),
                                         fan_in_scale(depth_of_product(stage, in)));
  return add_node(builder, stage, x,
                  stage.text("side") == "right" ? Strings{weights, x} : Strings{x, weights});
}

Shape gemm_bias_shape(const Stage& stage, int64_t rows, int64_t columns) {
  const std::string form =
      stage.text("bias_shape", stage.text("side") == "right" ? "column" : "vector");
  if (form == "scalar") return {};
  if (form == "single") return {1};
  if (form == "vector") return {columns};
  return {form == "row" ? 1 : rows, form == "column" ? 1 : columns};
}

std::string add_gemm(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape in = builder.shape(x);
  OPDIFF_REQUIRE(in.size() == 2, "its input must have rank 2, but has shape {}", to_text(in));
  const ElementType type = builder.value(x).type();
  OPDIFF_REQUIRE(info(type).is_float() || (!stage.has("alpha") && !stage.has("beta")),
                 "the text does not say how alpha and beta scale integers");
  const bool is_left = stage.text("side") != "right";
  const bool x_flips = stage.text(is_left ? "transA" : "transB") == "1";
  const bool weights_flip = stage.text(is_left ? "transB" : "transA") == "1";
  const int64_t depth = in[is_left != x_flips ? 1 : 0];
  const int64_t kept = in[is_left != x_flips ? 0 : 1];
  const int64_t n = stage.integer("n");
  const std::string weights =
      add_factor(builder, stage, "M", x,
                 is_left != weights_flip ? Shape{depth, n} : Shape{n, depth}, fan_in_scale(depth));
  Strings inputs = is_left ? Strings{x, weights} : Strings{weights, x};
  if (stage.has("bias")) {
    const Shape shape = gemm_bias_shape(stage, is_left ? kept : n, is_left ? n : kept);
    inputs.push_back(builder.parameter("C", builder.weights("C", type, shape, "uniform")));
  } else {
    builder.require_opset(11, "Gemm without a bias");
  }
  return add_node(builder, stage, x, inputs);
}

void draw_matmul(NodeDraw& node) {
  draw_product_shapes(node);
  if (node.draw.percent(40)) node.stage.set("second", "input");
  if (node.draw.percent(20)) node.stage.set("side", "right");
  if (node.draw.percent(10)) {
    for (const char* key : {"n", "stack"}) node.stage.erase(key);
    node.stage.set("vector", 1);
  }
}

void draw_gemm(NodeDraw& node) {
  Draw& draw = node.draw;
  node.shape({2}, 2500);
  node.stage.set("n",
                 node.type == kFloat64 ? draw.between(1, 5) : std::min<int64_t>(draw.length(), 67));
  if (draw.percent(25)) node.stage.set("second", "input");
  if (draw.percent(15)) node.stage.set("side", "right");
  node.flag("bias", 75);
  if (node.stage.has("bias") && draw.percent(50))
    node.stage.set("bias_shape", draw.pick(find_key(node.stage.keys(), "bias_shape")->choices));
  for (const char* key : {"alpha", "beta"}) {
    if (info(node.type).is_float() && draw.feature())
      node.stage.set(key, draw.pick({0.5F, 2.0F, -1.0F, 0.3F, 1.0F, 0.0F}));
  }
}

void read_gemm(const NodeWithValues& source, Stage& stage) {
  const Shape result = source.values.at(source.node.outputs.at(0)).shape();
  stage.set("n", result.at(1));
  if (!source.node.has_input(2)) return;
  stage.set("bias", 1);
  for (const std::string_view form : find_key(stage.keys(), "bias_shape")->choices) {
    Stage formed = stage;
    formed.set("bias_shape", form);
    if (gemm_bias_shape(formed, result[0], result[1]) != source.input(2).shape()) continue;
    if (form != "vector") stage = formed;
    return;
  }
}

// The first operand is the data. A letter that it lacks has the length n.
const std::map<std::string_view, std::string_view> kEquations{{"matmul", "ij,jk->ik"},
                                                              {"transposed", "ij,kj->ki"},
                                                              {"implicit", "kj,ji"},
                                                              {"batched", "bij,bjk->bik"},
                                                              {"ellipsis", "...j,jk->...k"},
                                                              {"scores", "bhid,bhjd->bhij"},
                                                              {"heads", "bihd,bjhd->bhij"},
                                                              {"two_sums", "ijk,kjl->il"},
                                                              {"outer", "i,j->ij"},
                                                              {"dot", "i,i->"},
                                                              {"scaled", "ijk,j->ijk"},
                                                              {"own_sum", "ij,kl->ik"},
                                                              {"chain", "ij,jk,kl->il"},
                                                              {"sum", "ijk->ki"},
                                                              {"permute", "ijk->kij"},
                                                              {"diagonal", "...ii->...i"},
                                                              {"trace", "ii"}};

Strings terms_of(const Stage& stage) {
  return split(split(kEquations.at(stage.text("form", "matmul")), '-')[0], ',');
}

std::string add_einsum(Builder& builder, const Stage& stage, const std::string& x) {
  require_not_empty(builder, x);
  if (builder.value(x).type_info().is_float()) builder.require_ordinary_values();
  const Strings terms = terms_of(stage);
  const Shape in = builder.shape(x);
  Strings inputs{x};
  for (size_t k = 1; k < terms.size(); ++k) {
    Shape shape;
    for (const char letter : terms[k]) {
      const size_t place = terms[0].rfind(letter);
      const bool is_known = place != std::string::npos && terms[0].size() - place <= in.size();
      shape.push_back(is_known ? in[in.size() - (terms[0].size() - place)] : stage.integer("n"));
    }
    inputs.push_back(add_factor(builder, stage, k == 1 ? "M" : "N", x, shape, 0.5));
  }
  return add_node(builder, stage, x, inputs,
                  {{"equation", std::string(kEquations.at(stage.text("form", "matmul")))}});
}

void repair_einsum(Stage& stage) {
  if (terms_of(stage)[0].ends_with("ii")) make_square(stage);
}

void draw_einsum(NodeDraw& node) {
  node.stage.set("form", node.draw.pick(find_key(node.stage.keys(), "form")->choices));
  const Strings terms = terms_of(node.stage);
  const int64_t letters = std::ssize(terms[0]);
  node.shape({terms[0][0] == '.' ? letters - 3 + node.draw.below(3) : letters}, 300);
  repair_einsum(node.stage);
  if (terms.size() == 1) return;
  node.stage.set("n", node.draw.between(1, node.type == kFloat64 ? 3 : 9));
  if (node.draw.percent(50)) node.stage.set("second", "input");
}

// Each form has its own rank, so the matrix product is offered with a shape for it.
void simplify_einsum(const Editor& editor, const Shape& in, const Shape& /*out*/) {
  if (in.size() == 2 || !editor.stage().has("shape")) return;
  editor.edit([](Stage& stage) {
    stage.erase("form");
    stage.set("shape", Shape{2, 2});
  });
}

// Every matrix of the stack is taken to be the first.
bool use_first_matrix(const Site& site) {
  Tensor stack = *site.input(1);
  if (stack.rank() < 3 || stack.size() == 0) return false;
  const int64_t elements = stack.shape().back() * stack.shape().end()[-2];
  for (int64_t at = elements; at < stack.size(); ++at)
    stack.set_bits(at, stack.bits_at(at % elements));
  return site.replace(1, stack);
}

// Zeroes the terms that a kernel of this width would have to take apart at the end of a row.
bool drop_tail_of_sum(const Site& site, int64_t width) {
  Tensor a = *site.input(0);
  if (a.rank() == 0 || site.node.get<int64_t>("transA", 0) != 0 || a.shape().back() < width)
    return false;
  const int64_t depth = a.shape().back();
  for (int64_t at = 0; at < a.size(); ++at) {
    if (at % depth >= depth - depth % width) a.set_bits(at, 0);
  }
  return site.replace(0, a);
}

}  // namespace

int64_t depth_of_product(const Stage& stage, const Shape& in) {
  OPDIFF_REQUIRE(!in.empty(), "its input must not be a scalar");
  return stage.text("side") == "right" && in.size() > 1 ? in.end()[-2] : in.back();
}

Shape second_factor_shape(const Stage& stage, const Shape& in) {
  const int64_t depth = depth_of_product(stage, in);
  OPDIFF_REQUIRE(!stage.has("vector") || !stage.has("stack"), "a vector has no stack");
  if (stage.has("vector")) return {depth};
  Shape shape = stage.ints("stack");
  const int64_t n = stage.integer("n");
  append(shape, stage.text("side") == "right" ? Shape{n, depth} : Shape{depth, n});
  return shape;
}

void draw_product_shapes(NodeDraw& node) {
  Draw& draw = node.draw;
  Shape shape = node.shape({1, 2, 2, 2, 3, 3, 4, 4, 5}, 1500);
  if (node.type != kFloat64 && draw.percent(6)) {
    draw.limit(shape, 4);
    shape.back() = draw.pick({300, 513, 1025});
  }
  Ints stack(draw.pick({0, 0, 0, 1, 1, 2, 2, 3}));
  for (int64_t k = 0; k < std::ssize(stack); ++k) {
    const int64_t axis = std::ssize(shape) - 2 - std::ssize(stack) + k;
    const bool is_free = axis < 0 || shape[axis] == 1;
    stack[k] = draw.percent(25) ? 1 : is_free ? draw.between(1, 3) : shape[axis];
  }
  node.stage.set("shape", shape);
  if (!stack.empty()) node.stage.set("stack", stack);
  node.stage.set("n", std::min<int64_t>(draw.length(), node.type == kFloat64 ? 3
                                                       : stack.empty()       ? 67
                                                                             : 17));
}

void read_product_shapes(const Shape& second, Stage& stage) {
  if (second.size() == 1) return stage.set("vector", 1);
  stage.set("n", second.back());
  if (second.size() > 2) stage.set("stack", Shape(second.begin(), second.end() - 2));
}

void observe_product(const Observer& observer, const Stage& stage, const Shape& in,
                     const Shape& /*out*/) {
  if (in.size() > 2 || stage.has("stack")) {
    const int64_t own = in.size() > 2 ? element_count(std::span(in).first(in.size() - 2)) : 1;
    observer.fact(own != element_count(stage.ints("stack")), "the stacks differ");
  }
  observer.size("the number of terms", depth_of_product(stage, in));
}

void simplify_stack(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints stack = editor.stage().ints("stack");
  if (stack.size() > 1) editor.set("stack", Ints(stack.begin() + 1, stack.end()));
  for (size_t k = 0; k < stack.size(); ++k) editor.simplify_entry("stack", k, Ints{1, 2});
}

Key stack_key() {
  return key_parts::labelled("a stack", {"stack", ValueKind::kInts, KeyRole::kOperand});
}

OperatorCases product_cases() {
  using namespace key_parts;
  OperatorCases cases;
  const Key side = word("side", kOperand, {"left", "right"});
  const Words values{"grid", "sparse", "large", "positive", "negative"};
  add_node_cases(
      cases,
      {.op_types = {"MatMul"},
       .keys = {size("n"), side, stack_key(), flag("vector", kOperand, "a vector"), second_key()},
       .build = add_matmul,
       .draw = draw_matmul,
       .read_node = [](const NodeWithValues& source,
                       Stage& stage) { read_product_shapes(source.input(1).shape(), stage); },
       .observe = observe_product,
       .simplify = simplify_stack,
       .values = values,
       .weight = 12})[0]
      .follow_length = follow_stack_length;
  add_node_cases(cases,
                 {.op_types = {"Gemm"},
                  .keys = {size("n"),
                           side,
                           attribute_key("Gemm", "transA"),
                           attribute_key("Gemm", "transB"),
                           flag("bias", kOperand, "the bias C"),
                           {.name = "bias_shape",
                            .kind = kWord,
                            .role = kOperand,
                            .choices = {"vector", "row", "column", "matrix", "single", "scalar"},
                            .label = "the shape of C",
                            .needs = "bias"},
                           second_key()},
                  .build = add_gemm,
                  .draw = draw_gemm,
                  .read_node = read_gemm,
                  .values = values,
                  .weight = 10});
  // Release 0.1 gave this cause another id, and tried neither operator as skipped.
  std::erase_if(cases.faults, [](const FaultHypothesis& fault) {
    return fault.group == FaultGroup::kIgnoredInput || fault.group == FaultGroup::kSkippedNode;
  });
  add_ignored_input(cases.faults, {"Gemm"}, 2, {"input_ignored.C", "the bias C is ignored"});
  Words forms{"matmul"};
  for (const auto& entry : kEquations) {
    if (entry.first != forms[0]) forms.push_back(entry.first);
  }
  add_node_cases(cases,
                 {.op_types = {"Einsum"},
                  .keys = {word("form", kOperand, forms, "equation"), size("n"), second_key()},
                  .build = add_einsum,
                  .draw = draw_einsum,
                  .simplify = simplify_einsum,
                  .values = values,
                  .weight = 6})[0]
      .repair = repair_einsum;
  cases.faults.push_back({{"MatMul", "MatMulInteger"},
                          {"first_matrix_reused", "the first matrix of the stack is used for all"},
                          use_first_matrix});
  for (const int64_t width : {4, 8, 16}) {
    cases.faults.push_back(
        {{"MatMul", "Gemm"},
         {fmt::format("tail_of_sum_lost.{}", width),
          fmt::format("terms after the last multiple of {} are left out", width)},
         [width](const Site& site) { return drop_tail_of_sum(site, width); }});
  }
  return cases;
}

}  // namespace opdiff
