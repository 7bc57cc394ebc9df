#include <algorithm>

#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "fuzz/ops/slice/slice.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// One or more layers of one recurrent operator, with what exporters put around their states.
class LayerStack {
 public:
  LayerStack(Builder& builder, const Stage& stage, const Shape& x)
      : builder_(builder),
        stage_(stage),
        gates_(gate_count(cell_of(stage))),
        batch_first_(stage.batch_first()),
        directions_(stage.text("direction") == "bidirectional" ? 2 : 1),
        batch_(x[batch_first_ ? 0 : 1]),
        hidden_(stage.integer("hidden")),
        layers_(stage.integer("layers")),
        form_(stage.text("state")),
        place_(std::to_string(builder.graph().nodes.size())),
        is_first_(&stage == builder.spec().stages.data()),
        wanted_(stage.has("outputs") ? stage.words("outputs") : Strings{"y", "h", "c"}) {
    if (stage.op != "lstm") std::erase(wanted_, "c");
    check();
  }

  std::string add(std::string x) {
    std::array<Strings, 2> finals;  // of h and c, for each layer
    for (int64_t layer = 0; layer < layers_; ++layer) {
      const bool last = layer + 1 == layers_;
      const Strings outputs = add_layer(x, layer, !last || contains(wanted_, "y"));
      for (size_t k = 1; k < outputs.size(); ++k) {
        if (outputs[k].empty()) continue;
        finals.at(k - 1).push_back(outputs[k]);
        builder_.leave(state_key(k == 1 ? "initial_h" : "initial_c", layer), outputs[k]);
      }
      x = last ? outputs[0] : add_merge(builder_, outputs[0]);
    }
    Strings results;
    if (!x.empty()) results.push_back(x);
    append(results, final_states("Y_h", finals[0]));
    append(results, final_states("Y_c", finals[1]));
    for (size_t k = 1; k < results.size(); ++k) builder_.output(results[k]);
    return results[0];
  }

 private:
  void check() const {
    OPDIFF_REQUIRE(hidden_ >= 1 && hidden_ <= kMaxElements, "hidden must lie in [1, {}], but is {}",
                   kMaxElements, hidden_);
    OPDIFF_REQUIRE(layers_ >= 1 && layers_ <= kMaxLayers, "layers must lie in [1, {}], but is {}",
                   kMaxLayers, layers_);
    const bool exported = layers_ > 1 || !form_.empty() || stage_.has("weights");
    OPDIFF_REQUIRE(!exported || !batch_first_, "layers, state and weights need layout 0");
    if (exported) builder_.require_opset(9, "an exporter's pattern");
    OPDIFF_REQUIRE(form_ != "unsqueezed" || directions_ == 1,
                   "state=unsqueezed needs one direction");
    if (stage_.op == "gru" && !contains(wanted_, "h"))
      builder_.require_opset(3, "a GRU without Y_h");
    builder_.require_ordinary_values();
  }

  Strings add_layer(const std::string& x, int64_t layer, bool gives_y) {
    const int64_t input = builder_.shape(x)[2];
    const double scale = stage_.real("gain", 1) * fan_in_scale(input + hidden_);
    Node node{std::string(stage_.kind().op_type), {x}, {gives_y ? "Y" : ""}, attributes_of(stage_)};
    node.attributes.emplace("hidden_size", hidden_);
    if (builder_.opset() < 7 && gives_y) node.attributes.emplace("output_sequence", int64_t{1});
    const auto weights = [&](std::string_view name, int64_t blocks, Shape row, double range) {
      // Drawn with the gate as an axis of its own, so that a gate keeps its values as hidden
      // shrinks.
      Shape drawn{directions_, blocks, hidden_};
      append(drawn, row);
      row.insert(row.begin(), {directions_, blocks * hidden_});
      const Tensor value = builder_.weights(fmt::format("{}{}", name, layer), drawn, range);
      return builder_.parameter(name, value.reshaped(row));
    };
    node.inputs.push_back(reordered(weights("W", gates_, {input}, scale)));
    node.inputs.push_back(weights("R", gates_, {hidden_}, scale));
    node.inputs.push_back(stage_.has("bias") ? weights("B", 2 * gates_, {}, 0.5) : "");
    node.inputs.push_back(lengths());
    node.inputs.push_back(initial_state("h0", "initial_h", x, layer, 1));
    node.outputs.emplace_back(contains(wanted_, "h") ? "Y_h" : "");
    if (stage_.op == "lstm") {
      node.inputs.push_back(initial_state("c0", "initial_c", x, layer, 2));
      node.inputs.push_back(stage_.has("peepholes") ? weights("P", 3, {}, 1) : "");
      node.outputs.emplace_back(contains(wanted_, "c") ? "Y_c" : "");
    }
    while (!stage_.has("pad") && node.inputs.back().empty()) node.inputs.pop_back();
    while (node.outputs.back().empty()) node.outputs.pop_back();
    return builder_.add(std::move(node));
  }

