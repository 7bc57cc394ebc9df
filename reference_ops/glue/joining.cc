#include "reference_ops/core/gather.h"
#include "reference_ops/glue/glue.h"

namespace opdiff {
namespace {

Tensors concat(const Invocation& call) {
  const Tensor& first = call.input(0, "inputs");
  const int64_t axis = resolve_axis(
      call.opset < 4 ? call.node.get<int64_t>("axis", 1) : call.node.required<int64_t>("axis"),
      first.rank(), "axis");
  Shape shape = first.shape();
  for (size_t slot = 1; slot < call.inputs.size(); ++slot) {
    const Tensor& part = call.input(slot, "inputs");
    require_same_type(first, "the first input", part, "every input");
    Shape expected = first.shape();
    if (part.rank() == first.rank()) expected[axis] = part.shape()[axis];
    OPDIFF_REQUIRE(part.shape() == expected,
                   "inputs may differ only on axis {}, but have shapes {} and {}", axis,
                   to_text(first.shape()), to_text(part.shape()));
    shape[axis] += expected[axis];
  }
  const int64_t blocks = element_count(shape) == 0 ? 0 : AroundAxis(shape, axis).outer;
  std::string bytes;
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
  if (const std::optional<Ints> given = call.list_parameter(1, "split", 13)) {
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

Tensors split(const Invocation& call) {
  const Tensor& data = call.input(0, "input");
  const int64_t axis = resolve_axis(call.node.get<int64_t>("axis", 0), data.rank(), "axis");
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

Tensors gather(const Invocation& call) {
  const Tensor& data = call.input(0, "data");
  const Tensor& indices = call.input(1, "indices");
  require_type(indices, "indices", {ElementType::kInt32, ElementType::kInt64});
  const int64_t axis = resolve_axis(call.node.get<int64_t>("axis", 0), data.rank(), "axis");
  const int64_t length = data.shape()[axis];
  Ints picks = indices.ints();
  for (int64_t& pick : picks) {
    OPDIFF_REQUIRE(pick >= -length && pick < length, "indices must lie in [{}, {}], but hold {}",
                   -length, length - 1, pick);
    if (pick < 0) pick += length;
  }
  Shape shape = data.shape();
  shape.insert(shape.erase(shape.begin() + axis), indices.shape().begin(), indices.shape().end());
  return {gather_along(data, axis, picks).reshaped(shape)};
}

Tensors expand(const Invocation& call) {
  const Tensor& data = call.input(0, "input");
  return {broadcast_to(data, broadcast_shapes(data.shape(), call.list_input(1, "shape")))};
}

Tensors tile(const Invocation& call) {
  Tensor data = call.input(0, "input");
  const Ints repeats = call.list_input(1, "repeats");
  OPDIFF_REQUIRE(std::ssize(repeats) == data.rank(),
                 "repeats must have an entry for each of {} axes, but is {}", data.rank(),
                 to_text(repeats));
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    const int64_t length = data.shape()[axis];
    Ints picks(element_count(Shape{length, repeats[axis]}));
    for (int64_t j = 0; j < std::ssize(picks); ++j) picks[j] = j % length;
    data = gather_along(data, axis, picks);
  }
  return {data};
}

Tensors reverse_sequence(const Invocation& call) {
  const Tensor& data = call.input(0, "input");
  const auto batch_axis = call.node.get<int64_t>("batch_axis", 1);
  const auto time_axis = call.node.get<int64_t>("time_axis", 0);
  OPDIFF_REQUIRE((batch_axis == 0 && time_axis == 1) || (batch_axis == 1 && time_axis == 0),
                 "batch_axis and time_axis must be 0 and 1 in either order, but are {} and {}",
                 batch_axis, time_axis);
  OPDIFF_REQUIRE(data.rank() >= 2, "input must have rank 2 or more, but has shape {}",
                 to_text(data.shape()));
  const Ints lengths = call.list_input(1, "sequence_lens");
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
  return {
      {"Concat", 1, kAnyNumber, 1, {{"axis"}}, concat, nullptr, kAnyNumber},
      {"Split", 1, 2, kAnyNumber, {{"axis"}, {"split", 1, 12}, {"num_outputs", 18}}, split},
      {"Gather", 1, 2, 1, {{"axis"}}, gather},
      {"Expand", 8, 2, 1, {}, expand},
      {"Tile", 6, 2, 1, {}, tile},
      {"ReverseSequence", 10, 2, 1, {{"batch_axis"}, {"time_axis"}}, reverse_sequence},
  };
}

}  // namespace opdiff
