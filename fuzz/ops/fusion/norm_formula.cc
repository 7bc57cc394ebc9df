// Normalisations and Softmax, written out with reductions.

#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/fusion/formula_writer.h"
#include "fuzz/ops/fusion/fusion.h"

namespace opdiff::fusion {
namespace {

Ints reduced_axes(const Stage& stage) { return stage.has("axes") ? stage.ints("axes") : Ints{-1}; }

// Layer norm and Softmax reduce twice, and the second time may be along other axes.
std::string reduced(FormulaWriter& w, std::string_view op_type, const std::string& x,
                    bool is_second) {
  const Stage& stage = w.stage();
  const Ints axes =
      is_second && stage.has("second_axes") ? stage.ints("second_axes") : reduced_axes(stage);
  resolve_distinct_axes(axes, w.value(x).rank(), "axes");
  return w.reduce(op_type, x, axes, stage.text("keepdims") != "0");
}

// Divides `x()` by the root of the mean or the sum of its squares. Returns that with the mean or
// sum.
std::pair<std::string, std::string> divided_by_root(FormulaWriter& w, std::string_view reduction,
                                                    const std::function<std::string()>& x) {
  const Stage& stage = w.stage();
  const std::string base = x();
  const std::string squares = stage.text("square") == "mul" ? w.apply("Mul", {base, base})
                                                            : w.apply("Pow", {base, w.exponent(2)});
  const std::string variance = reduced(w, reduction, squares, true);
  const std::string guard = stage.text("guard");
  const auto guarded = [&](const std::string& value) {
    return w.apply(guard == "max" ? "Max" : "Add",
                   {value, w.constant(stage.real("epsilon", 1e-5F))});
  };
  const std::string divide = stage.text("divide", "div");
  OPDIFF_REQUIRE(guard != "outside" || divide == "div", "guard=outside needs divide=div");
  if (divide == "div") {
    const std::string root = guard == "outside" ? guarded(w.apply("Sqrt", {variance}))
                                                : w.apply("Sqrt", {guarded(variance)});
    return {w.apply("Div", {x(), root}), variance};
  }
  const std::string inverse =
      divide == "pow" ? w.apply("Pow", {guarded(variance), w.constant(-0.5)})
      : w.is_tflite() ? w.apply("Rsqrt", {guarded(variance)})
                      : w.apply("Reciprocal", {w.apply("Sqrt", {guarded(variance)})});
  return {w.apply("Mul", {x(), inverse}), variance};
}

// A fused kernel may take the variance as E[x²] − E[x]², as LayerNormalization itself may. The
// bounds of the separate nodes allow for that only while the mean is not large beside the spread.
void require_spread(const Tensor& means, const Tensor& variances, double epsilon) {
  for (int64_t i = 0; means.shape() == variances.shape() && i < means.size(); ++i) {
    OPDIFF_REQUIRE(means.real_at(i) * means.real_at(i) <= 16 * (variances.real_at(i) + epsilon),
                   "a mean must lie within four standard deviations of zero");
  }
}

std::string write_layer_norm(FormulaWriter& w) {
  const std::string mean = reduced(w, "ReduceMean", w.x(), false);
  std::string centred;
  const auto [y, variance] = divided_by_root(w, "ReduceMean", [&] {
    if (centred.empty() || w.stage().has("subtract_twice")) centred = w.apply("Sub", {w.x(), mean});
    return centred;
  });
  require_spread(w.value(mean), w.value(variance), w.stage().real("epsilon", 1e-5F));
  return y;
}

std::string write_softmax(FormulaWriter& w, bool subtracts_maximum) {
  const std::string shifted =
      subtracts_maximum ? w.apply("Sub", {w.x(), reduced(w, "ReduceMax", w.x(), false)}) : w.x();
  const std::string powers = w.apply("Exp", {shifted});
  return w.apply("Div", {powers, reduced(w, "ReduceSum", powers, true)});
}

// That of the normalised axes, or of the axis `along`.
Shape parameter_shape(const Stage& stage, const Shape& in) {
  const Ints axes =
      resolve_distinct_axes(stage.has("along") ? stage.ints("along") : reduced_axes(stage),
                            std::ssize(in), stage.has("along") ? "along" : "axes");
  const int64_t first = std::ranges::min(axes);
  Shape shape(in.size() - first, 1);
  for (const int64_t axis : axes) shape[axis - first] = in[axis];
  return shape;
}

std::string write_norm(FormulaWriter& w) {
  const Stage& stage = w.stage();
  const std::string function = stage.text("function", "layer");
  if (stage.has("in_float32")) w.convert_input(ElementType::kFloat32);
  std::string y = function == "layer" ? write_layer_norm(w)
                  : function.ends_with("softmax")
                      ? write_softmax(w, function == "softmax")
                      : divided_by_root(w, function == "rms" ? "ReduceMean" : "ReduceSum", [&] {
                          return w.x();
                        }).first;
  if (stage.has("in_float32")) y = w.convert_back(y);
  const Shape shape = parameter_shape(stage, w.input_shape());
  if (stage.has("scale")) y = w.apply("Mul", {y, w.weights("scale", shape, 2)});
  return stage.has("bias") ? w.apply("Add", {y, w.weights("B", shape, 1)}) : y;
}

void observe_norm_formula(const Observer& observer, const Stage& stage, const Shape& in,
                          const Shape& /*out*/) {
  const int64_t rank = std::ssize(in);
  if (stage.has("axes")) observe_axes(observer, stage, rank);
  const Ints axes = resolve_distinct_axes(reduced_axes(stage), rank, "axes");
  observer.fact(std::ranges::min(axes) + std::ssize(axes) < rank, "axes are not the last ones");
}

Ints draw_norm_axes(Draw& draw, int64_t rank) {
  Ints axes = draw.some_axes(rank);
  if (draw.percent(40)) {
    axes = {draw.below(rank)};
  } else if (draw.percent(65)) {
    axes = iota(rank);
    axes.erase(axes.begin(), axes.end() - draw.between(1, std::min<int64_t>(rank, 2)));
  }
  const bool from_end = draw.percent(50);
  for (int64_t& axis : axes) axis -= from_end ? rank : 0;
  return axes;
}

}  // namespace

Stage draw_norm_formula(Draw& draw, const StageInput& input) {
  Stage stage(input.opset == kNoOpset ? "tfl.norm_formula" : "norm_formula");
  const int64_t rank = std::ssize(input.shape);
  const std::string function = draw.pick(
      {"layer", "layer", "layer", "layer", "layer", "rms", "rms", "l2", "softmax", "bare_softmax"});
  stage.set("function", function);
  if (draw.percent(55)) stage.set("axes", draw_norm_axes(draw, rank));
  if (draw.percent(20)) stage.set("keepdims", 0);
  if ((function == "layer" || function == "softmax") && draw.percent(12))
    stage.set("second_axes", draw_norm_axes(draw, rank));
  if (!function.ends_with("softmax")) {
    if (draw.percent(20)) stage.set("square", "mul");
    if (draw.percent(25)) stage.set("divide", draw.pick({"reciprocal", "pow"}));
    if (draw.percent(function == "l2" ? 60 : 15)) stage.set("guard", draw.pick({"outside", "max"}));
    if (draw.percent(50)) stage.set("epsilon", draw.pick({1e-6F, 1e-3F, 0.1F, 2.0F}));
    stage.set_flag("subtract_twice", function == "layer" && draw.percent(15));
    stage.set_flag("in_float32", input.type == ElementType::kFloat16 && draw.percent(70));
    stage.set_flag("scale", draw.percent(85));
    stage.set_flag("bias", draw.percent(function == "layer" ? 85 : 15));
    if (draw.percent(12)) stage.set("along", draw.below(rank));
  }
  // The keys above are near misses too.
  if (draw.percent(60)) draw_near_miss(draw, function == "layer" ? 9 : 6, stage);
  return stage;
}

std::vector<StageKind> norm_formula_stages() {
  using namespace key_parts;
  Keys keys{required(word("function", kOperand, {"layer", "rms", "l2", "softmax", "bare_softmax"})),
            axis_list(kOperand),
            axis_numbers({"second_axes", kInts, kOperand}),
            word("keepdims", kOperand, {"1", "0"}),
            {"epsilon", kFloat, kOperand, {}, "1e-05"},
            word("guard", kOperand, {"inside", "outside", "max"}),
            flag("scale", kOperand, "a scale"),
            flag("bias", kOperand, "a bias"),
            axis_numbers({"along", kInt, kOperand}),
            word("square", kForm, {"pow", "mul"}),
            word("divide", kForm, {"div", "reciprocal", "pow"}),
            flag("subtract_twice", kForm, "a second Sub")};
  std::vector<StageKind> kinds{fusion_stage("tfl.norm_formula", with_near_miss_keys(keys),
                                            build_formula<write_norm, TfliteBuilder>)};
  keys.push_back(flag("in_float32", kForm, "a Cast to float32"));
  kinds.push_back(
      fusion_stage("norm_formula", with_near_miss_keys(keys), build_formula<write_norm, Builder>));
  for (StageKind& kind : kinds) kind.observe = observe_norm_formula;
  return kinds;
}

}  // namespace opdiff::fusion
