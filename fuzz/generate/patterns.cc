#include <algorithm>

#include "fuzz/generate/chain.h"

namespace opdiff {
namespace {

Chain start(Draw& draw, Shape shape) {
  return {ElementType::kFloat32, static_cast<int>(draw.pick({11, 13, 14, 17, 18, 19, 21})),
          std::move(shape), true};
}

Shape small_shape(Draw& draw, int64_t rank) {
  // Equal lengths hide a misplaced axis from shape checks, so only the values can show it.
  if (draw.percent(25)) return Shape(rank, draw.between(2, rank > 3 ? 3 : 5));
  return draw.shape(rank, 400);
}

Stage transposed(const Ints& perm) {
  Stage stage("transpose");
  stage.set("perm", perm);
  return stage;
}

Stage layer(Draw& draw, std::string_view op, const Chain& chain) {
  return draw_recurrent(draw, op, chain.setting(),
                        draw.percent(80) ? draw.between(1, 6) : draw.between(7, 20));
}

Chain start_sequence(Draw& draw) {
  return start(draw, {draw.between(1, 6), draw.between(1, 4), draw.between(1, 9)});
}

// Layers whose states share one tensor, or come and go as an exporter has them.
Spec stacked_layers(Draw& draw, std::string_view op) {
  Chain chain = start_sequence(draw);
  Stage stage = layer(draw, op, chain);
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
    if (draw.percent(75)) chain.add(transposed(swap));
    chain.add(layer(draw, op, chain));
    if (left == 1 && draw.percent(15)) return chain.end_with(draw_transpose(draw, chain.setting()));
    chain.add(Stage("merge"));
    if (draw.percent(75)) chain.add(transposed(swap));
  }
  if (draw.percent(35)) chain.add(draw_slice(draw, chain.setting()));
  return draw.percent(60) ? chain.end_with(draw_neighbour(draw, chain.setting())) : chain.spec();
}

// Twice the size, and joined with the finer level.
Spec feature_pyramid(Draw& draw) {
  Chain chain = start(draw, {1, draw.between(1, 9), draw.between(1, 6), draw.between(1, 6)});
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    Stage resize("resize");
    resize.set("scales", Floats{1, 1, 2, 2});
    resize.set("coordinate_transformation_mode", "asymmetric");
    resize.set("nearest_mode", "floor");
    chain.add(draw.percent(65) ? resize : draw_resize(draw, chain.setting()));
    Stage concat("concat");
    concat.set("axis", 1);
    chain.add(concat);
  }
  if (draw.percent(50)) chain.add(transposed({0, 2, 3, 1}));
  return draw.percent(50) ? chain.end_with(draw_slice(draw, chain.setting())) : chain.spec();
}

Stage draw_of_family(Draw& draw, std::string_view family, const Chain& chain) {
  if (family == "resize") return draw_resize(draw, chain.setting());
  return family == "slice" ? draw_slice(draw, chain.setting())
                           : draw_transpose(draw, chain.setting());
}

int64_t rank_for(Draw& draw, std::string_view family) {
  return family == "resize" ? 4 : draw.pick({2, 2, 3, 3, 4, 4, 5});
}

// An image resized as NCHW between two Transposes, or any operator between Quantize pairs.
Spec sandwich(Draw& draw, std::string_view family) {
  Chain chain = start(draw, small_shape(draw, rank_for(draw, family)));
  const bool changes_layout = family == "resize" && draw.percent(50);
  const Stage quantized = draw_quantization(draw);
  chain.add(changes_layout ? transposed({0, 3, 1, 2}) : quantized);
  chain.add(draw_of_family(draw, family, chain));
  if (changes_layout) return chain.end_with(transposed({0, 2, 3, 1}));
  return chain.end_with(draw.percent(80) ? quantized : draw_quantization(draw));
}

// Several readers of one tensor, as where a model splits a state or feeds several heads.
Spec siblings(Draw& draw, std::string_view family) {
  Chain chain = is_recurrent(family) ? start_sequence(draw)
                                     : start(draw, small_shape(draw, rank_for(draw, family)));
  if (draw.percent(40)) chain.add(draw_transpose(draw, chain.setting()));
  const auto reader = [&] {
    return is_recurrent(family) ? layer(draw, family, chain) : draw_of_family(draw, family, chain);
  };
  for (int64_t left = draw.between(1, 2); left > 0; --left) {
    Stage stage = reader();
    stage.set("branch", 1);
    chain.add(stage);
  }
  return chain.end_with(reader());
}

// The operator among others of its kind, and among arithmetic.
Spec mixed_chain(Draw& draw, std::string_view family) {
  Chain chain = start(draw, small_shape(draw, rank_for(draw, family)));
  const int64_t length = draw.pick({2, 2, 2, 3, 3, 4, 5});
  const int64_t own_place = family == "resize" ? 0 : draw.below(2);
  const int64_t arithmetic = draw.pick({0, 60, 100});
  for (int64_t place = 0; place < length; ++place) {
    if (chain.rank() == 0 || element_count(chain.setting().shape) == 0) break;
    const bool again = family == "slice" && draw.percent(60);
    Stage stage = place == own_place ? draw_of_family(draw, family, chain)
                  : draw.percent(arithmetic)
                      ? draw_neighbour(draw, chain.setting())
                      : draw_of_family(draw, again ? "slice" : "transpose", chain);
    if (place + 1 < length && draw.percent(25)) stage.set(draw.pick({"keep", "branch"}), 1);
    chain.add(stage);
  }
  return chain.spec();
}

}  // namespace

Spec draw_idle_transpose(Draw& draw) {
  Shape shape(draw.pick({2, 2, 3, 3, 4}));
  for (int64_t& length : shape) length = draw.between(2, 5);
  if (draw.percent(40)) {
    std::ranges::fill(shape, shape[0]);
  } else {
    shape[draw.percent(50) ? 0 : draw.below(std::ssize(shape))] = 1;
  }
  Chain chain = start(draw, shape);
  const bool comes_first = draw.percent(50);
  if (!comes_first) chain.add(draw_neighbour(draw, chain.setting()));
  if (chain.rank() == 0) return draw_idle_transpose(draw);
  Ints perm = iota(chain.rank());
  for (int64_t axis = 0; axis < chain.rank(); ++axis) {
    if (chain.setting().shape[axis] != 1) continue;
    std::erase(perm, axis);
    perm.insert(perm.begin() + draw.below(chain.rank()), axis);
  }
  chain.add(transposed(perm));
  return comes_first ? chain.end_with(draw_neighbour(draw, chain.setting())) : chain.spec();
}

Spec draw_pattern(Draw& draw, std::string_view family) {
  if (family == "transpose" && draw.percent(20)) return draw_idle_transpose(draw);
  if (draw.percent(10)) return siblings(draw, family);
  const int64_t roll = draw.below(100);
  if (is_recurrent(family))
    return roll < 50 ? stacked_layers(draw, family) : exported_layers(draw, family);
  if (family == "resize" && roll >= 70) return feature_pyramid(draw);
  return roll < (family == "resize" ? 45 : 8) ? sandwich(draw, family) : mixed_chain(draw, family);
}

}  // namespace opdiff
