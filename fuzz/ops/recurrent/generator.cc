#include "fuzz/ops/patterns.h"
#include "fuzz/ops/recurrent/recurrent.h"
#include "fuzz/ops/slice/slice.h"
#include "fuzz/ops/transpose/transpose.h"

namespace opdiff {
namespace {

using enum ElementType;

// A long sequence, a large batch, or all three sizes past their first tile at once.
Shape large_recurrent_sizes(Draw& draw) {
  const int64_t roll = draw.below(4);
  if (roll >= 2) return {draw.between(9, 24), draw.between(5, 18), draw.between(17, 40)};
  Shape sizes{draw.between(1, 2), draw.between(1, 2), draw.between(1, 3)};
  sizes[roll] = draw.pick({260, 515, 1030});
  return sizes;
}

// Exporters give a layer its bias and its initial states, and take the directions' axis out of Y.
// Some converters know a layer only in that form.
Spec end_as_exported(Draw& draw, Chain chain, Stage layer) {
  layer.set("bias", 1);
  for (const char* state : {"h0", "c0"}) {
    if (find_key(layer.keys(), state)) layer.set(state, 1);
  }
  // PyTorch and Keras 2 reset after the product, and Keras's reset_after=False before it.
  if (layer.op == "gru") layer.set("linear_before_reset", draw.pick({0, 1, 1}));
  chain.end_with(std::move(layer));
  return chain.end_with(Stage("merge"));
}

Spec draw_recurrent_case(Draw& draw, std::string_view op) {
  const ElementType type =
      draw.percent(88) ? kFloat32 : draw.pick({kFloat16, kFloat16, kFloat64, kBfloat16});
  const int opset = draw.opset(type == kBfloat16 ? 22 : 1);
  // Steps, batch and hidden. float64 is evaluated in MPFR throughout, so it stays small.
  Shape sizes = draw.shape(3, type == kFloat64 ? 100 : 2500);
  if (type != kFloat64 && draw.percent(4)) sizes = large_recurrent_sizes(draw);
  if (draw.percent(2)) sizes[draw.below(2)] = 0;
  const int64_t features = type == kFloat64 ? draw.between(1, 9) : draw.length();
  Chain chain(type, opset, {sizes[0], sizes[1], features}, draw.is_realistic());
  const Stage layer = draw_recurrent(draw, op, chain.input(), sizes[2]);
  Spec spec = draw.is_realistic() && draw.percent(80) ? end_as_exported(draw, chain, layer)
                                                      : chain.end_with(layer);
  // Large values saturate the gates. Any other function would just grow with them.
  const bool saturates = !spec.stages[0].has("activations") || sizes[0] <= 1;
  if (draw.percent(14) && !spec.stages[0].has("gain")) {
    spec.common.set("values", draw.pick({"positive", "grid", "sparse",
                                         saturates && info(type).bits >= 32 ? "large" : "grid"}));
  }
  return spec;
}

Stage draw_small_layer(Draw& draw, std::string_view op, const StageInput& input) {
  return draw_recurrent(draw, op, input,
                        draw.percent(80) ? draw.between(1, 6) : draw.between(7, 20));
}

Chain start_sequence(Draw& draw) {
  return start_chain(draw, {draw.between(1, 6), draw.between(1, 4), draw.between(1, 9)});
}

// Layers whose states share one tensor, or come and go as an exporter has them.
Spec stacked_layers(Draw& draw, std::string_view op) {
  Chain chain = start_sequence(draw);
  Stage stage = draw_small_layer(draw, op, chain.input());
  std::string form = draw.pick({"stacked", "stacked", "batch", "batch", "unsqueezed", "zeros"});
  const bool both = stage.text("direction") == "bidirectional";
  if (form == "unsqueezed" && both) form = "stacked";
  stage.set("state", form);
  for (const char* state : {"h0", "c0"}) {
    if (form != "zeros" && find_key(stage.keys(), state)) stage.set(state, 1);
    if (form == "zeros") stage.erase(state);
  }
  const int64_t layers = form == "unsqueezed" ? 1 : draw.between(1, op == "lstm" || both ? 2 : 3);
  if (layers > 1) stage.set("layers", layers);
  if (layers == 1 && draw.percent(40)) stage.set("weights", "sliced");
  return chain.end_with(stage);
}

// Batch-first layers, each between two Transposes, and then a head.
Spec exported_layers(Draw& draw, std::string_view op) {
  Chain chain = start_sequence(draw);
  const Ints swap{1, 0, 2};
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    if (draw.percent(75)) chain.add(transpose_stage(swap));
    chain.add(draw_small_layer(draw, op, chain.input()));
    if (left == 1 && draw.percent(15)) return chain.end_with(draw_transpose(draw, chain.input()));
    chain.add(Stage("merge"));
    if (draw.percent(75)) chain.add(transpose_stage(swap));
  }
  if (draw.percent(35)) chain.add(draw_slice(draw, chain.input()));
  return draw.percent(60) ? chain.end_with(draw_neighbour(draw, chain.input())) : chain.spec();
}

Spec draw_recurrent_pattern(Draw& draw, std::string_view op) {
  if (draw.percent(10)) {
    return draw_siblings(draw, start_sequence(draw), [op](Draw& same, const StageInput& input) {
      return draw_small_layer(same, op, input);
    });
  }
  return draw.below(100) < 50 ? stacked_layers(draw, op) : exported_layers(draw, op);
}

Stage draw_tflite_layer(Draw& draw, std::string_view family, const StageInput& input,
                        int64_t hidden) {
  return family == "gru" ? draw_tflite_gru(draw, input, hidden)
                         : draw_tflite_lstm(draw, input, hidden);
}

Spec draw_tflite_layer_case(Draw& draw, std::string_view family) {
  const bool is_gru = family == "gru";
  const ElementType type = draw.percent(42)             ? kFloat32
                           : is_gru || draw.percent(78) ? kInt8
                                                        : draw.pick({kInt16, kInt16, kUint8});
  Shape sizes = draw.shape(3, is_gru ? 300 : 2000);  // steps, batch and hidden
  if (is_gru) sizes[0] = std::min<int64_t>(sizes[0], draw.between(1, 6));
  Chain chain(type, kNoOpset, {sizes[0], sizes[1], draw.length()}, false);
  Spec spec = chain.end_with(draw_tflite_layer(draw, family, chain.input(), sizes[2]));
  if (spec.stages[0].is_one_step()) spec.stages[0].erase("t");
  if (draw.percent(type == kInt16 ? 80 : type == kFloat32 ? 12 : 40)) {
    spec.common.set("values", type != kFloat32 && draw.percent(85)
                                  ? "large"
                                  : draw.pick({"positive", "grid", "sparse"}));
  }
  return spec;
}

// Keras's classifier: layers, the last step, and a head.
Spec classifier(Draw& draw, std::string_view family) {
  Chain chain =
      start_tflite_chain(draw, {draw.between(1, 5), draw.between(1, 3), draw.between(1, 9)});
  if (draw.percent(20)) chain.add(draw_tflite_transpose(draw, chain.input()));
  for (int64_t left = draw.between(1, 2); left > 0; --left)
    chain.add(draw_tflite_layer(draw, family, chain.input(), draw.between(1, 12)));
  if (draw.percent(70)) {
    Stage last("tfl.strided_slice");
    last.set("begin", Ints{0, -1, 0});
    last.set("end", Ints{0, 0, 0});
    for (const char* mask : {"begin_mask", "end_mask"}) last.set(mask, 5);
    last.set("shrink_axis_mask", 2);
    chain.add(last);
  }
  return chain.end_with(draw_tflite_neighbour(draw, chain.input()));
}

bool is_plain_layer(const Feature& feature, const Stage& stage, bool /*for_npus*/) {
  return stage.integer("t") > 1 && stage.integer("batch") > 0 &&
         (feature.key == "layout" || !stage.batch_first()) &&
         (feature.key.starts_with("activation") || !stage.has("activations"));
}

Family recurrent_family(std::string_view op, int core_rank, size_t weight,
                        int64_t pattern_percent) {
  Family family{
      .name = std::string(op),
      .core_rank = core_rank,
      .weight = weight,
      .pattern_percent = pattern_percent,
      .onnx = onnx_generator([op](Draw& draw) { return draw_recurrent_case(draw, op); },
                             [op](Draw& draw) { return draw_recurrent_pattern(draw, op); }),
      .is_plain = is_plain_layer,
      // Other activations let the state grow, and after several calls it cannot be judged.
      .can_carry_state = [](const Stage& first) { return !first.has("activations"); }};
  family.onnx.calls_percent = 18;
  return family;
}

Generator tflite_layer_generator(std::string_view op, int64_t params_percent,
                                 int64_t calls_percent) {
  return {.single = [op](Draw& draw) { return draw_tflite_layer_case(draw, op); },
          .pattern = [op](Draw& draw) { return with_drawn_io(draw, classifier(draw, op)); },
          .params_percent = params_percent,
          .calls_percent = calls_percent};
}

}  // namespace

std::vector<Family> recurrent_families() {
  Family lstm = recurrent_family("lstm", 1, 12, 15);
  lstm.tflite = tflite_layer_generator("lstm", 8, 35);
  lstm.depends_on_profile = true;
  Family gru = recurrent_family("gru", 2, 8, 20);
  gru.tflite = tflite_layer_generator("gru", 0, 8);
  return {lstm, gru, recurrent_family("rnn", 3, 3, 10)};
}

}  // namespace opdiff
