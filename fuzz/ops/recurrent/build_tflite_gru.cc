// TFLite has no GRU. These are the graphs that its converter makes of Keras's.
#include "fuzz/ops/neighbours.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

using enum ElementType;

constexpr int64_t kMaxUnrolledSteps = 64;

// One layer's step, in the main graph or in a loop's body.
class GruCell {
 public:
  GruCell(TfliteBuilder& builder, const Stage& stage, int64_t layer, const Declaration& x,
          Declaration h)
      : builder_(builder), stage_(stage), h_(std::move(h)) {
    const int64_t input = x.shape.back();
    const double range = stage.real("gain", 1) * fan_in_scale(input + units_);
    const auto drawn = [&](std::string_view key, const Shape& shape, double scale) {
      return builder.reals(fmt::format("{}{}", key, layer), shape, scale);
    };
    const Tensor w = drawn("W", {1, 3, units_, input}, range).reshaped({3 * units_, input});
    const Tensor r = drawn("R", {1, 3, units_, units_}, range);
    const Tensor biases = drawn("B", {1, 6, units_}, 0.5);
    const auto bias = [&](int64_t half) {
      return stage.has("bias") ? block_of(biases, half, {3 * units_}) : Tensor();
    };
    if (stage.has("reset_after")) {
      dense_.emplace_back(builder, stage, w, range, bias(0), x);
      dense_.emplace_back(builder, stage, r.reshaped({3 * units_, units_}), range, bias(1), h_);
    } else {
      dense_.emplace_back(builder, stage, w, range, scaled_sum(bias(0), 1, bias(1)), x);
      dense_.emplace_back(builder, stage, block_of(r, 0, {2 * units_, units_}), range, Tensor(),
                          h_);
      dense_.emplace_back(builder, stage, block_of(r, 2, {units_, units_}), range, Tensor(), h_);
    }
    one_ = builder.stored("one", Tensor::from_reals(kFloat32, {}, {1}),
                          builder.fixed(1.0F / 255, -128));
  }

  std::string step(const std::string& x, const std::string& h) {
    const Strings from_x = gates(product(0, x), "split");
    const Strings from_h = gates(product(1, h), stage_.text("split", "split"));
    const std::string z =
        add_activation(builder_, "LOGISTIC", binary("ADD", from_x[0], from_h[0], 4));
    const std::string r =
        add_activation(builder_, "LOGISTIC", binary("ADD", from_x[1], from_h[1], 4));
    const std::string reset = stage_.has("reset_after")
                                  ? binary("MUL", r, from_h[2], 2)
                                  : product(2, builder_.add("MUL", {r, h}, h_));
    const std::string n = add_activation(builder_, "TANH", binary("ADD", from_x[2], reset, 4));
    const std::string kept = binary("MUL", z, h, 1);
    const std::string added =
        binary("MUL", builder_.add("SUB", {one_, z}, builder_.ranging(0, 1)), n, 1);
    return builder_.add("ADD", {kept, added}, h_, {}, "Y_h");
  }

 private:
  std::string binary(std::string_view op, const std::string& a, const std::string& b,
                     double range) {
    return builder_.add(op, {a, b}, builder_.ranging(-range, range));
  }

  std::string product(size_t which, const std::string& x) {
    return builder_.add("FULLY_CONNECTED", {x, dense_[which].weights, dense_[which].biases},
                        builder_.ranging(-3, 3));
  }

