#include "fuzz/case/tflite_builder.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/tflite/lstm_layer.h"

namespace opdiff {
namespace {

using enum ElementType;
using namespace tfl;

constexpr std::array<std::string_view, 4> kGateNames{"i", "f", "g", "o"};

void refuse_keys(const Stage& stage, std::string_view form,
                 std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys)
    OPDIFF_REQUIRE(!stage.has(key), "{} has no {}", form, key);
}

void check(const Stage& stage, ElementType type) {
  const std::string form = stage.text("operator", "unidirectional");
  OPDIFF_REQUIRE(type == kFloat32 || type == kInt8 || (type == kInt16 && form == "unidirectional"),
                 "operator={} does not take {} data", form, name_of(type));
  if (type == kFloat32) refuse_keys(stage, "a float32 LSTM", {"cell_power"});
  if (type != kFloat32)
    refuse_keys(stage, "an integer LSTM", {"hybrid", "fused_activation_function"});
  if (form != "bidirectional") refuse_keys(stage, "one direction", {"merge_outputs", "auxiliary"});
  if (form == "bidirectional")
    refuse_keys(stage, "operator=bidirectional", {"layer_norm", "diagonal", "backwards"});
  if (form == "cell") refuse_keys(stage, "operator=cell", {"time_major", "diagonal", "backwards"});
  if (stage.has("diagonal")) refuse_keys(stage, "a diagonal LSTM", {"projection"});
  OPDIFF_REQUIRE(!stage.has("narrow") ||
                     (type == kInt8 && form == "cell" && stage.integer("cell_power", -11) == -15),
                 "narrow needs int8 data, operator=cell and cell_power=-15");
  OPDIFF_REQUIRE(stage.integer("cell_power", -11) >= -15 && stage.integer("cell_power", -11) <= -9,
                 "cell_power must lie in [-15, -9]");
}

class Lstm {
 public:
  Lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x)
      : builder_(builder),
        stage_(stage),
        sizes_(stage.sequence_sizes(builder.shape(x))),
        x_scale_(scale_of(builder.like(x))) {
    const std::string form = stage.text("operator");
    node_.op_type = form == "cell"            ? "LSTM"
                    : form == "bidirectional" ? "BIDIRECTIONAL_SEQUENCE_LSTM"
                                              : "UNIDIRECTIONAL_SEQUENCE_LSTM";
    node_.inputs.resize(form == "bidirectional" ? 48 : 24);
    node_.inputs[0] = x;
    node_.attributes = attributes_of(stage);
    node_.attributes.emplace("fused_activation_function", std::string("TANH"));
    if (form != "cell") node_.attributes.emplace("time_major", stage.integer("time_major", 0));
    if (stage.has("diagonal")) node_.attributes.emplace("diagonal_recurrent_tensors", int64_t{1});
  }

  // The output of each direction, or of both.
  Strings add() && {
    if (stage_.has("auxiliary"))
      node_.inputs[39] = builder_.data("auxiliary", builder_.shape(node_.inputs[0]));
    Node outline{std::string(kTflitePrefix) + node_.op_type, node_.inputs, {}};
    const std::vector<LstmSlots> directions = LstmSlots::of(outline);
    const Declaration product =
        stage_.has("narrow") ? builder_.fixed(0x1p-15F, 0) : builder_.ranging(-1, 1);
    const Declaration h = stage_.has("projection") ? builder_.ranging(-1.5, 1.5) : product;
    node_.outputs.assign(stage_.has("merge_outputs") ? 1 : directions.size(), "Y");
    const size_t results = node_.outputs.size();
    std::vector<Declaration> declared(results, h);
    for (const LstmSlots& slots : directions) {
      for (const Gate gate : kGates) {
        if (gate != kI || !stage_.has("cifg")) add_gate(slots, gate);
      }
      if (stage_.has("projection")) add_projection(slots, product);
      append(declared, add_states(slots, h));
      ++direction_;
    }
    if (stage_.has("narrow")) {
      add_narrow_intermediates();
    } else if (builder_.type() == kInt8) {
      add_intermediates(product);
    }
    const Strings inputs = node_.inputs;
    Strings outputs = builder_.add(std::move(node_), declared);
    // The node's last outputs are its new states.
    size_t state = results;
    for (const LstmSlots& slots : directions) {
      for (const size_t slot : {slots.h, slots.c}) builder_.update(inputs[slot], outputs[state++]);
    }
    outputs.resize(results);
    return outputs;
  }

