#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/ops/quantize/lowered.h"
#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/lowering.h"

// The operators that pad, and those that move blocks between space and the batch, which pad or crop
// as they do so.
namespace opdiff::tfl {
namespace {

// How many elements lie before and after the data, on each axis.
struct Paddings {
  // Reads an input that has a row for each of `count` axes from `first` on.
  Paddings(const Invocation& call, size_t slot, int64_t first, int64_t count)
      : before(call.input(0).rank()), after(call.input(0).rank()) {
    const Tensor& given = call.input(slot);
    OPDIFF_REQUIRE(given.type_info().is_integer() && given.shape() == (Shape{count, 2}),
                   "input {} must be integers of shape [{},2], but is {}", slot, count,
                   given.describe());
    for (const int64_t amount : given.ints()) {
      OPDIFF_REQUIRE(amount >= 0 && amount <= kMaxElements,
                     "each entry of input {} must lie in [0, {}], but one is {}", slot,
                     kMaxElements, amount);
    }
    for (int64_t k = 0; k < count; ++k) {
      before[first + k] = given.int_at(2 * k);
      after[first + k] = given.int_at(2 * k + 1);
    }
  }
  explicit Paddings(const Invocation& call) : Paddings(call, 1, 0, call.input(0).rank()) {}

  // As ONNX's Pad takes them. A sign of -1 crops.
  [[nodiscard]] Tensor pads(int64_t sign = 1) const {
    Ints all = before;
    append(all, after);
    for (int64_t& amount : all) amount *= sign;
    return Tensor::list(all);
  }

  Ints before;
  Ints after;
};

// A real zero, in the type that the data has here.
Tensor padding_zero(const Invocation& call) {
  const ElementType type = call.input(0).type();
  if (!has_quantized_output(call)) return {type, {}};
  const Ints& zero_points = call.graph.declaration(call.node.outputs[0]).quantization.zero_points;
  const auto zero_point = static_cast<double>(zero_points.empty() ? 0 : zero_points[0]);
  return Tensor::from_reals(type, {}, {zero_point});
}

Tensors pad_with_value(const Invocation& call) {
  const Tensor* given = call.optional_input(2);
  if (given) require_quantized_like_output(call, 2);
  return run_as_onnx(call, "Pad",
                     {call.input(0), Paddings(call).pads(), given ? *given : padding_zero(call)});
}

Tensors pad_with_mirror(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Paddings paddings(call);
  // REFLECT does not repeat the element at the edge.
  const int64_t skipped = choice(call.node, "mode") == 0 ? 1 : 0;
  Shape shape = data.shape();
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t widest = std::max(paddings.before[axis], paddings.after[axis]);
    OPDIFF_REQUIRE(widest == 0 || widest <= shape[axis] - skipped,
                   "axis {} has {} elements, which is too few to mirror {}", axis, shape[axis],
                   widest);
    shape[axis] += paddings.before[axis] + paddings.after[axis];
  }
  if (element_count(shape) == 0) return {Tensor(data.type(), shape)};
  std::map<int64_t, Ints> picks;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t length = data.shape()[axis];
    if (shape[axis] == length) continue;
    for (int64_t& pick : picks[axis] = iota(shape[axis])) {
      const int64_t at = pick - paddings.before[axis];
      pick = at < 0 ? skipped - 1 - at : at >= length ? 2 * length - 1 - skipped - at : at;
    }
  }
  return {gather_grid(data, picks)};
}

// The block's length on each spatial axis. Those follow the batch.
Ints spatial_block(const Invocation& call) {
  Ints block = call.list_input(1);
  OPDIFF_REQUIRE(std::ssize(block) < call.input(0).rank(),
                 "block_shape must be shorter than the input's rank, {}, but is {}",
                 call.input(0).rank(), to_text(block));
  OPDIFF_REQUIRE(element_count(block) > 0, "block_shape must be positive, but is {}",
                 to_text(block));
  return block;
}

Tensors space_to_batch(const Invocation& call) {
  const Ints block = spatial_block(call);
  const int64_t axes = std::ssize(block);
  const Tensor padded = run_as_onnx(
      call, "Pad", {call.input(0), Paddings(call, 2, 1, axes).pads(), padding_zero(call)})[0];
  // Each spatial axis splits into blocks and places in a block. The places go before the batch.
  Shape shape = padded.shape();
  Shape split{shape[0]};
  Ints places;
  Ints others{0};
  for (int64_t k = 0; k < axes; ++k) {
    OPDIFF_REQUIRE(shape[k + 1] % block[k] == 0,
                   "axis {} must be padded to a multiple of {}, but gets {} elements", k + 1,
                   block[k], shape[k + 1]);
    shape[k + 1] /= block[k];
    append(split, {shape[k + 1], block[k]});
    others.push_back(2 * k + 1);
    places.push_back(2 * k + 2);
  }
  split.push_back(element_count(std::span(shape).subspan(axes + 1)));
  others.push_back(2 * axes + 1);
  append(places, others);
  shape[0] *= element_count(block);
  return {transpose(padded.reshaped(split), places).reshaped(shape)};
}

Tensors batch_to_space(const Invocation& call) {
  const Tensor& data = call.input(0);
  const Ints block = spatial_block(call);
  const int64_t axes = std::ssize(block);
  Shape shape = data.shape();
  OPDIFF_REQUIRE(shape[0] % element_count(block) == 0,
                 "the batch must be a multiple of {}, but is {}", element_count(block), shape[0]);
  shape[0] /= element_count(block);
  // The batch splits into places in a block and the new batch. Each place follows its spatial axis.
  Shape split = block;
  split.push_back(shape[0]);
  Ints order{axes};
  for (int64_t k = 0; k < axes; ++k) {
    split.push_back(shape[k + 1]);
    shape[k + 1] *= block[k];
    append(order, {axes + 1 + k, k});
  }
  split.push_back(element_count(std::span(shape).subspan(axes + 1)));
  order.push_back(2 * axes + 1);
  const Tensor whole = transpose(data.reshaped(split), order).reshaped(shape);
  return run_as_onnx(call, "Pad", {whole, Paddings(call, 2, 1, axes).pads(-1)});
}

}  // namespace

Operators pad_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "tfl.PAD",
               .family = "pad",
               .inputs = {{"input", kMoved},
                          {"paddings", kSetting},
                          {"constant_values", kMoved, Arity::kOptional}},
               .evaluate = pad_with_value}),
      copying({.op_type = "tfl.PADV2",
               .family = "pad",
               .inputs = {{"input", kMoved},
                          {"paddings", kSetting},
                          {"constant_values", kMoved, Arity::kOptional}},
               .evaluate = pad_with_value}),
      copying({.op_type = "tfl.MIRROR_PAD",
               .family = "pad",
               .inputs = {{"input", kMoved}, {"paddings", kSetting}},
               .attributes = {{.name = "mode", .choices = {"REFLECT", "SYMMETRIC"}}},
               .evaluate = pad_with_mirror}),
      copying({.op_type = "tfl.SPACE_TO_BATCH_ND",
               .family = "pad",
               .inputs = {{"input", kMoved}, {"block_shape", kSetting}, {"paddings", kSetting}},
               .evaluate = space_to_batch}),
      copying({.op_type = "tfl.BATCH_TO_SPACE_ND",
               .family = "pad",
               .inputs = {{"input", kMoved}, {"block_shape", kSetting}, {"crops", kSetting}},
               .evaluate = batch_to_space}),
  };
}

}  // namespace opdiff::tfl