  Strings gates(const std::string& sums, std::string_view how) {
    const int64_t count = builder_.shape(sums)[1] / units_;
    Node node{"SPLIT", {}, Strings(count, "gate"), {{"num_splits", count}}};
    if (how == "strided_slice") {
      for (int64_t k = 0; k < count; ++k) {
        node.outputs[k] = builder_.move(
            "STRIDED_SLICE",
            {sums, builder_.int32s({2}, {0, k * units_}),
             builder_.int32s({2}, {0, (k + 1) * units_}), builder_.int32s({2}, {1, 1})},
            {{"begin_mask", int64_t{1}}, {"end_mask", int64_t{1}}}, "gate");
      }
      return node.outputs;
    }
    node.inputs = {builder_.int32s({}, {1}), sums};
    if (how == "split_v") {
      node.op_type = "SPLIT_V";
      node.inputs = {sums, builder_.int32s({count}, Ints(count, units_)), node.inputs[0]};
    }
    return builder_.add(std::move(node), std::vector(count, builder_.like(sums)));
  }

  TfliteBuilder& builder_;
  const Stage& stage_;
  Declaration h_;

  int64_t units_ = stage_.integer("hidden");
  std::vector<Dense> dense_;
  std::string one_;
};

struct Layer {
  std::string y;  // [t, batch, hidden]; empty if not wanted
  std::string h;
};

Layer add_unrolled(TfliteBuilder& builder, const Stage& stage, int64_t number, const Layer& in,
                   bool gives_y) {
  const int64_t steps = builder.shape(in.y)[0];
  OPDIFF_REQUIRE(steps <= kMaxUnrolledSteps, "form=unrolled has at most {} steps, but got {}",
                 kMaxUnrolledSteps, steps);
  GruCell cell(builder, stage, number, builder.like(in.y), builder.like(in.h));
  Strings states{in.h};
  for (const std::string& x : builder.add({"UNPACK", {in.y}, Strings(steps, "x"), {{"num", steps}}},
                                          std::vector(steps, builder.like(in.y)))) {
    states.push_back(cell.step(x, states.back()));
  }
  return {gives_y
              ? builder.move("PACK", {states.begin() + 1, states.end()}, {{"values_count", steps}})
              : "",
          states.back()};
}

// The converter cuts the buffer on both sides of the step, and declares the parts with stand-in
// shapes.
std::string rebuilt_buffer(TfliteBuilder& body, const std::string& buffer, const std::string& row,
                           const std::string& step, const std::string& next) {
  const auto with_rest = [&](const std::string& first, int64_t rest) {
    return body.move("CONCATENATION", {body.move("RESHAPE", {first, body.int32s({1}, {1})}),
                                       body.int32s({2}, {rest, rest})});
  };
  const std::string before =
      body.move("SLICE", {buffer, body.int32s({3}, {0, 0, 0}), with_rest(step, -1)});
  const std::string after =
      body.move("SLICE", {buffer, with_rest(next, 0), body.int32s({3}, {-1, -1, -1})});
  std::string joined = body.move("CONCATENATION", {before, row, after});
  const Shape one_row = body.shape(row);
  body.declaration(before) = {kFloat32, {1, 1, 1}, {}, {-1, -1, -1}};
  body.declaration(after) = {kFloat32, one_row, {}, {-1, one_row[1], one_row[2]}};
  return joined;
}

// The same result from fixed shapes: each step pushes the oldest row out.
std::string shifted_buffer(TfliteBuilder& body, const std::string& buffer, const std::string& row) {
  Shape rest = body.shape(buffer);
  if (--rest[0] == 0) return row;
  return body.move(
      "CONCATENATION",
      {body.move("SLICE", {buffer, body.int32s({3}, {1, 0, 0}), body.int32s({3}, rest)}), row});
}

