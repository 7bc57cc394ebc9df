#include "harness/judge/variants/variant.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

using enum ElementType;

bool is_finer_than(const Site& site, ElementType type) {
  const Tensor* data = site.input(0);
  // A loop's first input is its counter.
  if (site.node.op_type == "tfl.WHILE") return info(type).bits < 32;
  return data && data->type_info().is_wide_float() &&
         data->type_info().format.unit_roundoff() < info(type).format.unit_roundoff();
}

// Elsewhere, a loose bound would excuse what is no matter of rounding.
bool does_arithmetic(const Node& node) {
  if (is_one_of(node.op_type, {"Resize", "Upsample"}))
    return node.get<std::string>("mode", "nearest") != "nearest";
  return is_one_of(node.op_type, {"LSTM",
                                  "GRU",
                                  "RNN",
                                  "MatMul",
                                  "Gemm",
                                  "Add",
                                  "Sub",
                                  "Mul",
                                  "Div",
                                  "ReduceSum",
                                  "ReduceMean",
                                  "Sigmoid",
                                  "Tanh",
                                  "tfl.RESIZE_BILINEAR",
                                  "tfl.FULLY_CONNECTED",
                                  "tfl.ADD",
                                  "tfl.SUB",
                                  "tfl.MUL",
                                  "tfl.LOGISTIC",
                                  "tfl.TANH",
                                  "tfl.WHILE"}) ||
         contains(tfl::kLstmOps, node.op_type);
}

FaultHypothesis rounded(const OpTypes& op_types, std::string_view id, std::string_view what,
                        const std::vector<size_t>& slots, ElementType type) {
  return {op_types,
          {fmt::format("rounded.{}.{}", id, name_of(type)),
           fmt::format("{} rounded to {} precision", what, name_of(type))},
          [=](const Site& site) {
            bool changed = false;
            for (const size_t slot : slots) {
              const Tensor* value = site.input(slot);
              if (!value || !value->type_info().is_wide_float()) continue;
              const Tensor narrow = Tensor::from_reals(type, value->shape(), value->reals());
              changed |= site.replace(
                  slot, Tensor::from_reals(value->type(), value->shape(), narrow.reals()));
            }
            return changed;
          },
          Outcome::kImprecise};
}

FaultHypothesis coarse(OpTypes op_types, Cause cause, ElementType type,
                       const Precision& precision) {
  return {
      std::move(op_types),
      std::move(cause),
      [type](const Site& site) { return does_arithmetic(site.node) && is_finer_than(site, type); },
      Outcome::kImprecise,
      {},
      precision};
}

FaultHypothesis computed_in(ElementType type) {
  FaultHypothesis hypothesis =
      coarse({},
             {fmt::format("computes_in.{}", name_of(type)),
              fmt::format("computes in {} precision", name_of(type))},
             type, {type, type == kFloat32 ? std::optional(type) : std::nullopt, type});
  hypothesis.stored_as = type;
  hypothesis.edit = [type](const Site& site) { return is_finer_than(site, type); };
  return hypothesis;
}

}  // namespace

// The most specific claims come first, and the widest bounds last.
Hypotheses precision_hypotheses() {
  Hypotheses hypotheses;
  for (const ElementType type : {kFloat16, kBfloat16}) {
    hypotheses.push_back(
        rounded(kRecurrentOps, "weights", "the weights W and R are", {kW, kR}, type));
    hypotheses.push_back(rounded(kRecurrentOps, "weights_and_biases", "the weights and biases are",
                                 {kW, kR, kB, kP}, type));
    hypotheses.push_back(rounded(kRecurrentOps, "X", "the input X is", {kX}, type));
    hypotheses.push_back(rounded(kRecurrentOps, "B", "the bias B is", {kB}, type));
    // The bound of a long sum in float16 would also cover bfloat16 operands, and misname them.
    hypotheses.push_back(rounded({"MatMul", "Gemm", "tfl.FULLY_CONNECTED"}, "factors",
                                 "the factors of its products are", {0, 1}, type));
  }
  // The fewest digits first: no finer arithmetic gives only such values by chance.
  for (const ElementType type : {kBfloat16, kFloat16, kFloat32})
    hypotheses.push_back(computed_in(type));
  hypotheses.push_back(coarse({}, {"precise_as.float32", "is only as precise as float32"}, kFloat32,
                              {kFloat32, kFloat32, kFloat32}));
  hypotheses.push_back({{"Resize", "Upsample"},
                        {"fixed_point_interpolation",
                         "interpolates with weights of low precision, as in fixed point"},
                        [](const Site& site) { return does_arithmetic(site.node); },
                        Outcome::kImprecise,
                        {},
                        Precision{{}, {}, {}, true}});
  for (const ElementType type : {kFloat16, kBfloat16}) {
    const std::string_view name = name_of(type);
    hypotheses.push_back(
        coarse({"LSTM", "GRU", "RNN", "Sigmoid", "Tanh"},
               {fmt::format("activations_precise_as.{}", name),
                fmt::format("the sigmoid or tanh activations are only as precise as {}", name)},
               type, {{}, {}, type}));
    hypotheses.push_back(coarse(
        {}, {fmt::format("precise_as.{}", name), fmt::format("is only as precise as {}", name)},
        type, {type, {}, type}));
  }
  for (const ElementType type : {kFloat16, kBfloat16}) {
    hypotheses.push_back(
        coarse({},
               {fmt::format("accumulates_in.{}", name_of(type)),
                fmt::format("accumulates its sums in {} precision", name_of(type))},
               kFloat32, {type, type, type}));
    hypotheses.back().edit = [](const Site& site) {
      return does_arithmetic(site.node) && site.input(0) &&
             site.input(0)->type_info().is_wide_float();
    };
  }
  return hypotheses;
}

}  // namespace opdiff