  // PyTorch's gates come in another order, which shows as Slice and Concat on the weights.
  std::string reordered(const std::string& weights) {
    if (!stage_.has("weights")) return weights;
    const int64_t cut = gates_ == 1 ? hidden_ / 2 : hidden_;
    const Strings parts{add_range(builder_, weights, 1, cut, INT64_MAX),
                        add_range(builder_, weights, 1, 0, cut)};
    return builder_.add("Concat", parts, {{"axis", int64_t{1}}});
  }

  std::string lengths() {
    const Ints given = stage_.ints("lens");
    if (given.empty() || !lengths_.empty()) return lengths_;
    Ints lengths;
    for (int64_t n = 0; n < batch_; ++n) {
      lengths.push_back(given[(n + builder_.state_call()) % given.size()]);
      OPDIFF_REQUIRE(lengths.back() == static_cast<int32_t>(lengths.back()), "lens must fit int32");
    }
    lengths_ = builder_.state("sequence_lens", Tensor::list(lengths, ElementType::kInt32),
                              {batch_symbol()});
    return lengths_;
  }

  std::string initial_state(std::string_view key, const std::string& name, const std::string& x,
                            int64_t layer, double scale) {
    if (!stage_.has(key)) return form_ == "zeros" ? zero_state(x) : "";
    if (is_shared()) {
      const int64_t axis = form_ == "batch" ? 1 : 0;
      Shape shape{directions_, batch_, hidden_};
      const int64_t part = shape[axis];
      shape[axis] *= layers_;
      if (layer == 0) {
        shared_[name] = builder_.state(name, state_value(name, -1, shape, scale),
                                       {"", axis == 0 ? batch_symbol() : ""});
      }
      return add_range(builder_, shared_[name], axis, layer * part, (layer + 1) * part);
    }
    if (batch_first_) {
      return builder_.state(name, state_value(name, layer, {batch_, directions_, hidden_}, scale),
                            {batch_symbol()});
    }
    const Tensor value = state_value(name, layer, {directions_, batch_, hidden_}, scale);
    if (form_ != "unsqueezed") return builder_.state(name, value, {"", batch_symbol()});
    const std::string flat =
        builder_.state(name, value.reshaped({batch_, hidden_}), {batch_symbol()});
    return builder_.add_with_axes("Unsqueeze", flat, {0}, 13);
  }

  [[nodiscard]] Tensor state_value(const std::string& name, int64_t layer, const Shape& shape,
                                   double scale) const {
    // Unlike h, a cell state can grow without limit.
    if (name == "initial_c" && builder_.spec().common.text("values") == "large") scale *= 32;
    const Tensor* carried = builder_.carried(state_key(name, layer));
    return carried ? *carried : builder_.states(fmt::format("{}{}", name, layer), shape, scale);
  }

  // Sized from the input at run time.
  std::string zero_state(const std::string& x) {
    if (!zeros_.empty()) return zeros_;
    const auto list = [&](int64_t value) {
      return builder_.constant("length", Tensor::list({value}));
    };
    const std::string batch = builder_.add("Gather", {builder_.add("Shape", {x}), list(1)});
    const std::string shape =
        builder_.add("Concat", {list(directions_), batch, list(hidden_)}, {{"axis", int64_t{0}}});
    zeros_ =
        builder_.add("ConstantOfShape", {shape}, {{"value", Tensor(builder_.spec().type(), {1})}});
    return zeros_;
  }

  Strings final_states(const std::string& name, Strings states) {
    if (states.empty()) return states;
    if (is_shared()) {
      states = builder_.add(
          Node{"Concat", states, {name}, {{"axis", int64_t{form_ == "batch" ? 1 : 0}}}});
      builder_.leave(state_key(name == "Y_h" ? "initial_h" : "initial_c", -1), states[0]);
    } else if (form_ == "unsqueezed") {
      for (std::string& state : states) state = builder_.add_with_axes("Squeeze", state, {0}, 13);
    }
    return states;
  }

  [[nodiscard]] bool is_shared() const { return form_ == "stacked" || form_ == "batch"; }
  [[nodiscard]] std::string batch_symbol() const { return is_first_ ? "batch" : ""; }
  // Layer -1 stands for the one tensor that holds all layers.
  [[nodiscard]] std::string state_key(std::string_view name, int64_t layer) const {
    return fmt::format("{} {} {}", place_, name, layer);
  }

  Builder& builder_;
  const Stage& stage_;

  int64_t gates_;
  bool batch_first_;
  int64_t directions_;
  int64_t batch_;
  int64_t hidden_;
  int64_t layers_;
  std::string form_;
  std::string place_;
  bool is_first_;
  Strings wanted_;
  std::string lengths_;
  std::string zeros_;
  std::map<std::string, std::string> shared_;
};

}  // namespace

std::string add_recurrent(Builder& builder, const Stage& stage, const std::string& x) {
  const Shape shape = builder.shape(x);
  OPDIFF_REQUIRE(shape.size() == 3, "its input must have rank 3, but has shape {}", to_text(shape));
  OPDIFF_REQUIRE(shape[2] > 0, "its input must have at least one feature");
  return LayerStack(builder, stage, shape).add(x);
}

}  // namespace opdiff
