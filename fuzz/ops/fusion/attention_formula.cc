// Attention, written out as PyTorch's exporter does.

#include <cmath>
#include <numeric>

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/fusion/formula_writer.h"
#include "fuzz/ops/fusion/fusion.h"

namespace opdiff::fusion {
namespace {

class AttentionWriter {
 public:
  AttentionWriter(Builder& builder, const Stage& stage, const std::string& x)
      : builder_(builder),
        stage_(stage),
        w_(builder, stage, x),
        in_(builder.shape(x)),
        heads_(stage.integer("heads")) {
    OPDIFF_REQUIRE(in_.size() == 3, "its input must have rank 3, but has shape {}", to_text(in_));
    OPDIFF_REQUIRE(heads_ > 0 && in_[2] % heads_ == 0,
                   "heads must divide the {} features, but is {}", in_[2], heads_);
    length_ = stage.integer("memory", in_[1]);
    OPDIFF_REQUIRE(length_ > 0, "memory must be greater than 0, but is {}", length_);
  }

  std::string write() {
    const int64_t depth = in_[2] / heads_;
    const double root = std::sqrt(static_cast<double>(depth));
    const std::string scaling = stage_.text("scaling", "div");
    std::string q = heads_of("Q", w_.x(), {0, 2, 1, 3});
    std::string k = stage_.has("two_transposes")
                        ? transposed(heads_of("K", attended("K"), {0, 2, 1, 3}), {0, 1, 3, 2})
                        : heads_of("K", attended("K"), {0, 2, 3, 1});
    const std::string v = heads_of("V", attended("V"), {0, 2, 1, 3});
    if (scaling == "query") q = w_.apply("Mul", {q, w_.constant(1 / root)});
    if (scaling == "both") {
      q = w_.apply("Mul", {q, w_.constant(1 / std::sqrt(root))});
      k = w_.apply("Mul", {k, w_.constant(1 / std::sqrt(root))});
    }
    std::string scores = w_.apply("MatMul", {q, k});
    if (scaling == "div") scores = w_.apply("Div", {scores, w_.constant(root)});
    if (scaling == "mul") scores = w_.apply("Mul", {scores, w_.constant(1 / root)});
    const std::string weights =
        w_.apply("Softmax", {masked(scores)}, {{"axis", stage_.integer("softmax_axis", -1)}});
    const std::string merged = transposed(w_.apply("MatMul", {weights, v}), {0, 2, 1, 3});
    const std::string y = reshaped(merged, {0, 0, in_[2]});
    return w_.finish(stage_.has("residual") ? w_.apply("Add", {projected("O", y), w_.x()}) : y);
  }

 private:
  // Without projections, the keys and the values are inputs of their own.
  std::string attended(std::string_view name) {
    if (!stage_.has("projections")) return builder_.data(name, {in_[0], length_, in_[2]});
    if (!stage_.has("memory")) return w_.x();
    if (memory_.empty()) memory_ = builder_.data("memory", {in_[0], length_, in_[2]});
    return memory_;
  }

  std::string transposed(const std::string& x, const Ints& perm) {
    return w_.apply("Transpose", {x}, {{"perm", perm}});
  }

  std::string reshaped(const std::string& x, const Ints& shape) {
    return w_.apply("Reshape", {x, builder_.constant("shape", Tensor::list(shape))});
  }

  std::string projected(const std::string& name, std::string x) {
    if (stage_.has("projections"))
      x = w_.apply("MatMul",
                   {x, w_.weights("W" + name, {in_[2], in_[2]}, fan_in_scale(in_[2]) / 2)});
    if (stage_.has("bias")) x = w_.apply("Add", {x, w_.weights("B" + name, {in_[2]}, 1)});
    return x;
  }

  std::string heads_of(const std::string& name, const std::string& x, const Ints& perm) {
    return transposed(reshaped(projected(name, x), {0, 0, heads_, in_[2] / heads_}), perm);
  }

  // As in BERT, the model works out (1 - mask) · hidden from an input of ones and zeros.
  std::string mask_from_integers(const Tensor& ones, double hidden) {
    std::string mask = builder_.state("mask", ones.reshaped({in_[0], length_}));
    for (const int64_t axis : {1, 2}) mask = builder_.add_with_axes("Unsqueeze", mask, {axis}, 13);
    mask = w_.apply("Cast", {mask}, {{"to", static_cast<int64_t>(builder_.spec().type())}});
    return w_.apply("Mul", {w_.apply("Sub", {w_.constant(1), mask}), w_.constant(hidden)});
  }

