#include <numeric>

#include "reference_ops/ops/matmul/tflite/fully_connected.h"
#include "reference_ops/schema/lowering.h"

// SVDF multiplies its input by one row of feature weights for each filter. The state holds the last
// few of those features, and each unit weighs the states of `rank` filters by the time weights. A
// node's outputs are the one in the file, and then the new state.
namespace opdiff::tfl {
namespace {

using enum ElementType;

enum SvdfSlot : size_t { kSvdfInput, kFeatureWeights, kTimeWeights, kSvdfBias, kSvdfState };

struct Svdf {
  explicit Svdf(const Invocation& invocation)
      : call(invocation),
        x(call.input(kSvdfInput)),
        time_weights(call.input(kTimeWeights)),
        bias(call.optional_input(kSvdfBias)),
        state(call.input(kSvdfState)),
        rank(attribute_of<int64_t>(call.node, "rank")) {
    const Tensor& feature_weights = call.input(kFeatureWeights);
    OPDIFF_REQUIRE(x.rank() == 2 && feature_weights.rank() == 2 && time_weights.rank() == 2 &&
                       feature_weights.size() > 0 && time_weights.size() > 0 &&
                       feature_weights.shape() == (Shape{time_weights.shape()[0], x.shape()[1]}),
                   "the input and the weights must be [batch,inputs], [filters,inputs] and "
                   "[filters,memory], but are {}, {} and {}",
                   to_text(x.shape()), to_text(feature_weights.shape()),
                   to_text(time_weights.shape()));
    batch = x.shape()[0];
    filters = time_weights.shape()[0];
    memory = time_weights.shape()[1];
    OPDIFF_REQUIRE(rank > 0 && filters % rank == 0, "rank must divide the {} filters, but is {}",
                   filters, rank);
    units = filters / rank;
    OPDIFF_REQUIRE(state.shape() == (Shape{batch, filters * memory}),
                   "the state must have shape [{},{}], but has {}", batch, filters * memory,
                   to_text(state.shape()));
    OPDIFF_REQUIRE(!bias || bias->shape() == Shape{units},
                   "the bias must have shape [{}], but has {}", units, to_text(bias->shape()));
    check_types(feature_weights);
  }

  void check_types(const Tensor& feature_weights) const {
    require_type(x, "the input", {kFloat32, kInt8});
    require_type(feature_weights, "the feature weights", {x.type(), kInt8});
    if (bias) require_type(*bias, "the bias", {is_integer() ? kInt32 : kFloat32});
    OPDIFF_REQUIRE(output_type(call) == x.type(), "the output must be {} like the input, but is {}",
                   name_of(x.type()), name_of(output_type(call)));
    if (is_integer()) {
      require_type(state, "the state", {kInt16, kInt8});
      require_same_type(state, "the state", time_weights, "the time weights");
    } else {
      require_type(state, "the state", {kFloat32});
      require_same_type(feature_weights, "the feature weights", time_weights, "the time weights");
    }
  }

  [[nodiscard]] bool is_integer() const { return x.type() == kInt8; }
  [[nodiscard]] Shape output_shape() const { return {batch, units}; }

  // A node whose one output is the new features. They are quantised as the state is.
  [[nodiscard]] Node feature_node() const {
    const Strings& inputs = call.node.inputs;
    const std::string_view asymmetric = "asymmetric_quantize_inputs";
    return {"tfl.FULLY_CONNECTED",
            {inputs[kSvdfInput], inputs[kFeatureWeights]},
            {inputs[kSvdfState]},
            {{std::string(asymmetric), attribute_of<int64_t>(call.node, asymmetric)}}};
  }
  [[nodiscard]] Invocation feature_call(const Node& node) const {
    return {node, call.graph, call.opset, call.options, {&x, call.inputs[kFeatureWeights]}};
  }

  // Each filter forgets its oldest feature, and remembers the new one last.
  template <class Values>
  [[nodiscard]] Values advanced(Values old_state, const Values& features) const {
    std::shift_left(old_state.begin(), old_state.end(), 1);
    for (size_t k = 0; k < features.size(); ++k) old_state[(k + 1) * memory - 1] = features[k];
    return old_state;
  }