 private:
  // ONNX has the gates as i, o, f and c, and derives f from i where TFLite derives i from f.
  [[nodiscard]] Tensor drawn(std::string_view key, int64_t blocks, Gate gate, const Shape& shape,
                             double range, int64_t first = 0) const {
    constexpr std::array<int64_t, 4> kBlocks{0, 2, 3, 1};
    const bool negated = gate == kF && stage_.has("cifg");
    Shape all{direction_ + 1, blocks};
    append(all, shape);
    const Tensor block =
        block_of(builder_.reals(key, all, range, is_fed_),
                 direction_ * blocks + first + kBlocks.at(negated ? kI : gate), shape);
    return negated ? scaled_sum(Tensor(kFloat32, shape), -1, block) : block;
  }

  void place(size_t slot, const std::string& name, const Tensor& reals,
             const Declaration& declared) {
    node_.inputs[slot] =
        is_fed_ ? builder_.fed(name, reals, declared) : builder_.stored(name, reals, declared);
  }

  void add_gate(const LstmSlots& slots, Gate gate) {
    const auto name = [&](std::string_view what) {
      return fmt::format("{}_{}", what, kGateNames.at(gate));
    };
    const int64_t input = sizes_[2];
    const double range = stage_.real("gain", 1) * fan_in_scale(input + hidden_);
    const Declaration weights = builder_.for_weights(weight_type_, range);
    place(slots.weights.at(gate), name("W"), drawn("W0", 4, gate, {hidden_, input}, range),
          weights);
    place(slots.recurrent.at(gate), name("R"),
          drawn("R0", 4, gate, stage_.has("diagonal") ? Shape{hidden_} : Shape{hidden_, width_},
                range),
          builder_.for_weights(stage_.has("diagonal") ? kFloat32 : weight_type_, range));
    if (stage_.text("auxiliary") == "weights") {
      place(slots.auxiliary_weights.at(gate), name("A"),
            drawn("A0", 4, gate, {hidden_, input}, range),
            builder_.for_weights(weight_type_, range));
    }
    if (stage_.has("peepholes") && gate != kG) {
      place(slots.peepholes.at(gate), name("P"), drawn("P0", 3, gate, {hidden_}, 1),
            builder_.for_weights(builder_.is_quantized() ? kInt16 : weight_type_, 1));
    }
    Declaration of_bias = for_bias(bias_type_, weights, x_scale_);
    if (stage_.has("layer_norm")) {
      const Declaration norm =
          builder_.for_weights(builder_.is_quantized() ? kInt16 : kFloat32, 1.5);
      const Tensor ones = Tensor::from_reals(kFloat32, {hidden_}, std::vector<double>(hidden_, 1));
      place(slots.norms.at(gate), name("L"),
            scaled_sum(ones, 1, drawn("L0", 4, gate, {hidden_}, 0.5)), norm);
      of_bias = for_bias(bias_type_, norm, 0x1p-10F);
    }
    const double bias = stage_.has("bias") ? 0.5 : 0;
    place(slots.biases.at(gate), name("B"),
          scaled_sum(drawn("B0", 8, gate, {hidden_}, bias), 1,
                     drawn("B0", 8, gate, {hidden_}, bias, 4)),
          of_bias);
  }

  void add_projection(const LstmSlots& slots, const Declaration& product) {
    const double range = fan_in_scale(hidden_);
    const Declaration weights = builder_.for_weights(weight_type_, range);
    place(slots.projection, "W_projection", drawn("Wp0", 1, kI, {width_, hidden_}, range), weights);
    if (!stage_.has("projection_bias")) return;
    place(slots.projection_bias, "B_projection", drawn("Bp0", 1, kI, {width_}, 0.5),
          for_bias(bias_type_, weights, scale_of(product)));
  }

  std::vector<Declaration> add_states(const LstmSlots& slots, Declaration h) {
    h.shape = {sizes_[1], width_};
    Declaration c{kFloat32, {sizes_[1], hidden_}};
    if (builder_.is_quantized())
      c = {kInt16,
           c.shape,
           {{std::ldexp(1.0F, static_cast<int>(stage_.integer("cell_power", -11)))}, {0}}};
    node_.inputs[slots.h] = builder_.variable("h", h);
    node_.inputs[slots.c] = builder_.variable("c", c);
    append(node_.outputs, {"new_h", "new_c"});
    return {h, c};
  }

  void add_intermediates(Declaration product) {
    Strings names;
    for (const std::string_view gate : kGateNames) {
      Declaration sum = builder_.for_weights(stage_.has("layer_norm") ? kInt16 : kFloat32,
                                             6 * stage_.real("gain", 1));
      sum.shape = {0};
      names.push_back(builder_.unused(fmt::format("sum_{}", gate), sum));
    }
    product.shape = {0};
    names.push_back(builder_.unused("product", product));
    node_.attributes.emplace("intermediates", names);
  }

