#include "onednn_kernels.h"

#include <algorithm>
#include <dnnl.hpp>

namespace {

using dnnl::memory;
using opdiff::Array;
using opdiff::Operation;
using Tag = memory::format_tag;
using Floats = std::vector<float>;

enum Input : size_t { kX, kW, kR, kB, kSequenceLens, kInitialH, kInitialC, kP };

void require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("no mapping onto oneDNN for " + what);
}

const dnnl::engine& cpu() {
  static const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

// The arguments of one primitive.
class Arguments {
 public:
  // An empty `values` leaves the argument out.
  memory::desc add(int name, const memory::dims& dims, Tag tag, std::span<const float> values) {
    if (values.empty()) return {};
    const memory::desc layout(dims, memory::data_type::f32, tag);
    all_[name] = memory(layout, cpu(), const_cast<float*>(values.data()));
    return layout;
  }

  template <class Primitive>
  void run(const typename Primitive::desc& description) {
    dnnl::stream stream(cpu());
    Primitive({description, cpu()}).execute(stream, all_);
    stream.wait();
  }

 private:
  std::unordered_map<int, memory> all_;
};

// What LSTM and GRU share. `order` has ONNX's gate for each of oneDNN's.
struct Layer {
  Layer(Operation& operation, std::vector<int64_t> gates) : op(operation), order(std::move(gates)) {
    for (const auto& attribute : op.attributes) {
      const std::string& name = attribute.first;
      require(name == "hidden_size" || name == "direction" || name == "linear_before_reset" ||
                  attribute.second == opdiff::AttributeValue(int64_t{0}),
              name);
    }
    require(op.input(kSequenceLens) == nullptr, "sequence_lens");
    require(steps > 0 && batch > 0, "an empty sequence");
    x = arguments.add(DNNL_ARG_SRC_LAYER, op.input(kX)->shape, Tag::tnc, floats(kX));
    w = arguments.add(DNNL_ARG_WEIGHTS_LAYER,
                      {1, directions, op.input(kX)->shape[2], std::ssize(order), hidden},
                      Tag::ldigo, weights);
    r = arguments.add(DNNL_ARG_WEIGHTS_ITER, {1, directions, hidden, std::ssize(order), hidden},
                      Tag::ldigo, recurrent_weights);
    y = arguments.add(DNNL_ARG_DST_LAYER, {steps, batch, directions * hidden}, Tag::tnc, sequence);
  }

  [[nodiscard]] std::span<const float> floats(size_t input) const {
    return op.input(input) ? op.input(input)->values<float>() : std::span<const float>();
  }

  // From [directions, gates x hidden, columns] to [directions, columns, gates, hidden].
  [[nodiscard]] Floats reordered(size_t input, const std::vector<int64_t>& gates) const {
    Floats result;
    if (!op.input(input)) return result;
    const std::vector<int64_t>& shape = op.input(input)->shape;
    const int64_t columns = shape.size() > 2 ? shape[2] : 1;
    for (int64_t k = 0; k < directions * columns; ++k) {
      for (const int64_t gate : gates) {
        for (int64_t j = 0; j < hidden; ++j)
          result.push_back(
              floats(input)[(k / columns * shape[1] + gate * hidden + j) * columns + k % columns]);
      }
    }
    return result;
  }

  // Block g is the sum of B's blocks first[g] and second[g], where a second of -1 adds nothing.
  memory::desc bias(const std::vector<int64_t>& first, const std::vector<int64_t>& second) {
    biases = reordered(kB, first);
    for (int64_t i = 0; i < std::ssize(biases); ++i) {
      const int64_t other = second[i / hidden % std::ssize(first)];
      if (other >= 0)
        biases[i] += floats(kB)[i / hidden / std::ssize(first) * op.input(kB)->shape[1] +
                                other * hidden + i % hidden];
    }
    biases.resize(directions * first.size() * hidden);
    return arguments.add(DNNL_ARG_BIAS, {1, directions, std::ssize(first), hidden}, Tag::ldgo,
                         biases);
  }

  memory::desc state(int name, std::span<const float> values) {
    return arguments.add(name, {1, directions, batch, hidden}, Tag::ldnc, values);
  }

  [[nodiscard]] dnnl::rnn_direction direction() const {
    if (directions == 2) return dnnl::rnn_direction::bidirectional_concat;
    return op.attribute<std::string>("direction") == "reverse"
               ? dnnl::rnn_direction::unidirectional_right2left
               : dnnl::rnn_direction::unidirectional_left2right;
  }

  // ONNX has the directions before the batch.
  void finish() {
    for (int64_t row = 0; row < steps * batch * directions; ++row) {
      const int64_t to = (row / (batch * directions) * directions + row % directions) * batch +
                         row / directions % batch;
      std::copy_n(&sequence[row * hidden], hidden, &op.outputs[0].values<float>()[to * hidden]);
    }
  }

  Operation& op;
  std::vector<int64_t> order;
  int64_t steps = op.input(kX)->shape[0];
  int64_t batch = op.input(kX)->shape[1];
  int64_t directions = op.input(kR)->shape[0];
  int64_t hidden = op.input(kR)->shape[2];
  Floats weights = reordered(kW, order);
  Floats recurrent_weights = reordered(kR, order);
  Floats biases;
  Floats sequence = Floats(steps * batch * directions * hidden);
  Arguments arguments;
  memory::desc x, w, r, y;
};

constexpr dnnl::prop_kind kInference = dnnl::prop_kind::forward_inference;

// oneDNN's scale is the ratio of the lengths.
bool has_whole_scales(const Operation& op) {
  const Array* scales = op.input(2);
  for (size_t axis = 0; scales && axis < scales->values<float>().size(); ++axis) {
    if (scales->values<float>()[axis] * static_cast<double>(op.input(0)->shape[axis]) !=
        static_cast<double>(op.outputs[0].shape[axis]))
      return false;
  }
  return true;
}

}  // namespace

