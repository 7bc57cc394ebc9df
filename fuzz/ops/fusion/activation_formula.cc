// Activations, written out as exporters do for an opset that lacks them.

#include <numbers>

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/fusion/formula_writer.h"
#include "fuzz/ops/fusion/fusion.h"

namespace opdiff::fusion {
namespace {

std::string divided(FormulaWriter& w, const std::string& x, double divisor) {
  return w.stage().has("reciprocal") ? w.apply("Mul", {x, w.constant(1 / divisor)})
                                     : w.apply("Div", {x, w.constant(divisor)});
}

// x · gate / divisor, with the division where `order` says.
std::string gated(FormulaWriter& w, const std::string& gate, double divisor) {
  const auto scaled = [&](const std::string& value) {
    return divisor == 2 ? w.apply("Mul", {value, w.constant(0.5)}) : divided(w, value, divisor);
  };
  const std::string order = w.stage().text("order");
  if (order == "input") return w.apply("Mul", {scaled(w.x()), gate});
  if (order == "gate") return w.apply("Mul", {w.x(), scaled(gate)});
  return scaled(w.apply("Mul", {w.x(), gate}));
}

std::string one_plus(FormulaWriter& w, const std::string& x) {
  return w.apply("Add", {x, w.constant(1)});
}

std::string times_alpha(FormulaWriter& w, const std::string& x, float usual) {
  return w.apply("Mul", {x, w.constant(w.stage().real("alpha", usual))});
}

std::string write_gelu(FormulaWriter& w) {
  OPDIFF_REQUIRE(!w.is_tflite(), "TFLite has no Erf");
  return gated(w, one_plus(w, w.apply("Erf", {divided(w, w.x(), std::numbers::sqrt2)})), 2);
}

constexpr double kGeluCubic = 0.044715;
constexpr double kGeluSlope = 0.7978845608028654;  // √(2/π)

std::string write_tanh_gelu(FormulaWriter& w) {
  const std::string cubic =
      w.apply("Mul", {w.apply("Pow", {w.x(), w.exponent(3)}), w.constant(kGeluCubic)});
  const std::string inner =
      w.apply("Mul", {w.apply("Add", {w.x(), cubic}), w.constant(kGeluSlope)});
  return gated(w, one_plus(w, w.apply("Tanh", {inner})), 2);
}

// The same without Pow.
std::string write_fast_gelu(FormulaWriter& w) {
  const std::string square =
      w.apply("Mul", {w.apply("Mul", {w.x(), w.constant(kGeluCubic)}), w.x()});
  const std::string inner =
      w.apply("Mul", {w.apply("Mul", {w.x(), w.constant(kGeluSlope)}), one_plus(w, square)});
  return gated(w, one_plus(w, w.apply("Tanh", {inner})), 2);
}

std::string write_swish(FormulaWriter& w) {
  const std::string argument = w.stage().has("alpha") ? times_alpha(w, w.x(), 1) : w.x();
  return w.apply("Mul", {w.x(), w.apply("Sigmoid", {argument})});
}

std::string write_softplus(FormulaWriter& w) {
  return w.apply("Log", {one_plus(w, w.apply("Exp", {w.x()}))});
}

std::string write_mish(FormulaWriter& w) {
  return w.apply("Mul", {w.x(), w.apply("Tanh", {write_softplus(w)})});
}

// x + 3, held between 0 and 6.
std::string hard_gate(FormulaWriter& w) {
  const std::string shifted = w.apply("Add", {w.x(), w.constant(3)});
  const std::string limits = w.stage().text("limits", "clip");
  if (limits == "clip") {
    if (w.is_tflite()) return w.apply("Relu6", {shifted});
    std::string gate = w.apply("Clip", {shifted, w.constant(0), w.constant(6)});
    OPDIFF_REQUIRE(w.stage().real("by", 1) > 0, "Clip's min must not exceed its max");
    for (const char* key : {"lift", "spread"}) {
      OPDIFF_REQUIRE(w.stage().integer(key) != 2 && w.stage().integer(key) != 3,
                     "Clip's min and max must be scalars");
    }
    return gate;
  }
  return w.apply("Min", {limits == "relu" ? w.apply("Relu", {shifted})
                                          : w.apply("Max", {shifted, w.constant(0)}),
                         w.constant(6)});
}

std::string write_hard_sigmoid(FormulaWriter& w) { return divided(w, hard_gate(w), 6); }
std::string write_hard_swish(FormulaWriter& w) { return gated(w, hard_gate(w), 6); }

// It is LeakyRelu only if alpha is at most 1.
std::string write_leaky(FormulaWriter& w) {
  return w.apply("Max", {w.x(), times_alpha(w, w.x(), 0.1F)});
}

std::string write_prelu(FormulaWriter& w) {
  return w.apply("Sub", {w.apply("Relu", {w.x()}),
                         times_alpha(w, w.apply("Relu", {w.apply("Neg", {w.x()})}), 0.1F)});
}

std::string write_select(FormulaWriter& w) {
  OPDIFF_REQUIRE(!w.is_tflite(), "function=select is for ONNX");
  return w.apply("Where", {w.apply("Not", {w.apply("Greater", {w.x(), w.constant(0)})}),
                           times_alpha(w, w.x(), 0.1F), w.x()});
}

// Swish without Sigmoid.
std::string write_exp_swish(FormulaWriter& w) {
  return w.apply("Div", {w.x(), one_plus(w, w.apply("Exp", {w.apply("Neg", {w.x()})}))});
}

// With a reciprocal, which optimisers merge with the product.
std::string write_softsign(FormulaWriter& w) {
  return w.apply("Mul",
                 {w.apply("Div", {w.constant(1), one_plus(w, w.apply("Abs", {w.x()}))}), w.x()});
}

struct ActivationFormula {
  std::string_view name;
  std::string (*write)(FormulaWriter&);
  int64_t nodes;
  Words keys;  // those that it reads
};

const std::vector<ActivationFormula>& activation_formulas() {
  static const std::vector<ActivationFormula> formulas{
      {"swish", write_swish, 3, {"alpha"}},
      {"gelu", write_gelu, 5, {"order", "reciprocal"}},
      {"tanh_gelu", write_tanh_gelu, 8, {"order"}},
      {"fast_gelu", write_fast_gelu, 9, {"order"}},
      {"exp_swish", write_exp_swish, 4, {}},
      {"softplus", write_softplus, 3, {}},
      {"mish", write_mish, 5, {}},
      {"hard_sigmoid", write_hard_sigmoid, 4, {"limits", "reciprocal"}},
      {"hard_swish", write_hard_swish, 5, {"order", "limits", "reciprocal"}},
      {"leaky", write_leaky, 2, {"alpha"}},
      {"prelu", write_prelu, 5, {"alpha"}},
      {"select", write_select, 4, {"alpha"}},
      {"softsign", write_softsign, 4, {}}};
  return formulas;
}

std::string write_activation(FormulaWriter& w) {
  const auto& formulas = activation_formulas();
  return std::ranges::find(formulas, w.stage().text("function", "swish"), &ActivationFormula::name)
      ->write(w);
}

}  // namespace

Stage draw_activation_formula(Draw& draw, const StageInput& input) {
  Stage stage(input.opset == kNoOpset ? "tfl.activation_formula" : "activation_formula");
  const auto& formulas = activation_formulas();
  // The three forms of GELU have the most matchers.
  const ActivationFormula& formula =
      formulas[draw.percent(40) ? draw.pick({1, 1, 2, 3}) : draw.below(std::ssize(formulas))];
  stage.set("function", formula.name);
  for (const std::string_view key : formula.keys) {
    if (!draw.percent(60)) continue;
    if (key == "alpha") stage.set(key, draw.pick({0.2F, 1.702F, 1.702F, 1.0F, -0.5F}));
    if (key == "order") stage.set(key, draw.pick({"input", "gate"}));
    if (key == "limits") stage.set(key, draw.pick({"relu", "max"}));
    if (key == "reciprocal") stage.set(key, 1);
  }
  draw_near_miss(draw, formula.nodes, stage);
  return stage;
}

std::vector<StageKind> activation_formula_stages() {
  using namespace key_parts;
  const auto keys_for = [](const Words& functions) {
    return with_near_miss_keys({required(word("function", kOperand, functions)),
                                {"alpha", kFloat, kOperand},
                                word("order", kForm, {"product", "input", "gate"}),
                                word("limits", kForm, {"clip", "relu", "max"}),
                                flag("reciprocal", kForm, "a Mul for a Div")});
  };
  const Words all = names_of(activation_formulas());
  Words in_tflite = all;
  for (const char* name : {"gelu", "select"}) std::erase(in_tflite, name);
  return {
      fusion_stage("activation_formula", keys_for(all), build_formula<write_activation, Builder>),
      fusion_stage("tfl.activation_formula", keys_for(in_tflite),
                   build_formula<write_activation, TfliteBuilder>)};
}

}  // namespace opdiff::fusion