  void add_narrow_intermediates() {
    const double reach = 2 * stage_.real("gain", 1);
    Strings names;
    for (const std::string_view gate : kGateNames) {
      for (const std::string_view part : {"sum", "of_x", "of_h"}) {
        Declaration declared = part == "sum" ? builder_.for_weights(kInt16, 3 * reach)
                                             : builder_.ranging(-reach, reach);
        declared.shape = {0};
        names.push_back(builder_.unused(fmt::format("{}_{}", part, gate), declared));
      }
    }
    node_.attributes.emplace("intermediates", names);
  }

  TfliteBuilder& builder_;
  const Stage& stage_;
  Shape sizes_;
  float x_scale_;
  int64_t hidden_ = stage_.integer("hidden");
  int64_t width_ = stage_.has("projection") ? stage_.integer("width") : hidden_;
  ElementType weight_type_ = builder_.is_quantized() || stage_.has("hybrid") ? kInt8 : kFloat32;
  ElementType bias_type_ = builder_.type() == kInt8    ? kInt32
                           : builder_.type() == kInt16 ? kInt64
                                                       : kFloat32;
  // The runtimes read quantised weights while they prepare.
  bool is_fed_ = builder_.spec().common.text("params") == "input" && weight_type_ == kFloat32;
  int64_t direction_ = 0;
  Node node_;
};

std::string add_full_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  check(stage, builder.type());
  const auto in_order = [&](const std::string& sequence) {
    if (!stage.has("backwards")) return sequence;
    return builder.move("REVERSE_V2",
                        {sequence, builder.int32s({1}, {stage.batch_first() ? 1 : 0})});
  };
  const Strings outputs = Lstm(builder, stage, in_order(x)).add();
  if (outputs.size() > 1) builder.output(outputs[1]);
  return in_order(outputs[0]);
}

std::string add_basic_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  for (const Key& key : stage.keys()) {
    OPDIFF_REQUIRE(
        !stage.has(key.name) || is_one_of(key.name, {"t", "batch", "input", "hidden", "operator",
                                                     "bias", "gain", "keep", "branch"}),
        "operator=basic has no {}", key.name);
  }
  OPDIFF_REQUIRE(builder.type() == kFloat32 || builder.type() == kUint8,
                 "operator=basic needs float32 or uint8 data");
  const bool is_float = builder.type() == kFloat32;
  const int64_t batch = builder.shape(x)[0];
  const int64_t hidden = stage.integer("hidden");
  const int64_t depth = builder.shape(x)[1] + hidden;
  const double range = stage.real("gain", 1) * fan_in_scale(depth);
  // The quantised kernel has these built in.
  const Declaration h = builder.fixed(0x1p-7F, 128);
  const Declaration c = is_float ? h : Declaration{kInt16, {}, {{0x1p-11F}, {0}}};
  OPDIFF_REQUIRE(is_float || builder.graph().nodes.empty(),
                 "in uint8, operator=basic must read the model's input");
  builder.declaration(x).quantization = h.quantization;
  const Declaration weights = builder.ranging(-range, range);
  Node node{
      "LSTM",
      {x},
      {"Y", "Y_c"},
      {{"kernel_type", std::string("BASIC")}, {"fused_activation_function", std::string("TANH")}}};
  node.inputs.push_back(builder.fed("h", builder.reals("initial_h0", {batch, hidden}, 1, true), h));
  node.inputs.push_back(
      builder.stored("W", builder.reals("W0", {4 * hidden, depth}, range), weights));
  node.inputs.push_back(
      builder.stored("B", builder.reals("B0", {4 * hidden}, stage.has("bias") ? 0.5 : 0),
                     for_bias(is_float ? kFloat32 : kInt32, weights, scale_of(h))));
  node.inputs.push_back(builder.fed("c", builder.reals("initial_c0", {batch, hidden}, 2, true), c));
  node.attributes.emplace(
      "scratch", Strings{builder.unused("joined", {h.type, {batch, depth}, h.quantization}),
                         builder.unused("sums", {c.type, {batch, 4 * hidden}, c.quantization})});
  const Strings outputs = builder.add(std::move(node), {h, c});
  builder.output(outputs[1]);
  return outputs[0];
}

}  // namespace

void check_tflite_layer(const TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  const Shape sizes = stage.sequence_sizes(builder.shape(x));
  OPDIFF_REQUIRE(element_count(sizes) > 0 && stage.integer("hidden") > 0, "no size may be 0");
  element_count(Shape{stage.integer("hidden"), stage.integer("width"), 8});
  OPDIFF_REQUIRE(!builder.spec().common.has("dynamic"), "its shapes cannot be dynamic");
  OPDIFF_REQUIRE(stage.real("gain", 1) > 0, "gain must be above 0");
  builder.require_ordinary_values();
}

std::string add_tflite_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  check_tflite_layer(builder, stage, x);
  return (stage.text("operator") == "basic" ? add_basic_lstm : add_full_lstm)(builder, stage, x);
}

}  // namespace opdiff
