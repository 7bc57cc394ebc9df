// LSTM and GRU: one of TIM-VX's sequence operations for each direction. The backward one has a
// Reverse on each side, as in TIM-VX's own bidirectional LSTM.

#include <tim/vx/ops/concat.h>
#include <tim/vx/ops/reverse.h>
#include <tim/vx/ops/stridedslice.h>
#include <tim/vx/ops/unidirectional_sequence_gru.h>
#include <tim/vx/ops/unidirectional_sequence_lstm.h>

#include <array>

#include "operators.h"

namespace timvx {
namespace {

using Lstm = vx::ops::UnidirectionalSequenceLstm;
using Gru = vx::ops::UnidirectionalSequenceGRU;

enum Input : size_t { kX, kW, kR, kB, kLengths, kH, kC, kP };
enum Output : size_t { kY, kYh, kYc };
enum LstmGate : int { kInput, kOutput, kForget, kCell };

template <class Operation>
typename Operation::ActivationType activation(const std::string& name) {
  if (name == "Tanh") return Operation::kTANH;
  if (name == "Relu") return Operation::kRELU;
  if (name == "Sigmoid") return Operation::kSIGMOID;
  require(name == "HardSigmoid", "an activation but Sigmoid, HardSigmoid, Tanh and Relu");
  return Operation::kHARDSIGMOID;
}

Constant negated(Constant constant) {
  require(constant.encoding.is_float(), "input_forget with quantised weights");
  const size_t width = constant.encoding.type == kFloat32 ? 4 : 2;
  for (size_t top = width - 1; top < constant.data.size(); top += width)
    constant.data[top] ^= '\x80';
  return constant;
}

class Layer {
 public:
  Layer(Builder& builder, const Node& node)
      : builder_(builder),
        node_(node),
        x_(builder.input(kX)),
        w_(builder.constant_input(kW, "weights")),
        r_(builder.constant_input(kR, "weights")),
        is_lstm_(node.op == "LSTM"),
        is_time_major_(int_attribute(node, "layout") == 0),
        gates_(is_lstm_ ? 4 : 3),
        directions_(r_.shape[0]),
        hidden_(r_.shape[2]),
        batch_(x_.shape[is_time_major_ ? 1 : 0]) {
    require(count_of(r_.shape) > 0, "an empty tensor");
    // TIM-VX's cell_clip bounds c, and ONNX's clip the gates' inputs.
    require(attribute(node, "clip").floats.empty(), "clip");
    // Of TIM-VX's activations only HardSigmoid has parameters, and they are ONNX's defaults.
    for (const float alpha : attribute(node, "activation_alpha").floats)
      require(alpha == 0.2F, "activation_alpha");
    for (const float beta : attribute(node, "activation_beta").floats)
      require(beta == 0.5F, "activation_beta");
    if (has(node.inputs, kLengths)) {
      for (const int64_t length : builder.constant_input(kLengths, "sequence_lens").ints())
        require(length == x_.shape[is_time_major_ ? 0 : 1], "sequence_lens");
    }
    biases_.resize(directions_ * 2 * gates_ * hidden_);
    if (has(node.inputs, kB)) biases_ = builder.constant_input(kB, "weights").reals();
    h_ = state_encoding();
    // The cell state of a quantised LSTM is float16 unless the caller says otherwise.
    c_ = h_.is_float() ? h_ : Encoding{kFloat16};
  }

  void map() {
    std::array<Operands, 3> results;
    for (direction_ = 0; direction_ < directions_; ++direction_) {
      const bool is_backward =
          direction_ == 1 || text_attribute(node_, "direction", "") == "reverse";
      const Operand x = is_backward ? reversed(x_) : x_;
      Operands outputs{builder_.temporary({x.shape[0], x.shape[1], hidden_}, h_),
                       builder_.temporary({batch_, hidden_}, h_)};
      if (is_lstm_) outputs.push_back(builder_.temporary({batch_, hidden_}, c_));
      is_lstm_ ? add_lstm(x, outputs) : add_gru(x, outputs);
      if (is_backward && has(node_.outputs, kY)) outputs[kY] = reversed(outputs[kY]);
      for (size_t slot = 0; slot < outputs.size(); ++slot) results[slot].push_back(outputs[slot]);
    }
    for (size_t slot = 0; slot < results.size(); ++slot) {
      if (has(node_.outputs, slot)) join(results[slot], slot);
    }
  }

 private:
  // The kernels keep h as they keep Y. Without Y no range is known that holds every step, and a
  // GRU's integer bias needs one scale of h for all steps. Then h stays in floats.
  Encoding state_encoding() {
    if (x_.encoding.is_float()) return x_.encoding;
    if (has(node_.outputs, kY)) {
      const Encoding y = builder_.output_encoding(kY);
      if (is_lstm_ || !has(node_.inputs, kH) || builder_.input(kH).encoding == y) return y;
    }
    require(x_.encoding.type == kInt8 || x_.encoding.type == kUint8,
            "a 16-bit state that has no one scale");
    return {kFloat16};
  }

  [[nodiscard]] std::vector<std::string> activations() const {
    const std::vector<std::string> all = attribute(node_, "activations").strings;
    if (all.empty()) return {"Sigmoid", "Tanh", "Tanh"};
    const auto first = all.begin() + direction_ * (gates_ - 1);
    return {first, first + (gates_ - 1)};
  }

  [[nodiscard]] Constant weights(const Constant& all, int gate) const {
    return all.piece(direction_ * gates_ + gate, {hidden_, all.shape[2]});
  }