void onednn_lstm(Operation& op) {
  Layer layer(op, {0, 2, 3, 1});
  const Floats peepholes = layer.reordered(kP, {0, 2, 1});
  // oneDNN takes both initial states, or neither.
  const Floats zeros(op.outputs[1].values<float>().size());
  const auto initial = [&](size_t input) {
    return op.input(input) ? layer.floats(input) : std::span(zeros);
  };
  layer.arguments.run<dnnl::lstm_forward>(
      {kInference, layer.direction(), layer.x, layer.state(DNNL_ARG_SRC_ITER, initial(kInitialH)),
       layer.state(DNNL_ARG_SRC_ITER_C, initial(kInitialC)), layer.w, layer.r,
       layer.arguments.add(DNNL_ARG_WEIGHTS_PEEPHOLE, {1, layer.directions, 3, layer.hidden},
                           Tag::ldgo, peepholes),
       layer.bias({0, 2, 3, 1}, {4, 6, 7, 5}), layer.y,
       layer.state(DNNL_ARG_DST_ITER, op.outputs[1].values<float>()),
       layer.state(DNNL_ARG_DST_ITER_C, op.outputs[2].values<float>())});
  layer.finish();
}

void onednn_gru(Operation& op) {
  Layer layer(op, {0, 1, 2});
  const memory::desc before = layer.state(DNNL_ARG_SRC_ITER, layer.floats(kInitialH));
  const memory::desc after = layer.state(DNNL_ARG_DST_ITER, op.outputs[1].values<float>());
  if (op.attribute<int64_t>("linear_before_reset") == 0) {
    layer.arguments.run<dnnl::gru_forward>({kInference, layer.direction(), layer.x, before, layer.w,
                                            layer.r, layer.bias({0, 1, 2}, {3, 4, 5}), layer.y,
                                            after});
  } else {
    layer.arguments.run<dnnl::lbr_gru_forward>(
        {kInference, layer.direction(), layer.x, before, layer.w, layer.r,
         layer.bias({0, 1, 2, 5}, {3, 4, -1, -1}), layer.y, after});
  }
  layer.finish();
}

void onednn_resize(Operation& op) {
  const Array& x = *op.input(0);
  Array& y = op.outputs[0];
  const auto mode = op.attribute<std::string>("mode", "nearest");
  require(mode != "cubic" && op.attribute<int64_t>("antialias") == 0, "cubic or antialias");
  require(op.attribute<std::string>("coordinate_transformation_mode", "half_pixel") == "half_pixel",
          "coordinates but half_pixel");
  require(mode == "linear" || op.attribute<std::string>("nearest_mode") == "round_prefer_ceil",
          "nearest_mode but round_prefer_ceil");
  require(!op.attributes.contains("axes") && !op.attributes.contains("keep_aspect_ratio_policy"),
          "axes or an aspect policy");
  require(x.shape.size() >= 3 && x.shape.size() <= 5 && x.shape[0] == y.shape[0] &&
              x.shape[1] == y.shape[1],
          "other axes than 1 to 3 after the first two");
  require(has_whole_scales(op), "a scale that gives no whole length");
  if (y.bytes.empty()) return;
  const Tag tag = std::array{Tag::abc, Tag::abcd, Tag::abcde}[x.shape.size() - 3];
  Arguments arguments;
  arguments.run<dnnl::resampling_forward>(
      {kInference,
       mode == "linear" ? dnnl::algorithm::resampling_linear : dnnl::algorithm::resampling_nearest,
       arguments.add(DNNL_ARG_SRC, x.shape, tag, x.values<float>()),
       arguments.add(DNNL_ARG_DST, y.shape, tag, y.values<float>())});
}
