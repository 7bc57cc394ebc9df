// The operators that pad, repeat and gather elements, or move blocks of them.

#include "fuzz/case/key_parts.h"
#include "fuzz/ops/builtins/builtins.h"
#include "fuzz/ops/neighbours.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

// The stage's list with an entry for each of `count` axes.
Ints entries_for_axes(const Stage& stage, std::string_view key, size_t count, int64_t neutral) {
  const Ints entries = stage.has(key) ? stage.ints(key) : Ints(count, neutral);
  OPDIFF_REQUIRE(entries.size() == count, "{} must have {} entries, but has {}", key, count,
                 entries.size());
  return entries;
}

// The input that has a row for each axis, from the keys `before` and `after`.
std::string add_margins(TfliteBuilder& builder, const Stage& stage, size_t axes) {
  const Ints before = entries_for_axes(stage, "before", axes, 0);
  const Ints after = entries_for_axes(stage, "after", axes, 0);
  Ints rows;
  for (size_t axis = 0; axis < axes; ++axis) append(rows, {before[axis], after[axis]});
  return builder.int32s({std::ssize(before), 2}, rows);
}

void read_margins(const Tensor& rows, Stage& stage) {
  std::array<Ints, 2> sides;
  for (int64_t i = 0; i < rows.size(); ++i) sides.at(i % 2).push_back(rows.int_at(i));
  stage.set("before", sides[0]);
  stage.set("after", sides[1]);
}

std::string add_pad(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const Declaration like = builder.like(x);
  Strings inputs{x, add_margins(builder, stage, like.shape.size())};
  if (builtin_of(stage) == "PADV2")
    inputs.push_back(builder.stored("value", builder.reals("value", {1}, 1), like));
  return builder.move(builtin_of(stage), inputs, attributes_of(stage));
}

void draw_pad(Draw& draw, ElementType /*type*/, Stage& stage) {
  const Shape shape = draw.shape(draw.pick({1, 2, 3, 4, 4, 4}), 200);
  const bool mirrors = builtin_of(stage) == "MIRROR_PAD";
  const bool repeats_edge = mirrors && draw.percent(50);
  stage.set("shape", shape);
  if (repeats_edge) stage.set("mode", "SYMMETRIC");
  for (const char* key : {"before", "after"}) {
    Ints amounts;
    for (const int64_t length : shape)
      amounts.push_back(std::min<int64_t>(draw.pick({0, 0, 1, 1, 2, 3}),
                                          mirrors ? length - (repeats_edge ? 0 : 1) : 3));
    stage.set(key, amounts);
  }
}

std::string add_batch_blocks(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const std::string block =
      builder.int32s({2}, {stage.integer("block_h"), stage.integer("block_w")});
  return builder.move(builtin_of(stage), {x, block, add_margins(builder, stage, 2)});
}

void read_batch_blocks(const NodeWithValues& source, Stage& stage) {
  const Ints block = source.input(1).ints();
  OPDIFF_REQUIRE(block.size() == 2, "a stage has blocks of two axes");
  stage.set("block_h", block[0]);
  stage.set("block_w", block[1]);
  read_margins(source.input(2), stage);
}

void draw_batch_blocks(Draw& draw, ElementType /*type*/, Stage& stage) {
  const bool crops = builtin_of(stage) == "BATCH_TO_SPACE_ND";
  Shape shape{draw.between(1, 2), draw.between(1, 5), draw.between(1, 5), draw.between(1, 9)};
  Ints before;
  Ints after;
  for (const size_t k : {0, 1}) {
    const int64_t block = draw.between(1, 3);
    if (block > 1) stage.set(k == 0 ? "block_h" : "block_w", block);
    before.push_back(draw.below(block));
    const int64_t padded = shape[k + 1] + before[k];
    after.push_back(crops ? draw.below(block - before[k]) : round_up(padded, block) - padded);
    shape[0] *= crops ? block : 1;
  }
  stage.set("shape", shape);
  stage.set("before", before);
  stage.set("after", after);
}

std::string add_depth_blocks(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  return builder.move(builtin_of(stage), {x}, {{"block_size", stage.integer("block_size")}});
}

void draw_depth_blocks(Draw& draw, ElementType /*type*/, Stage& stage) {
  const int64_t block = draw.pick({2, 2, 3, 4});
  const int64_t side = builtin_of(stage) == "SPACE_TO_DEPTH" ? block : 1;
  stage.set("block_size", block);
  stage.set("shape", Shape{draw.between(1, 2), draw.between(1, 3) * side, draw.between(1, 3) * side,
                           draw.between(1, 5) * block * block / (side * side)});
}

