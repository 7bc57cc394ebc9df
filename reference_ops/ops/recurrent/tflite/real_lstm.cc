#include "reference_ops/ops/recurrent/tflite/real_lstm.h"

#include "reference_ops/core/collections.h"
#include "reference_ops/numerics/integer_activations.h"
#include "reference_ops/ops/quantize/affine.h"
#include "reference_ops/ops/recurrent/readings.h"
#include "reference_ops/ops/recurrent/recurrent.h"

namespace opdiff::tfl {
namespace {

using Arithmetic = LstmLayer::Arithmetic;

Activation fused_activation(const Node& node) {
  using enum ActivationKind;
  constexpr std::array<Activation, 5> kFunctions{
      {{kClamp, -HUGE_VAL, HUGE_VAL}, {kRelu}, {kClamp, -1, 1}, {kClamp, 0, 6}, {kTanh}}};
  return kFunctions.at(choice(node, "fused_activation_function"));
}

// The TFLite gate in each of ONNX's places. As i = 1 − f = sigmoid(−a), a coupled layer is ONNX's
// input_forget with the forget gate's sum negated.
std::array<Gate, 4> gate_order(const LstmLayer& layer) {
  return {layer.is_coupled() ? kF : kI, kO, kF, kG};
}

RowQuantization row_quantization(const LstmLayer& layer) {
  if (layer.arithmetic != Arithmetic::kHybrid || layer.call.reads(kHybridInFloat))
    return RowQuantization::kNone;
  return flag_of(layer.call.node, "asymmetric_quantize_inputs") ? RowQuantization::kAsymmetric
                                                                : RowQuantization::kSymmetric;
}

// The quantisation of o · tanh(c), in a layer that projects it.
Affine product_affine_of(const LstmLayer& layer) {
  return layer.has_narrow_products() ? Affine{ElementType::kInt16, 0x1p-15F}
                                     : Affine::of(layer.call.graph, layer.intermediate(4));
}

// The coarsest step on the way to a gate's sum.
float gate_step_of(const LstmLayer& layer, Gate gate) {
  const auto scale = [&](size_t k) {
    return Affine::of(layer.call.graph, layer.intermediate(k)).scale;
  };
  if (layer.has_narrow_products())
    return std::max({scale(3 * gate), scale(3 * gate + 1), scale(3 * gate + 2)});
  return layer.has_norm() ? scale(gate) : 0x1p-12F;
}

LstmGrids grids_of(const LstmLayer& layer) {
  const Invocation& call = layer.call;
  LstmGrids grids{{},
                  Affine::of_input(call, layer.slots.c).grid(),
                  {},
                  Affine::of_input(call, layer.slots.h).grid()};
  for (size_t place = 0; place < 4; ++place) {
    const float scale = gate_step_of(layer, gate_order(layer).at(place));
    grids.gates.at(place) = Affine{ElementType::kInt16, scale}.grid();
  }
  if (layer.has(layer.slots.projection)) grids.product = product_affine_of(layer).grid();
  return grids;
}

}  // namespace

Recurrence recurrence_of(const LstmLayer& layer) {
  Recurrence op;
  op.steps = layer.steps;
  op.batch = layer.batch;
  op.input = layer.input + layer.auxiliary;
  op.hidden = layer.cells;
  op.width = layer.width;
  op.reverse = layer.backwards;
  op.batch_first = !layer.time_major;
  op.input_forget = layer.is_coupled();
  op.lengths.assign(layer.batch, layer.steps);
  op.readings = layer.call.options.readings.with(kKeepStateAtZeroLength);
  const Activation fused = layer.is_integer() ? Activation{} : fused_activation(layer.call.node);
  op.activations = {{Activation{ActivationKind::kSigmoid}, fused,
                     op.readings.has(kOutputActivationIsTanh) ? Activation{} : fused}};
  if (layer.cell_clip > 0) op.cell_clip = layer.cell_clip;
  if (layer.projection_clip > 0) op.projection_clip = layer.projection_clip;
  op.product_quantization = row_quantization(layer);
  if (!layer.diagonal) op.state_quantization = op.product_quantization;
  if (layer.is_integer()) op.grids = grids_of(layer);
  op.keeps_state = true;
  return op;
}

namespace {

// Lays the real values of the operands out as ONNX has them.
class LoweredLstm {
 public:
  // Without `bounding`, the ranges are points.
  LoweredLstm(const LstmLayer& layer, const BoundInvocation* bounding, const ErrorModel& model)
      : layer_(layer), slots_(layer.slots), bounding_(bounding), model_(model) {}

  [[nodiscard]] RecurrentOperands operands() const {
    RecurrentOperands all;
    all[kX] = side_by_side(input(slots_.x), input(slots_.auxiliary));
    all[kInitialH] = real(slots_.h);
    all[kInitialC] = real(slots_.c);
    all[kProjection] = real(slots_.projection);
    all[kProjectionBias] = bias(slots_.projection_bias, [&] {
      return scale(slots_.projection) * product_affine_of(layer_).scale;
    });
    for (size_t place = 0; place < 4; ++place)
      add_gate(all, gate_order(layer_).at(place), place == 0 && layer_.is_coupled());
    all[kB].resize(2 * all[kB].size());  // no recurrent bias
    return all;
  }