  // The second product is a convolution with one group for each unit, whose kernel fills its input.
  [[nodiscard]] Shape state_as_signals() const { return {batch, units, rank * memory}; }
  [[nodiscard]] Shape time_weights_as_kernels() const { return {units, 1, rank * memory}; }
  [[nodiscard]] Attributes as_conv() const { return {{"group", units}}; }

  // The real value of an integer of the time weights. It is 1 for floats.
  [[nodiscard]] float time_scale() const {
    if (time_weights.type() == kFloat32) return 1;
    const Affine affine = Affine::of_input(call, kTimeWeights);
    OPDIFF_REQUIRE(affine.zero_point == 0,
                   "the zero point of the time weights must be 0, but is {}", affine.zero_point);
    return affine.scale;
  }

  const Invocation& call;
  const Tensor& x;
  const Tensor& time_weights;
  const Tensor* bias;
  const Tensor& state;
  int64_t rank;
  int64_t batch = 0;
  int64_t filters = 0;
  int64_t memory = 0;
  int64_t units = 0;
};

Tensors real_svdf(const Svdf& svdf) {
  const Node node = svdf.feature_node();
  const Invocation features = svdf.feature_call(node);
  const Tensor state = Tensor::from_reals(
      kFloat32, svdf.state.shape(),
      svdf.advanced(svdf.state.reals(), evaluate_layer(matrix_layer(features, 2)).reals()));
  std::vector<double> weights = svdf.time_weights.reals();
  const float scale = svdf.time_scale();
  for (double& weight : weights) weight *= scale;
  Tensors inputs{state.reshaped(svdf.state_as_signals()),
                 Tensor::from_reals(kFloat32, svdf.time_weights_as_kernels(), weights)};
  if (svdf.bias) inputs.push_back(*svdf.bias);
  const Tensor sums = run_as_onnx(svdf.call, "Conv", inputs, svdf.as_conv())[0];
  return {float_result(svdf.call, sums.reshaped(svdf.output_shape())), state};
}

// Only TFLite Micro has a state of 8 bits, and only its own kernel heeds that state's zero point.
Affine svdf_state_affine(const Svdf& svdf) {
  const Affine state = Affine::of_input(svdf.call, kSvdfState);
  const Profile profile = svdf.call.options.profile.value_or(Profile::kTflm);
  OPDIFF_REQUIRE(state.type == kInt16 || is_micro(profile),
                 "profile {} has no SVDF with an int8 state", name_of(profile));
  OPDIFF_REQUIRE(state.zero_point == 0 || (state.type == kInt8 && profile == Profile::kTflm),
                 "the zero point of the state must be 0, but is {}", state.zero_point);
  return state;
}

// No runtime applies the fused activation to integers. The converter gives the output a range that
// has the same effect.
Tensors integer_svdf(const Svdf& svdf) {
  const Invocation& call = svdf.call;
  const Affine held = svdf_state_affine(svdf);
  const Affine out = Affine::of_output(call);
  const Multiplier to_state =
      Multiplier::of(ratio_of_scales(call, Affine::of_input(call, kSvdfInput).scale,
                                     Affine::of_input(call, kFeatureWeights).scale, held.scale));
  const Multiplier to_output =
      Multiplier::of(ratio_of_scales(call, held.scale, svdf.time_scale(), out.scale));
  const Node node = svdf.feature_node();
  const Invocation feature_call = svdf.feature_call(node);
  Ints features;
  for_each_integer_row(matrix_layer(feature_call, 2), [&](std::span<int64_t> sums) {
    // The zero point is added after saturation, so the feature may still wrap round.
    for (const int64_t sum : sums)
      features.push_back(held.saturate(to_state.times(sum)) + held.zero_point);
  });
  const Tensor state =
      Tensor::from_ints(held.type, svdf.state.shape(), svdf.advanced(svdf.state.ints(), features));
  const Steps steps = steps_of(state, held.zero_point);
  const Steps weights = steps_of(svdf.time_weights, 0);
  const int64_t terms = svdf.rank * svdf.memory;
  Ints results;
  for (int64_t k = 0; k < svdf.batch * svdf.units; ++k) {
    const int64_t unit = k % svdf.units;
    const auto own = std::span(steps).subspan(k * terms, terms);
    const int64_t sum = std::inner_product(own.begin(), own.end(), &weights[unit * terms],
                                           svdf.bias ? svdf.bias->int_at(unit) : 0);
    results.push_back(out.saturate(to_output.times(sum) + out.zero_point));
  }
  return {Tensor::from_ints(out.type, svdf.output_shape(), results), state};
}

Bound scaled_svdf_operand(const Bound& operand, int64_t zero_point, double scale,
                          const Shape& shape) {
  Intervals ranges = operand.ranges();
  for (Interval& range : ranges)
    range = (range - Interval::point(static_cast<double>(zero_point))) * Interval::point(scale);
  return {kFloat32, shape, std::move(ranges)};
}

Bound bound_svdf_state(const Svdf& svdf, const BoundInvocation& bounding) {
  const Node node = svdf.feature_node();
  const Invocation call = svdf.feature_call(node);
  const BoundInvocation of_features{
      call, {bounding.inputs[kSvdfInput], bounding.inputs[kFeatureWeights]}, bounding.precision};
  const Bound features = bound_layer(matrix_layer(call, 2), of_features);
  return {svdf.state.type(), svdf.state.shape(),
          svdf.advanced(bounding.inputs[kSvdfState]->ranges(), features.ranges())};
}

Bounds bound_svdf(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const Svdf svdf(call);
  const Bound state = bound_svdf_state(svdf, bounding);
  const Affine held = svdf.is_integer() ? Affine::of_input(call, kSvdfState) : Affine{kFloat32};
  const double time_scale = svdf.time_scale();
  Bounds inputs{scaled_svdf_operand(state, held.zero_point, held.scale, svdf.state_as_signals()),
                scaled_svdf_operand(*bounding.inputs[kTimeWeights], 0, time_scale,
                                    svdf.time_weights_as_kernels())};
  if (svdf.bias) {
    inputs.push_back(scaled_svdf_operand(*bounding.inputs[kSvdfBias], 0,
                                         svdf.is_integer() ? held.scale * time_scale : 1,
                                         {svdf.units}));
  }
  const Bound sums = rearranged(bound_as_onnx(bounding, "Conv", inputs, svdf.as_conv()),
                                reshaping_to(svdf.output_shape()));
  Node activating = call.node;
  if (svdf.is_integer()) activating.attributes.erase("fused_activation_function");
  return {bound_result({activating, call.graph, call.opset, call.options, call.inputs}, sums),
          state};
}

}  // namespace

Operators svdf_operators() {
  using enum OperandRole;
  return {{.op_type = "tfl.SVDF",
           .family = "svdf",
           .kind = OperatorKind::kRecurrent,
           .inputs = {{"input", kData},
                      {"feature weights", kWeights},
                      {"time weights", kWeights},
                      {"bias", kBias, Arity::kOptional},
                      {"state", kData}},
           .max_outputs = 2,
           .attributes = {{.name = "rank", .default_value = 0},
                          fused_activation_rule(),
                          {.name = "asymmetric_quantize_inputs", .default_value = 0}},
           .infer =
               [](const Invocation& call) {
                 const Svdf svdf(call);
                 return Tensors{Tensor::placeholder(svdf.x.type(), svdf.output_shape()),
                                Tensor::placeholder(svdf.state.type(), svdf.state.shape())};
               },
           .evaluate =
               [](const Invocation& call) {
                 const Svdf svdf(call);
                 return svdf.is_integer() ? integer_svdf(svdf) : real_svdf(svdf);
               },
           .bound = bound_svdf}};
}

}  // namespace opdiff::tfl