std::string add_tile(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const Ints multiples = entries_for_axes(stage, "multiples", builder.shape(x).size(), 1);
  return builder.move("TILE", {x, builder.list("multiples", multiples)});
}

void draw_tile(Draw& draw, ElementType /*type*/, Stage& stage) {
  const Shape shape = draw.shape(draw.between(1, 4), 60);
  Ints multiples(shape.size());
  for (int64_t& multiple : multiples) multiple = draw.between(1, 3);
  stage.set("shape", shape);
  stage.set("multiples", multiples);
}

std::string add_gather_nd(TfliteBuilder& builder, const Stage& stage, const std::string& x) {
  require_elements(builder, x);
  const Shape shape = builder.shape(x);
  const Shape of_indices{stage.integer("n"), stage.integer("depth")};
  OPDIFF_REQUIRE(of_indices[1] >= 1 && of_indices[1] <= std::ssize(shape),
                 "depth must lie in [1, {}], but is {}", shape.size(), of_indices[1]);
  Ints indices;
  for (const double real : builder.reals("indices", of_indices, 0.499).reals()) {
    const auto length = static_cast<double>(shape[indices.size() % of_indices[1]]);
    indices.push_back(static_cast<int64_t>((real + 0.5) * length));
  }
  return builder.move("GATHER_ND", {x, builder.int32s(of_indices, indices)});
}

void read_gather_nd(const NodeWithValues& source, Stage& stage) {
  const Tensor& indices = source.input(1);
  OPDIFF_REQUIRE(indices.rank() > 0 && indices.size() > 0, "a stage has some indices");
  stage.set("n", indices.size() / indices.shape().back());
  stage.set("depth", indices.shape().back());
}

void draw_gather_nd(Draw& draw, ElementType type, Stage& stage) {
  draw_any_shape(draw, type, stage);
  stage.set("n", draw.between(1, 5));
  const int64_t depth = draw.between(1, std::ssize(stage.ints("shape")));
  if (depth > 1) stage.set("depth", depth);
}

}  // namespace

OperatorCases tflite_movement_cases() {
  using namespace key_parts;
  OperatorCases cases{
      .families = {builtin_family("pad"), builtin_family("gather", {"tfl.concat"})}};
  const auto add = [&](StageKind kind, decltype(StageKind::read_node) read_node,
                       bool has_fixed_rank = false) {
    kind.read_node = read_node;
    kind.has_fixed_rank = has_fixed_rank;
    cases.stages.push_back(std::move(kind));
  };
  for (const std::string_view op_type : {"tfl.PAD", "tfl.PADV2", "tfl.MIRROR_PAD"}) {
    Keys keys{per_axis("before", kInts, {"0"}), per_axis("after", kInts, {"0"})};
    if (op_type == "tfl.MIRROR_PAD") keys.push_back(attribute_key(op_type, "mode"));
    add(builtin_stage(op_type, "pad", keys, add_pad, draw_pad),
        [](const NodeWithValues& source, Stage& stage) { read_margins(source.input(1), stage); });
  }
  const Keys of_batch_blocks{count_key("block_h", kOperand),
                             count_key("block_w", kOperand),
                             {"before", kInts, kOperand, {}, "0,0"},
                             {"after", kInts, kOperand, {}, "0,0"}};
  for (const char* op_type : {"tfl.SPACE_TO_BATCH_ND", "tfl.BATCH_TO_SPACE_ND"}) {
    add(builtin_stage(op_type, "pad", of_batch_blocks, add_batch_blocks, draw_batch_blocks),
        read_batch_blocks, true);
  }
  for (const char* op_type : {"tfl.SPACE_TO_DEPTH", "tfl.DEPTH_TO_SPACE"}) {
    add(builtin_stage(op_type, "gather", {count_key("block_size", kAttribute)}, add_depth_blocks,
                      draw_depth_blocks),
        nullptr, true);
  }
  add(builtin_stage("tfl.TILE", "gather", {per_axis("multiples", kInts, {"1"})}, add_tile,
                    draw_tile),
      [](const NodeWithValues& source, Stage& stage) {
        source.copy_lists(1, {"multiples"}, stage);
      });
  add(builtin_stage("tfl.GATHER_ND", "gather", {size("n"), count_key("depth", kOperand)},
                    add_gather_nd, draw_gather_nd),
      read_gather_nd);
  add_ignored_options(cases.faults, cases.stages);
  return cases;
}

}  // namespace opdiff