 private:
  void add_gate(RecurrentOperands& all, Gate gate, bool negated) const {
    const auto add = [&](size_t to, Intervals values) {
      for (Interval& value : values) value = negated ? Interval{-value.high, -value.low} : value;
      append(all.at(to), std::move(values));
    };
    add(kW, side_by_side(real(slots_.weights.at(gate)), real(slots_.auxiliary_weights.at(gate))));
    add(kR, layer_.diagonal ? as_matrix(real(slots_.recurrent.at(gate)))
                            : real(slots_.recurrent.at(gate)));
    add(kP, real(slots_.peepholes.at(gate)));
    add(layer_.has_norm() ? kNormBias : kB, bias(slots_.biases.at(gate), [&] {
          return layer_.has_norm() ? scale(slots_.norms.at(gate)) / 1024
                                   : scale(slots_.weights.at(gate)) * scale(slots_.x);
        }));
    append(all[kNormScale], real(slots_.norms.at(gate)));
  }

  [[nodiscard]] double scale(size_t slot) const {
    return Affine::of_input(layer_.call, slot).scale;
  }

  [[nodiscard]] Intervals raw(size_t slot) const {
    if (!layer_.has(slot)) return {};
    return bounding_ ? bounding_->inputs[slot]->ranges() : Bound(layer_.operand(slot)).ranges();
  }

  [[nodiscard]] Intervals real(size_t slot) const {
    Intervals ranges = raw(slot);
    if (!ranges.empty() && layer_.operand(slot).type_info().is_integer()) {
      const Affine affine = Affine::of_input(layer_.call, slot);
      for (Interval& range : ranges)
        range = map_ends(range, [&](double q) { return affine.real(q); });
    }
    for (Interval& range : ranges) range = bounding_ ? model_.load(range) : range;
    return ranges;
  }

  // The kernels take an integer bias to have the scale of its sum, whatever the file says.
  template <class SumScale>
  [[nodiscard]] Intervals bias(size_t slot, SumScale sum_scale) const {
    if (!layer_.is_integer()) return real(slot);
    Intervals ranges = raw(slot);
    for (Interval& range : ranges) range = range * Interval::point(sum_scale());
    return ranges;
  }

  [[nodiscard]] Intervals input(size_t slot) const {
    if (!layer_.has(slot)) return {};
    return through_int8(real(slot), layer_.operand(slot).shape().back(), row_quantization(layer_),
                        model_);
  }

  // Each row of the input's matrix, followed by the same row of the auxiliary one.
  [[nodiscard]] Intervals side_by_side(Intervals own, const Intervals& auxiliary) const {
    if (auxiliary.empty()) return own;
    Intervals both;
    for (int64_t row = 0; row * layer_.auxiliary < std::ssize(auxiliary); ++row) {
      std::copy_n(own.begin() + row * layer_.input, layer_.input, std::back_inserter(both));
      std::copy_n(auxiliary.begin() + row * layer_.auxiliary, layer_.auxiliary,
                  std::back_inserter(both));
    }
    return both;
  }

  static Intervals as_matrix(const Intervals& diagonal) {
    Intervals matrix(diagonal.size() * diagonal.size());
    for (size_t j = 0; j < diagonal.size(); ++j) matrix[j * (diagonal.size() + 1)] = diagonal[j];
    return matrix;
  }

  const LstmLayer& layer_;
  const LstmSlots& slots_;
  const BoundInvocation* bounding_;
  const ErrorModel& model_;
};

std::array<Shape, 3> result_shapes(const LstmLayer& layer) {
  return {layer.output_shape(), layer.operand(layer.slots.h).shape(),
          layer.operand(layer.slots.c).shape()};
}

}  // namespace

Tensors evaluate_real_lstm(const LstmLayer& layer) {
  Tensors results;
  for (const Intervals& points :
       evaluate_recurrence(recurrence_of(layer), LoweredLstm(layer, nullptr, {}).operands(),
                           layer.call.options.definition_only)) {
    results.push_back(Tensor::from_reals(
        ElementType::kFloat32, result_shapes(layer).at(results.size()), values_of(points)));
  }
  return results;
}

Bounds bound_lstm(const LstmLayer& layer, const BoundInvocation& bounding, const Tensor* observed) {
  ErrorModel model = ErrorModel::of(ElementType::kFloat32, bounding.precision);
  std::vector<double> seen = observed ? observed->reals() : std::vector<double>{};
  if (layer.is_integer()) {
    model.activation = std::max(model.activation, kIntegerActivationError);
    const Affine h = Affine::of_input(layer.call, layer.slots.h);
    for (double& value : seen) value = h.real(value);
  }
  Bounds results;
  for (Intervals& ranges : bound_recurrence(
           recurrence_of(layer), LoweredLstm(layer, &bounding, model).operands(), model, seen)) {
    const Shape shape = result_shapes(layer).at(results.size());
    const size_t like = results.size() == 2 ? layer.slots.c : layer.slots.h;
    results.push_back(layer.is_integer()
                          ? Affine::of_input(layer.call, like).covering(shape, std::move(ranges))
                          : Bound(ElementType::kFloat32, shape, std::move(ranges)));
  }
  return results;
}

}  // namespace opdiff::tfl
