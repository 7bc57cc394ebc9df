#include "reference_ops/core/collections.h"
#include "reference_ops/numerics/certainty.h"
#include "reference_ops/ops/scatter/merging.h"

namespace opdiff {
namespace {

// Where the blocks in Col2Im's columns lie in the image.
class ColumnLayout {
 public:
  explicit ColumnLayout(const Invocation& call)
      : image_(call.list_input(1)), block_(call.list_input(2)) {
    const Tensor& columns = call.input(0);
    if (columns.type() != ElementType::kBool) require_number(columns, "input");
    OPDIFF_REQUIRE(columns.rank() == 3, "input must have rank 3, but has shape {}",
                   to_text(columns.shape()));
    const size_t rank = image_.size();
    OPDIFF_REQUIRE(rank > 0, "image_shape must not be empty");
    strides_ = call.node.get("strides", Ints(rank, 1));
    dilations_ = call.node.get("dilations", Ints(rank, 1));
    pads_ = call.node.get("pads", Ints(2 * rank, 0));
    require_list(image_, "image_shape", rank, 0);
    require_list(block_, "block_shape", rank, 1);
    require_list(strides_, "strides", rank, 1);
    require_list(dilations_, "dilations", rank, 1);
    require_list(pads_, "pads", 2 * rank, 0);
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t room = image_[axis] + pads_[axis] + pads_[rank + axis] -
                           dilations_[axis] * (block_[axis] - 1) - 1;
      OPDIFF_REQUIRE(room >= 0, "a block of shape {} does not fit the padded image on axis {}",
                     to_text(block_), axis);
      places_.push_back(room / strides_[axis] + 1);
    }
    const int64_t taps = element_count(block_);
    OPDIFF_REQUIRE(columns.shape()[1] % taps == 0 && columns.shape()[2] == element_count(places_),
                   "input must have shape [N, C * {}, {}], but has {}", taps,
                   element_count(places_), to_text(columns.shape()));
    shape = {columns.shape()[0], columns.shape()[1] / taps};
    append(shape, image_);
    element_count(shape);
  }

  [[nodiscard]] Merge merge() const {
    Merge merge{MergeRule::kAdd, {}};
    const int64_t planes = shape[0] * shape[1];
    if (planes == 0) return merge;
    Ints in_plane;
    Ints tap(block_.size());
    do {
      Ints place(block_.size());
      do {
        in_plane.push_back(pixel_of(tap, place));
      } while (advance(place, places_));
    } while (advance(tap, block_));
    const int64_t pixels = element_count(image_);
    for (int64_t plane = 0; plane < planes; ++plane) {
      for (const int64_t pixel : in_plane)
        merge.targets.push_back(pixel < 0 ? -1 : plane * pixels + pixel);
    }
    return merge;
  }

  Shape shape;  // of the result

 private:
  static void require_list(const Ints& list, std::string_view name, size_t size, int64_t least) {
    const auto fits = [&](int64_t entry) { return entry >= least && entry <= kMaxElements; };
    OPDIFF_REQUIRE(list.size() == size && std::ranges::all_of(list, fits),
                   "{} must have {} entries in [{}, {}], but is {}", name, size, least,
                   kMaxElements, to_text(list));
  }

  // It is -1 in the padding.
  [[nodiscard]] int64_t pixel_of(const Ints& tap, const Ints& place) const {
    int64_t pixel = 0;
    for (size_t axis = 0; axis < image_.size(); ++axis) {
      const int64_t index =
          place[axis] * strides_[axis] + tap[axis] * dilations_[axis] - pads_[axis];
      if (index < 0 || index >= image_[axis]) return -1;
      pixel = pixel * image_[axis] + index;
    }
    return pixel;
  }

  Ints image_;
  Ints block_;
  Ints strides_;
  Ints dilations_;
  Ints pads_;
  Shape places_;  // how many blocks fit on each axis
};

Tensors infer_col2im(const Invocation& call) {
  const ColumnLayout layout(call);
  return {Tensor::placeholder(call.input(0).type(), layout.shape)};
}

Tensors evaluate_col2im(const Invocation& call) {
  const ColumnLayout layout(call);
  const Tensor& columns = call.input(0);
  return {layout.merge().evaluate(Tensor(columns.type(), layout.shape), columns, call.options)};
}

Bounds bound_col2im(const BoundInvocation& bounding) {
  const ColumnLayout layout(bounding.call);
  const Bound zeros(Tensor(bounding.call.input(0).type(), layout.shape));
  Bound image = layout.merge().bound(zeros, *bounding.inputs[0], bounding.precision);
  if (!is_certain(bounding.inputs[1]) || !is_certain(bounding.inputs[2]))
    return any_values_for({image.nominal()});
  return {std::move(image)};
}

}  // namespace

Operators col2im_operators() {
  using enum OperandRole;
  using enum AttributeLayout;
  return {{.op_type = "Col2Im",
           .since = 18,
           .family = "scatter",
           .kind = OperatorKind::kReduction,
           .inputs = {{"input", kData}, {"image_shape", kSetting}, {"block_shape", kSetting}},
           .attributes = {{.name = "dilations", .layout = kList},
                          {.name = "pads", .layout = kList},
                          {.name = "strides", .layout = kList}},
           .infer = infer_col2im,
           .evaluate = evaluate_col2im,
           .bound = bound_col2im}};
}

}  // namespace opdiff
