#include "reference_ops/numerics/formula/formula.h"
#include "reference_ops/ops/pool/windows.h"

namespace opdiff::formula {
namespace {

constexpr Reading kIndicesCountInOutput{
    "unpool_indices_count_in_output", true,
    "the indices count in output_shape, and not in the shape that the attributes give",
    [](const Invocation& call) { return call.node.has_input(2); }};

struct MaxUnpool : Formula {
  const Tensor& indices;
  Shape indexed;  // the shape that the indices count in

  explicit MaxUnpool(const Invocation& call) : indices(call.input(1)) {
    const Tensor& x = float_input(call, 0, 22);
    OPDIFF_REQUIRE(x.rank() >= 3, "X must have rank 3 or more, but has shape {}",
                   to_text(x.shape()));
    require_type(indices, "I", {ElementType::kInt64});
    OPDIFF_REQUIRE(indices.shape() == x.shape(), "I must have the shape of X, {}, but has shape {}",
                   to_text(x.shape()), to_text(indices.shape()));
    std::ignore = call.node.required<Ints>("kernel_shape");
    const int64_t count = x.rank() - 2;
    const Ints kernel = pool::spatial_list(call.node, "kernel_shape", count, 1);
    const Ints strides = pool::spatial_list(call.node, "strides", count, 1);
    const Ints pads = pool::spatial_list(call.node, "pads", 2 * count, 0);
    indexed = x.shape();
    for (int64_t k = 0; k < count; ++k)
      indexed[k + 2] = (indexed[k + 2] - 1) * strides[k] + kernel[k] - pads[k] - pads[count + k];
    const Shape shape = call.node.has_input(2) ? call.list_input(2) : indexed;
    OPDIFF_REQUIRE(shape.size() == indexed.size(), "output_shape must have {} entries, but is {}",
                   indexed.size(), to_text(shape));
    forms = {Tensor::placeholder(x.type(), shape)};
    if (call.reads(kIndicesCountInOutput) ||
        !std::ranges::equal(indexed, shape, std::less_equal<>()))
      indexed = shape;
    groups = 1;
  }

  // Of several elements with one index the last wins, and a backend may take any.
  template <class A>
  void compute(A& a, int64_t /*group*/) const {
    const int64_t size = element_count(indexed);
    const Ints strides = row_major_strides(forms[0].shape());
    Ints places = indices.ints();
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      int64_t rest = places[i];
      OPDIFF_REQUIRE(rest >= 0 && rest < size, "I holds {}, but must lie in [0, {})", rest, size);
      places[i] = 0;
      for (size_t axis = indexed.size(); axis-- > 0; rest /= indexed[axis])
        places[i] += rest % indexed[axis] * strides[axis];
      a.copy(0, places[i], 0, i);
    }
    if constexpr (A::kBounds) {
      for (int64_t i = 0; i < std::ssize(places); ++i)
        a.also_allow(0, places[i], a.input(0, i).range());
    }
  }
};

}  // namespace
}  // namespace opdiff::formula

namespace opdiff {

Operators max_unpool_operators() {
  using enum AttributeLayout;
  using enum OperandRole;
  return {formula::computed_by<formula::MaxUnpool>(
      {.op_type = "MaxUnpool",
       .since = 9,
       .family = "pool",
       .kind = OperatorKind::kSelect,
       .inputs = {{"X", kData}, {"I", kIndex}, {"output_shape", kSetting, Arity::kOptional}},
       .attributes = {{.name = "kernel_shape", .layout = kPerSpatialAxis},
                      {.name = "strides", .layout = kPerSpatialAxis},
                      {.name = "pads", .layout = kSpatialPairs}},
       .readings = {&formula::kIndicesCountInOutput},
       .keeps_quantization = true})};
}

}  // namespace opdiff