Layer add_loop(TfliteBuilder& builder, const Stage& stage, int64_t number, const Layer& in) {
  OPDIFF_REQUIRE(builder.type() == kFloat32, "a loop needs float32 data");
  const Shape state = builder.shape(in.h);
  const int64_t steps = builder.shape(in.y)[0];
  const std::string step = builder.int32s({}, {0});
  const std::string buffer =
      builder.stored("buffer", Tensor(kFloat32, {steps, state[0], state[1]}), {});
  const Strings carried{step, buffer, in.h, in.y};

  TfliteBuilder condition = builder.nested(carried);
  const std::string goes_on = condition.add("LESS", {step, condition.int32s({}, {steps})}, {kBool});

  TfliteBuilder body = builder.nested(carried);
  const std::string next = body.move("ADD", {step, body.int32s({}, {1})});
  const std::string h = GruCell(body, stage, number, body.like(in.y), {})
                            .step(body.move("GATHER", {in.y, step}), in.h);
  const std::string row = body.move("RESHAPE", {h, body.int32s({3}, {1, state[0], state[1]})});
  const std::string filled = stage.text("form") == "while"
                                 ? rebuilt_buffer(body, buffer, row, step, next)
                                 : shifted_buffer(body, buffer, row);

  const Strings results = builder.add({"WHILE",
                                       carried,
                                       {"steps", "Y", "Y_h", "x"},
                                       {{"cond", condition.as_subgraph({goes_on})},
                                        {"body", body.as_subgraph({next, filled, h, in.y})}}},
                                      {{kInt32}, {}, {}, {}});
  return {results[1], results[2]};
}

Strings initial_states(TfliteBuilder& builder, const Stage& stage, int64_t batch) {
  const int64_t layers = stage.integer("layers");
  const Shape shape{batch, stage.integer("hidden")};
  const Declaration h = builder.ranging(-1, 1);
  const std::string stacked =
      stage.has("state")
          ? builder.fed("initial_h",
                        builder.reals("initial_h-1", {layers, shape[0], shape[1]}, 1, true), h)
          : "";
  Strings states;
  for (int64_t layer = 0; layer < layers; ++layer) {
    const Tensor drawn =
        builder.reals(fmt::format("initial_h{}", layer), {1, shape[0], shape[1]}, 1, true)
            .reshaped(shape);
    if (stacked.empty()) {
      states.push_back(stage.has("h0") ? builder.fed("initial_h", drawn, h)
                                       : builder.stored("initial_h", Tensor(kFloat32, shape), h));
      continue;
    }
    states.push_back(builder.move(
        "STRIDED_SLICE",
        {stacked, builder.int32s({3}, {layer, 0, 0}), builder.int32s({3}, {layer + 1, 0, 0}),
         builder.int32s({3}, {1, 1, 1})},
        {{"begin_mask", int64_t{6}}, {"end_mask", int64_t{6}}, {"shrink_axis_mask", int64_t{1}}},
        "state"));
  }
  return states;
}

}  // namespace

std::string add_tflite_gru(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  check_tflite_layer(builder, stage, x);
  builder.require_arithmetic();
  const int64_t layers = stage.integer("layers");
  OPDIFF_REQUIRE(layers >= 1 && layers <= kMaxLayers, "layers must lie in [1, {}], but is {}",
                 kMaxLayers, layers);
  const Strings wanted = stage.has("outputs") ? stage.words("outputs") : Strings{"y", "h"};
  const auto time_first = [&](const std::string& sequence) {
    return stage.batch_first()
               ? builder.move("TRANSPOSE", {sequence, builder.int32s({3}, {1, 0, 2})})
               : sequence;
  };
  std::string y = time_first(x);
  Strings states = initial_states(builder, stage, builder.shape(y)[1]);
  for (int64_t number = 0; number < layers; ++number) {
    const Layer in{y, states[number]};
    const Layer out =
        stage.text("form", "unrolled") == "unrolled"
            ? add_unrolled(builder, stage, number, in, number + 1 < layers || contains(wanted, "y"))
            : add_loop(builder, stage, number, in);
    y = out.y;
    states[number] = out.h;
  }
  Strings results;
  if (contains(wanted, "y")) results.push_back(time_first(y));
  if (contains(wanted, "h"))
    append(results, stage.has("state")
                        ? Strings{builder.move("PACK", states, {{"values_count", layers}}, "Y_h")}
                        : states);
  for (size_t k = 1; k < results.size(); ++k) builder.output(results[k]);
  return results[0];
}

}  // namespace opdiff
