#include "reference_ops/ops/transpose/transpose.h"
#include "reference_ops/schema/operator.h"

// The operators that move square blocks of an image to its channels, and back.
namespace opdiff {
namespace {

int64_t block_size_of(const Invocation& call) {
  const Tensor& image = call.input(0);
  OPDIFF_REQUIRE(image.rank() == 4, "input must have rank 4, but has shape {}",
                 to_text(image.shape()));
  const auto size = call.node.required<int64_t>("blocksize");
  OPDIFF_REQUIRE(size >= 1 && size <= kMaxElements, "blocksize must lie in [1, {}], but is {}",
                 kMaxElements, size);
  return size;
}

Tensors depth_to_space(const Invocation& call) {
  const int64_t size = block_size_of(call);
  const Tensor& image = call.input(0);
  const Shape& shape = image.shape();
  OPDIFF_REQUIRE(shape[1] % (size * size) == 0, "the channels must be a multiple of {}, but are {}",
                 size * size, shape[1]);
  const int64_t channels = shape[1] / (size * size);
  const bool is_depth_first = choice(call.node, "mode") == 0;
  const Tensor moved =
      is_depth_first
          ? transpose(image.reshaped({shape[0], size, size, channels, shape[2], shape[3]}),
                      {0, 3, 4, 1, 5, 2})
          : transpose(image.reshaped({shape[0], channels, size, size, shape[2], shape[3]}),
                      {0, 1, 4, 2, 5, 3});
  return {moved.reshaped({shape[0], channels, shape[2] * size, shape[3] * size})};
}

Tensors space_to_depth(const Invocation& call) {
  const int64_t size = block_size_of(call);
  const Tensor& image = call.input(0);
  const Shape& shape = image.shape();
  OPDIFF_REQUIRE(shape[2] % size == 0 && shape[3] % size == 0,
                 "the height and the width must be multiples of {}, but are {} and {}", size,
                 shape[2], shape[3]);
  const int64_t rows = shape[2] / size;
  const int64_t columns = shape[3] / size;
  const Tensor blocks = image.reshaped({shape[0], shape[1], rows, size, columns, size});
  return {transpose(blocks, {0, 3, 5, 1, 2, 4})
              .reshaped({shape[0], shape[1] * size * size, rows, columns})};
}

}  // namespace

Operators block_operators() {
  using enum OperandRole;
  return {
      copying(
          {.op_type = "DepthToSpace",
           .family = "layout",
           .inputs = {{"input", kMoved}},
           .attributes = {{"blocksize"}, {.name = "mode", .since = 11, .choices = {"DCR", "CRD"}}},
           .evaluate = depth_to_space}),
      copying({.op_type = "SpaceToDepth",
               .family = "layout",
               .inputs = {{"input", kMoved}},
               .attributes = {{"blocksize"}},
               .evaluate = space_to_depth}),
  };
}

}  // namespace opdiff