  // One gate's share of Wb, of Rb or of their sum, for the product of `data` and `all`.
  [[nodiscard]] Constant bias(int gate, const std::vector<int>& halves, const Encoding& data,
                              const Constant& all) const {
    std::vector<double> sum(hidden_);
    for (const int half : halves) {
      const int64_t first = ((direction_ * 2 + half) * gates_ + gate) * hidden_;
      for (int64_t i = 0; i < hidden_; ++i) sum[i] += biases_[first + i];
    }
    return encoded(
        sum, {hidden_},
        data.is_float() ? Encoding{} : Encoding{kInt32, data.scale * all.encoding.scale});
  }

  Operand reversed(const Operand& x) {
    Operand y = builder_.temporary(x.shape, x.encoding);
    builder_.add<vx::ops::Reverse>({x}, {y}, std::vector<int32_t>{is_time_major_ ? 2 : 1});
    return y;
  }

  // Zeros are written out: for an absent c, TIM-VX takes float16 whatever the data is.
  Operand initial_state(size_t slot, const Encoding& encoding) {
    if (!has(node_.inputs, slot)) return builder_.constant(zeros({batch_, hidden_}, encoding));
    Operand state = builder_.input(slot);
    if (directions_ > 1) {
      const size_t axis = is_time_major_ ? 0 : 1;
      std::vector<int32_t> begin(3, 0);
      std::vector<int32_t> end(state.shape.rbegin(), state.shape.rend());
      begin[2 - axis] = direction_;
      end[2 - axis] = direction_ + 1;
      const Operand both = state;
      state.shape[axis] = 1;
      state = builder_.temporary(state.shape, state.encoding);
      builder_.add<vx::ops::StridedSlice>({both}, {state}, begin, end, std::vector<int32_t>(3, 1),
                                          0, 0, 0);
    }
    state = builder_.reshaped(state, {batch_, hidden_});
    return encoding.is_float() ? builder_.converted(state, encoding) : state;
  }

  void add_lstm(const Operand& x, const Operands& outputs) {
    const std::vector<std::string> names = activations();
    require(names[1] == names[2], "an LSTM whose second and third activations differ");
    const bool is_coupled = int_attribute(node_, "input_forget") != 0;
    require(!is_coupled || names[0].find("Sigmoid") != std::string::npos,
            "input_forget without a sigmoid");
    Operands inputs{x, initial_state(kH, h_), initial_state(kC, c_)};
    // ONNX couples by f = 1 - i and TIM-VX by i = 1 - f, and 1 - sigmoid(z) is sigmoid(-z).
    const auto bind = [&](const std::vector<int>& gates, const std::function<Constant(int)>& of) {
      for (const int gate : gates) {
        if (is_coupled && gate == kInput)
          inputs.push_back(builder_.absent());
        else
          inputs.push_back(
              builder_.constant(is_coupled && gate == kForget ? negated(of(kInput)) : of(gate)));
      }
    };
    const std::vector<int> order{kInput, kForget, kCell, kOutput};
    bind(order, [&](int gate) { return weights(w_, gate); });
    bind(order, [&](int gate) { return weights(r_, gate); });
    if (has(node_.inputs, kP)) {
      const Constant p = builder_.constant_input(kP, "weights");
      bind({kInput, kForget, kOutput},
           [&](int gate) { return p.piece(direction_ * 3 + gate, {hidden_}); });
    } else {
      inputs.insert(inputs.end(), 3, builder_.absent());
    }
    bind(order, [&](int gate) { return bias(gate, {0, 1}, x.encoding, w_); });
    builder_.add<Lstm>(inputs, outputs, 0.0F, 0.0F, activation<Lstm>(names[1]), 0.0F,
                       is_time_major_, activation<Lstm>(names[0]), true);
  }

  void add_gru(const Operand& x, const Operands& outputs) {
    const std::vector<std::string> names = activations();
    const bool resets_after = int_attribute(node_, "linear_before_reset") != 0;
    Operands inputs{x, initial_state(kH, h_)};
    for (const Constant* all : {&w_, &r_}) {
      for (int gate = 0; gate < gates_; ++gate)
        inputs.push_back(builder_.constant(weights(*all, gate)));
    }
    for (int gate = 0; gate < gates_; ++gate)
      inputs.push_back(builder_.constant(bias(gate, {0}, x.encoding, w_)));
    for (int gate = 0; gate < gates_; ++gate) {
      // Without reset_after, the last product reads r * h, which the driver keeps in floats.
      const bool reads_floats = gate == 2 && !resets_after;
      inputs.push_back(builder_.constant(bias(gate, {1}, reads_floats ? Encoding{} : h_, r_)));
    }
    builder_.add<Gru>(inputs, outputs, hidden_, activation<Gru>(names[1]),
                      activation<Gru>(names[0]), resets_after, true, is_time_major_);
  }

  void join(Operands parts, size_t slot) {
    const Operand whole = builder_.output(slot);
    if (directions_ == 1) return builder_.reshape(parts[0], whole);
    const size_t axis = (slot == kY ? 1 : 0) + (is_time_major_ ? 0 : 1);
    Ints shape = whole.shape;
    shape[axis] = 1;
    for (Operand& part : parts)
      part = builder_.reshaped(builder_.converted(part, whole.encoding), shape);
    builder_.add<vx::ops::Concat>(parts, {whole}, shape.size() - 1 - axis, parts.size());
  }

  Builder& builder_;
  const Node& node_;
  Operand x_;
  Constant w_;
  Constant r_;
  bool is_lstm_;
  bool is_time_major_;
  int64_t gates_;
  int64_t directions_;
  int64_t hidden_;
  int64_t batch_;
  std::vector<double> biases_;
  Encoding h_;
  Encoding c_;
  int direction_ = 0;
};

}  // namespace

void map_recurrent(Builder& builder, const Node& node) { Layer(builder, node).map(); }

}  // namespace timvx
