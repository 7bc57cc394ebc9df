#include "reference_ops/core/gather.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

// Before opset 4, Concat had a default for its axis.
constexpr int64_t kOldConcatAxis = 1;

Tensors concat(const Invocation& call) {
  const Tensor& first = call.input(0);
  const int64_t axis = resolve_axis(
      call.opset < 4 ? call.node.get("axis", kOldConcatAxis) : call.node.required<int64_t>("axis"),
      first.rank(), "axis");
  Shape shape = first.shape();
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    const Tensor& part = call.input(slot);
    require_same_type(first, "the first input", part, "every input");
    Shape expected = first.shape();
    if (part.rank() == first.rank()) expected[axis] = part.shape()[axis];
    OPDIFF_REQUIRE(part.shape() == expected,
                   "inputs may differ only on axis {}, but have shapes {} and {}", axis,
                   to_text(first.shape()), to_text(part.shape()));
    shape[axis] += expected[axis];
  }
  if (!std::ranges::all_of(call.inputs, &Tensor::has_elements))
    return {Tensor::placeholder(first.type(), shape)};
  const int64_t blocks = element_count(shape) == 0 ? 0 : AroundAxis(shape, axis).outer;
  std::string bytes;
  bytes.reserve(element_count(shape) * first.type_info().bytes());
  for (int64_t block = 0; block < blocks; ++block) {
    for (const Tensor* part : call.inputs) {
      const size_t run = part->bytes().size() / blocks;
      bytes += part->bytes().substr(block * run, run);
    }
  }
  return {Tensor::from_bytes(first.type(), shape, std::move(bytes))};
}

Ints split_lengths(const Invocation& call, int64_t length) {
  const int64_t parts = std::ssize(call.node.outputs);
  OPDIFF_REQUIRE(parts > 0, "it must have an output, but has none");
  if (const std::optional<Ints> given = call.list_parameter(1)) {
    OPDIFF_REQUIRE(std::ssize(*given) == parts,
                   "split must have an entry for each of {} outputs, but is {}", parts,
                   to_text(*given));
    return *given;
  }
  const auto declared = call.node.get<int64_t>("num_outputs", parts);
  OPDIFF_REQUIRE(declared == parts, "num_outputs must equal the {} outputs, but is {}", parts,
                 declared);
  Ints lengths(parts, (length + parts - 1) / parts);
  if (call.opset >= 18) lengths.back() = length - (parts - 1) * lengths[0];
  return lengths;
}

Tensors split_parts(const Invocation& call) {
  const Tensor& data = call.input(0);
  const int64_t axis = resolve_axis(attribute_of<int64_t>(call.node, "axis"), data.rank(), "axis");
  const int64_t length = data.shape()[axis];
  const Ints lengths = split_lengths(call, length);
  const Ints strides = row_major_strides(data.shape());
  Tensors parts;
  int64_t start = 0;
  for (const int64_t part : lengths) {
    if (part < 0 || part > length - start) break;
    Shape shape = data.shape();
    shape[axis] = part;
    parts.push_back(gather_strided(data, shape, start * strides[axis], strides));
    start += part;
  }
  OPDIFF_REQUIRE(start == length && parts.size() == lengths.size(),
                 "the parts must add up to the axis's length, {}, but are {}", length,
                 to_text(lengths));
  return parts;
}

Tensors expand(const Invocation& call) {
  const Tensor& data = call.input(0);
  return {broadcast_to(data, broadcast_shapes(data.shape(), call.list_input(1)))};
}

// Before opset 6, Tile took one count and one axis, both in the type of the data.
Ints repeats_on_one_axis(const Invocation& call) {
  const auto whole = [&](size_t slot, std::string_view name) {
    const Tensor& tensor = call.input(slot, name);
    const double value = tensor.size() == 1 ? tensor.real_at(0) : kNan;
    OPDIFF_REQUIRE(value == std::trunc(value) && std::abs(value) <= kMaxElements,
                   "{} must be one whole number, of at most {}", name, kMaxElements);
    return static_cast<int64_t>(value);
  };
  Ints repeats(call.input(0).rank(), 1);
  const int64_t axis = resolve_axis(whole(2, "axis"), std::ssize(repeats), "axis");
  repeats[axis] = whole(1, "tiles");
  return repeats;
}

