#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/tflite_builder.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/data_movement.h"
#include "fuzz/ops/patterns.h"
#include "fuzz/ops/registry.h"
#include "fuzz/ops/transpose/transpose.h"
#include "fuzz/shrink/axes.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/ops/transpose/transpose.h"

namespace opdiff {
namespace {

std::string add_tflite_transpose(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  builder.require_rank(x, 8);
  const Ints perm = stage.has("perm") ? stage.ints("perm") : reversed_axes(builder.value(x).rank());
  OPDIFF_REQUIRE(std::ranges::min(perm) >= 0, "perm must not be negative, but is {}",
                 to_text(perm));
  return builder.move("TRANSPOSE", {x, builder.list("perm", perm)});
}

void observe_transpose(const Observer& observer, const Stage& stage, const Shape& /*in*/,
                       const Shape& /*out*/) {
  const Ints perm = stage.ints("perm");
  if (perm.empty()) return;
  observer.fact(std::ranges::is_sorted(perm), "perm is the identity");
  observer.fact(!std::ranges::is_sorted(perm), "perm is not the identity");
  observer.fact(perm.back() + 1 != std::ssize(perm), "the last axis moves");
  observer.fact(perm.back() + 1 == std::ssize(perm), "the last axis stays");
  observer.fact(perm[0] != 0, "the first axis moves");
  for (int64_t i = 0; i < std::ssize(perm); ++i)
    observer.fact(perm[perm[i]] != i, "perm is not its own inverse");
}

void simplify_perm(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Ints perm = editor.stage().ints("perm");
  // An explicit perm cannot simply be left out, so each swap undoes one inversion.
  for (size_t i = 0; i + 1 < perm.size(); ++i) {
    if (perm[i] < perm[i + 1]) continue;
    Ints swapped = perm;
    std::swap(swapped[i], swapped[i + 1]);
    editor.set("perm", swapped);
  }
}

void vary_perm(const Editor& editor) {
  Ints perm = editor.stage().ints("perm");
  if (perm.size() < 2) return;
  std::swap(perm[perm.size() - 2], perm.back());
  editor.set("perm", perm);
}

int64_t drop_transposed_axis(Stage& stage, int64_t axis, int64_t rank) {
  Ints perm = stage.ints("perm");
  if (perm.empty()) return rank - 1 - axis;
  const int64_t place = std::ranges::find(perm, axis) - perm.begin();
  std::erase(perm, axis);
  stage.set("perm", renumbered(perm, axis, rank));
  return place;
}

// A Transpose that moves no data, beside arithmetic. Optimisers take it out.
Spec draw_idle_transpose(Draw& draw) {
  Shape shape(draw.pick({2, 2, 3, 3, 4}));
  for (int64_t& length : shape) length = draw.between(2, 5);
  if (draw.percent(40)) {
    std::ranges::fill(shape, shape[0]);
  } else {
    shape[draw.percent(50) ? 0 : draw.below(std::ssize(shape))] = 1;
  }
  Chain chain = start_chain(draw, shape);
  const bool comes_first = draw.percent(50);
  if (!comes_first) chain.add(draw_neighbour(draw, chain.input()));
  if (chain.rank() == 0) return draw_idle_transpose(draw);
  Ints perm = iota(chain.rank());
  for (int64_t axis = 0; axis < chain.rank(); ++axis) {
    if (chain.input().shape[axis] != 1) continue;
    std::erase(perm, axis);
    perm.insert(perm.begin() + draw.below(chain.rank()), axis);
  }
  chain.add(transpose_stage(perm));
  return comes_first ? chain.end_with(draw_neighbour(draw, chain.input())) : chain.spec();
}

Family transpose_family() {
  const auto single = [](Draw& draw) {
    return draw_movement_case(draw, draw_transpose, ElementType::kInt2,
                              {0, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8});
  };
  const auto pattern = [](Draw& draw) {
    return draw.percent(20) ? draw_idle_transpose(draw)
                            : draw_common_pattern(draw, {draw_transpose});
  };
  const auto tflite_single = [](Draw& draw) {
    return draw_tflite_movement_case(draw, draw_tflite_transpose,
                                     {1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 6, 7});
  };
  const auto tflite_pattern = [](Draw& draw) {
    return draw_tflite_mixed_chain(draw, {draw_tflite_transpose});
  };
  return {.name = "transpose",
          .core_rank = 6,
          .weight = 7,
          .pattern_percent = 50,
          .onnx = onnx_generator(single, pattern),
          .tflite = tflite_generator(tflite_single, tflite_pattern),
          .early_pattern = draw_idle_transpose};
}

}  // namespace

Stage transpose_stage(const Ints& perm) {
  Stage stage("transpose");
  stage.set("perm", perm);
  return stage;
}

Stage draw_transpose(Draw& draw, const StageInput& input) {
  const int64_t rank = std::ssize(input.shape);
  Stage stage("transpose");
  const int64_t roll = draw.below(100);
  if (rank == 0 || roll < 12) return stage;
  Ints perm = roll < 45 ? iota(rank) : draw.permutation(rank);
  // Backends have kernels of their own for one moved axis, as in NCHW to NHWC.
  if (roll >= 20 && roll < 45) {
    const int64_t moved = draw.below(rank);
    std::erase(perm, moved);
    perm.insert(perm.begin() + draw.below(rank), moved);
  }
  stage.set("perm", perm);
  return stage;
}

Stage draw_tflite_transpose(Draw& draw, const StageInput& input) {
  Stage stage = draw_transpose(draw, input);
  stage.op = "tfl.transpose";
  return stage;
}

OperatorCases transpose_cases() {
  using namespace key_parts;
  const auto keys = [](KeyRole role) {
    return on_tensor(
        {{.name = "perm", .kind = kInts, .role = role, .layout = KeyLayout::kPermutation}});
  };
  const StageKind onnx{.name = "transpose",
                       .family = "transpose",
                       .op_type = "Transpose",
                       .keys = keys(kAttribute),
                       .build = add_single_node,
                       .observe = observe_transpose,
                       .simplify = simplify_perm,
                       .vary = vary_perm,
                       .drop_axis = drop_transposed_axis,
                       .twin = [](const StageInCase& own) {
                         return twin_named("tfl.transpose", own.stage(), {"perm"});
                       }};
  StageKind tflite = onnx;
  tflite.name = "tfl.transpose";
  tflite.op_type = "tfl.TRANSPOSE";
  tflite.keys = keys(kOperand);
  tflite.build = add_tflite_transpose;
  tflite.read_node = [](const NodeWithValues& node, Stage& stage) {
    node.copy_lists(1, {"perm"}, stage);
  };
  tflite.twin = [](const StageInCase& own) {
    return twin_named("transpose", own.stage(), {"perm"});
  };
  return {{transpose_family()}, {onnx, tflite}, transpose_faults()};
}

}  // namespace opdiff