  // Every query sees the first key, so that no row is masked whole.
  std::string masked(const std::string& scores) {
    const std::string mask = stage_.text("mask", "none");
    if (mask == "none") return scores;
    if (mask == "bias")
      return w_.apply("Add", {scores, w_.weights("mask", {1, heads_, in_[1], length_}, 2)});
    const ElementType type = mask == "where"      ? ElementType::kBool
                             : mask == "integers" ? ElementType::kInt64
                                                  : builder_.spec().type();
    const double hidden = stage_.real("mask_value", -10000);
    const bool is_padding = mask == "padding" || mask == "integers";
    const Shape shape = is_padding ? Shape{in_[0], 1, 1, length_} : Shape{in_[1], length_};
    std::vector<double> values = builder_.states("mask", shape, 1).reals();
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const bool is_seen =
          is_padding ? i % length_ == 0 || values[i] > -0.25 : i % length_ <= i / length_;
      values[i] = !info(type).is_float() ? static_cast<double>(is_seen) : is_seen ? 0 : hidden;
    }
    const Tensor tensor = Tensor::from_reals(type, shape, values);
    if (mask == "integers") return w_.apply("Add", {scores, mask_from_integers(tensor, hidden)});
    const std::string given =
        is_padding ? builder_.state("mask", tensor) : builder_.parameter("mask", tensor);
    return mask == "where" ? w_.apply("Where", {given, scores, w_.constant(hidden)})
                           : w_.apply("Add", {scores, given});
  }

  Builder& builder_;
  const Stage& stage_;
  FormulaWriter w_;
  Shape in_;  // batch, queries, features
  int64_t heads_;
  int64_t length_ = 0;  // the number of keys
  std::string memory_;
};

void follow_features(Stage& stage, size_t axis, int64_t /*before*/, int64_t length) {
  if (axis == 2 && stage.has("heads")) stage.set("heads", std::gcd(stage.integer("heads"), length));
}

}  // namespace

Shape draw_sequences(Draw& draw) {
  return {draw.between(1, 2), draw.between(1, 9), draw.pick({2, 4, 6, 8, 16, 32})};
}

Stage draw_attention_formula(Draw& draw, const StageInput& input) {
  Stage stage("attention_formula");
  stage.set("heads", std::gcd(input.shape.back(), draw.pick({1, 2, 2, 4, 12})));
  if (draw.percent(40)) {
    // The block of BERT, which matchers know best.
    for (const char* key : {"projections", "bias", "residual"}) stage.set(key, 1);
    stage.set("mask", "integers");
  } else {
    if (draw.percent(25)) stage.set("memory", draw.between(1, 17));
    stage.set_flag("projections", draw.percent(50));
    stage.set_flag("bias", stage.has("projections") && draw.percent(70));
    stage.set_flag("two_transposes", draw.percent(40));
    if (draw.percent(65)) stage.set("scaling", draw.pick({"mul", "query", "both", "none"}));
    if (draw.percent(65))
      stage.set("mask", draw.pick({"padding", "causal", "where", "bias", "integers"}));
    stage.set_flag("residual", draw.percent(20));
  }
  // A fused kernel may take a mild mask for a hard one.
  if (stage.has("mask") && stage.text("mask") != "bias" && draw.percent(30))
    stage.set("mask_value", draw.pick({-2.0F, -60000.0F}));
  if (draw.percent(25)) stage.set("softmax_axis", draw.pick({3, 3, 2, -2, 1}));
  draw_near_miss(draw, 14, stage);
  return stage;
}

StageKind attention_formula_stage() {
  using namespace key_parts;
  StageKind kind = fusion_stage(
      "attention_formula",
      with_near_miss_keys(
          {size("heads"),
           with(&Key::simpler, "2", Key{"memory", kInt, kOperand}),
           flag("projections", kOperand),
           flag("bias", kOperand, "a bias"),
           with(&Key::is_feature, false,
                word("scaling", kOperand, {"div", "mul", "query", "both", "none"})),
           word("mask", kOperand, {"none", "padding", "causal", "where", "bias", "integers"}),
           flag("residual", kOperand, "a skip connection"),
           with(&Key::needs, "mask", Key{"mask_value", kFloat, kOperand, {}, "-10000"}),
           {"softmax_axis", kInt, kOperand, {}, "-1"},
           flag("two_transposes", kForm, "a second Transpose of K")}),
      +[](Builder& builder, const Stage& stage, const std::string& x) {
        return AttentionWriter(builder, stage, x).write();
      });
  kind.follow_length = follow_features;
  kind.has_fixed_rank = true;
  return kind;
}

}  // namespace opdiff::fusion