Tensors tile(const Invocation& call) {
  Tensor data = call.input(0);
  OPDIFF_REQUIRE(call.opset < 6 || !call.optional_input(2),
                 "axis is an input only up to opset 5, but the model has opset {}", call.opset);
  const Ints repeats = call.opset < 6 ? repeats_on_one_axis(call) : call.list_input(1);
  OPDIFF_REQUIRE(std::ssize(repeats) == data.rank(),
                 "repeats must have an entry for each of {} axes, but is {}", data.rank(),
                 to_text(repeats));
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t length = data.shape()[axis];
    Shape grown = data.shape();
    grown[axis] = element_count(Shape{length, repeats[axis]});
    if (!data.has_elements()) {
      data = Tensor::placeholder(data.type(), grown);
      continue;
    }
    Ints picks(grown[axis]);
    for (int64_t j = 0; j < std::ssize(picks); ++j) picks[j] = j % length;
    data = gather_along(data, axis, picks);
  }
  return {data};
}

Tensors reverse_sequence(const Invocation& call) {
  const Tensor& data = call.input(0);
  const auto batch_axis = attribute_of<int64_t>(call.node, "batch_axis");
  const auto time_axis = attribute_of<int64_t>(call.node, "time_axis");
  OPDIFF_REQUIRE((batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
                 "batch_axis and time_axis must be 0 and 1 in either order, but are {} and {}",
                 batch_axis, time_axis);
  OPDIFF_REQUIRE(data.rank() >= 2, "input must have rank 2 or more, but has shape {}",
                 to_text(data.shape()));
  const Ints lengths = call.list_input(1);
  const int64_t batch = data.shape()[batch_axis];
  const int64_t steps = data.shape()[time_axis];
  OPDIFF_REQUIRE(std::ssize(lengths) == batch,
                 "sequence_lens must have an entry for each of {} rows, but has {}", batch,
                 lengths.size());
  const auto row = [&](int64_t t, int64_t n) {
    return time_axis == 0 ? t * batch + n : n * steps + t;
  };
  Ints picks(steps * batch);
  for (int64_t n = 0; n < batch; ++n) {
    OPDIFF_REQUIRE(lengths[n] >= 0 && lengths[n] <= steps,
                   "sequence_lens must lie in [0, {}], but holds {}", steps, lengths[n]);
    for (int64_t t = 0; t < steps; ++t)
      picks[row(t, n)] = row(t < lengths[n] ? lengths[n] - 1 - t : t, n);
  }
  const Tensor rows = data.reshaped({steps * batch, AroundAxis(data.shape(), 1).inner});
  return {gather_along(rows, 0, picks).reshaped(data.shape())};
}

}  // namespace

Operators joining_operators() {
  using enum OperandRole;
  return {
      copying({.op_type = "Concat",
               .family = "layout",
               .inputs = {{"inputs", kMoved, Arity::kVariadic}},
               .attributes = {{"axis"}},
               .evaluate = concat}),
      copying({.op_type = "Split",
               .family = "layout",
               .inputs = {{"input", kMoved}, {"split", kSetting, Arity::kOptional, 13}},
               .max_outputs = kAnyNumber,
               .attributes = {{.name = "axis", .default_value = 0},
                              {.name = "split", .until = 12, .layout = AttributeLayout::kList},
                              {.name = "num_outputs", .since = 18}},
               .evaluate = split_parts}),
      copying({.op_type = "Expand",
               .since = 8,
               .family = "layout",
               .inputs = {{"input", kMoved}, {"shape", kSetting}},
               .evaluate = expand}),
      copying({.op_type = "Tile",
               .family = "layout",
               .inputs = {{"input", kMoved},
                          {"repeats", kSetting},
                          {"axis", kSetting, Arity::kOptional}},
               .evaluate = tile}),
      copying({.op_type = "ReverseSequence",
               .since = 10,
               .family = "layout",
               .inputs = {{"input", kMoved}, {"sequence_lens", kSetting}},
               .attributes = {{.name = "batch_axis", .default_value = 1},
                              {.name = "time_axis", .default_value = 0}},
               .evaluate = reverse_sequence}),
  };
}

}  // namespace opdiff
