// DeformConv samples its input at moved positions, and is then a matrix product with the samples.

#include "reference_ops/numerics/contraction/sum_bounds.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/ops/conv/geometry.h"

namespace opdiff {
namespace {

enum DeformSlot : size_t { kDeformX, kDeformW, kDeformOffset, kDeformBias, kDeformMask };

// Where one sample is taken. The samples form a tensor [images, channels, taps, outputs].
struct DeformSample {
  int64_t plane;  // the start of its channel in X
  Ints origin;    // its coordinates before the offsets
  Ints offsets;   // the position of each of those in their tensor
  int64_t mask;
};

struct DeformPlan {
  explicit DeformPlan(const Invocation& call)
      : geometry(ConvGeometry::forward(call.node, call.input(kDeformX).shape(),
                                       call.input(kDeformW).shape())),
        shape(geometry.result_shape()),
        channels(geometry.groups * geometry.channels),
        offset_groups(attribute_of<int64_t>(call.node, "offset_group")),
        kernel(call.input(kDeformW).shape().begin() + 2, call.input(kDeformW).shape().end()),
        grid(shape.begin() + 2, shape.end()),
        taps(element_count(kernel)),
        outputs(element_count(grid)),
        strides(row_major_strides(call.input(kDeformX).shape())) {
    require_conv_floats(call);
    OPDIFF_REQUIRE(
        offset_groups >= 1 && offset_groups <= kMaxElements && channels % offset_groups == 0,
        "offset_group must divide the {} channels, but is {}", channels, offset_groups);
    const auto require_planes = [&](const Tensor& tensor, std::string_view name, int64_t each) {
      Shape expected = shape;
      expected[1] = offset_groups * taps * each;
      OPDIFF_REQUIRE(tensor.shape() == expected, "{} must have shape {}, but has {}", name,
                     to_text(expected), to_text(tensor.shape()));
    };
    require_planes(call.input(kDeformOffset), "offset", std::ssize(grid));
    if (const Tensor* mask = call.optional_input(kDeformMask)) require_planes(*mask, "mask", 1);
    if (const Tensor* bias = call.optional_input(kDeformBias)) geometry.check_bias(*bias);
  }

  [[nodiscard]] Shape samples_shape() const { return {geometry.images, channels * taps, outputs}; }

  // The weights times the samples.
  [[nodiscard]] ProductSums sums() const {
    const ConvGeometry pointwise{geometry.images,
                                 geometry.groups,
                                 geometry.channels * taps,
                                 geometry.filters,
                                 {{outputs, 1, 1, 1, 0, 0, outputs}}};
    ProductSums product = pointwise.sums();
    product.shape = shape;
    return product;
  }

  [[nodiscard]] DeformSample sample(int64_t number) const {
    const int64_t output = number % outputs;
    const int64_t tap = number / outputs % taps;
    const int64_t plane = number / outputs / taps;
    const int64_t moved = plane / (channels / offset_groups) * taps + tap;
    DeformSample at{plane * strides[1], unflatten(output, grid), unflatten(tap, kernel),
                    moved * outputs + output};
    for (int64_t k = 0, rank = std::ssize(grid); k < rank; ++k) {
      const ConvAxis& axis = geometry.axes[k];
      at.origin[k] = at.origin[k] * axis.stride + at.offsets[k] * axis.dilation - axis.pad_begin;
      at.offsets[k] = (moved * rank + k) * outputs + output;
    }
    return at;
  }

  // Interpolates X, which is zero outside itself, along the axes from `k` on. `constant` makes a
  // number from a double, and `element` reads X. Inputs with a weight of zero are skipped.
  template <class Constant, class Element>
  auto interpolate(const DeformSample& at, const std::vector<double>& moves, Constant constant,
                   Element element, size_t k = 0, int64_t position = 0) const
      -> decltype(constant(0.0)) {
    if (k == moves.size()) return element(at.plane + position);
    if (std::isnan(moves[k])) return constant(kNan);
    auto total = constant(0.0);
    // Truncating leaves an exact fraction, which the floor of a small negative offset would not.
    const double whole = std::trunc(moves[k]);
    const double fraction = std::abs(moves[k] - whole);
    for (const bool is_far : {false, true}) {
      const double index =
          static_cast<double>(at.origin[k]) + whole + (is_far ? std::copysign(1.0, moves[k]) : 0);
      if (index < 0 || index >= static_cast<double>(geometry.axes[k].length)) continue;
      if (is_far && fraction == 0) continue;
      const auto weight = is_far ? constant(fraction) : constant(1.0) - constant(fraction);
      total = std::move(total) +
              weight * interpolate(at, moves, constant, element, k + 1,
                                   position + static_cast<int64_t>(index) * strides[k + 2]);
    }
    return total;
  }

  // The largest magnitude among the inputs that a sample may read, if it is off by `errors`.
  [[nodiscard]] double largest_near(const DeformSample& at, const std::vector<double>& moves,
                                    const std::vector<double>& errors, const Intervals& x,
                                    size_t k = 0, int64_t position = 0) const {
    if (k == moves.size()) return x[at.plane + position].magnitude();
    const double centre = static_cast<double>(at.origin[k]) + moves[k];
    const auto length = static_cast<double>(geometry.axes[k].length);
    const auto first =
        static_cast<int64_t>(std::clamp(std::floor(centre - errors[k]), 0.0, length));
    const auto end = static_cast<int64_t>(std::clamp(centre + errors[k] + 2, 0.0, length));
    double largest = 0;
    for (int64_t i = first; i < end; ++i)
      largest = std::max(largest,
                         largest_near(at, moves, errors, x, k + 1, position + i * strides[k + 2]));
    return largest;
  }

  ConvGeometry geometry;
  Shape shape;
  int64_t channels;
  int64_t offset_groups;
  Shape kernel;
  Shape grid;
  int64_t taps;
  int64_t outputs;
  Ints strides;  // of X
};

std::vector<double> moves_of(const DeformSample& at, const Invocation& call) {
  std::vector<double> moves;
  for (const int64_t position : at.offsets)
    moves.push_back(call.input(kDeformOffset).real_at(position));
  return moves;
}

// A sample of the inputs' nominal values, with its mask.
template <class Constant>
auto masked_sample(const DeformPlan& plan, const Invocation& call, const DeformSample& at,
                   Constant constant) {
  const Tensor& x = call.input(kDeformX);
  const Tensor* mask = call.optional_input(kDeformMask);
  auto sample = plan.interpolate(at, moves_of(at, call), constant,
                                 [&](int64_t i) { return constant(x.real_at(i)); });
  return mask ? constant(mask->real_at(at.mask)) * sample : sample;
}

Tensors evaluate_deform_conv(const Invocation& call) {
  const DeformPlan plan(call);
  const Tensor& w = call.input(kDeformW);
  const Tensor* bias = call.optional_input(kDeformBias);
  Intervals samples(element_count(plan.samples_shape()));
  for (int64_t i = 0; i < std::ssize(samples); ++i)
    samples[i] = masked_sample(plan, call, plan.sample(i), Interval::point);
  const Bound addends(bias ? *bias : Tensor());
  const Bound enclosure =
      bound_sums(plan.sums(),
                 {Bound(w), Bound(ElementType::kFloat64, plan.samples_shape(), std::move(samples)),
                  bias ? &addends : nullptr},
                 {});
  Tensor y(w.type(), plan.shape);
  const int64_t depth = plan.geometry.channels * plan.taps;
  for (int64_t i = 0; i < y.size(); ++i) {
    const int64_t filter = i / plan.outputs % plan.shape[1];
    const int64_t group = i / plan.outputs / plan.geometry.filters;  // counted through all images
    const auto real = [&](int bits) {
      const auto constant = [bits](double value) { return Real(value, bits); };
      Real sum = constant(bias ? bias->real_at(filter) : 0);
      for (int64_t k = 0; k < depth; ++k) {
        const DeformSample at = plan.sample((group * depth + k) * plan.outputs + i % plan.outputs);
        sum += w.real_at(filter * depth + k) * masked_sample(plan, call, at, constant);
      }
      return sum;
    };
    const auto decided = decide(enclosure.range(i), y.type_info());
    y.set_real(i, decided && !call.options.definition_only && y.type_info().bits < 64
                      ? *decided
                      : correctly_rounded(y.type_info().format, real));
  }
  return {y};
}

// A backend adds each offset to a whole coordinate in the tensor's type. An error of d there moves
// the sample by at most 2·d times the largest input nearby, and its weights are rounded too.
Interval bound_deform_sample(const DeformPlan& plan, const BoundInvocation& bounding,
                             const DeformSample& at, const Intervals& x, const ErrorModel& model) {
  const std::vector<double> moves = moves_of(at, bounding.call);
  std::vector<double> errors;
  double share = 0;
  for (size_t k = 0; k < moves.size(); ++k) {
    const Interval move = model.load(bounding.inputs[kDeformOffset]->range(at.offsets[k]));
    if (!move.bounded() || !std::isfinite(moves[k])) return Interval::unbounded();
    errors.push_back((move - Interval::point(moves[k])).magnitude() +
                     model.storage *
                         (std::abs(static_cast<double>(at.origin[k])) + move.magnitude()));
    share += 2 * errors.back() + 2 * model.storage;
  }
  const Interval sample =
      plan.interpolate(at, moves, Interval::point, [&](int64_t i) { return x[i]; });
  const double corners = std::ldexp(1.0, static_cast<int>(moves.size()));
  share += model.sum_error(corners);
  const Interval moved =
      model.store(widen(sample, share * plan.largest_near(at, moves, errors, x)));
  if (!bounding.call.optional_input(kDeformMask)) return moved;
  return model.store(model.load(bounding.inputs[kDeformMask]->range(at.mask)) * moved);
}

Bounds bound_deform_conv(const BoundInvocation& bounding) {
  const Invocation& call = bounding.call;
  const DeformPlan plan(call);
  const ErrorModel model = bounding.model();
  const Intervals x = bounding.inputs[kDeformX]->loaded(model);
  Tensor nominal(ElementType::kFloat64, plan.samples_shape());
  Intervals samples(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) {
    const DeformSample at = plan.sample(i);
    nominal.set_real(i, masked_sample(plan, call, at, [](double value) { return value; }));
    samples[i] = bound_deform_sample(plan, bounding, at, x, model);
  }
  const Bound* bias = call.optional_input(kDeformBias) ? bounding.inputs[kDeformBias] : nullptr;
  Bounds results;
  results.push_back(bound_sums(
      plan.sums(),
      {*bounding.inputs[kDeformW], Bound(std::move(nominal), std::move(samples)), bias}, model));
  return results;
}

Tensors infer_deform_conv(const Invocation& call) {
  return {Tensor::placeholder(call.input(kDeformX).type(), DeformPlan(call).shape)};
}

}  // namespace

Operators deform_conv_operators() {
  using enum OperandRole;
  return {{.op_type = "DeformConv",
           .since = 19,
           .family = "conv",
           .kind = OperatorKind::kSumOfProducts,
           .inputs = {{"X", kData},
                      {"W", kWeights},
                      {"offset", kData},
                      {"B", kBias, Arity::kOptional},
                      {"mask", kData, Arity::kOptional}},
           .attributes = conv_attributes({{.name = "offset_group", .default_value = 1}}),
           .infer = infer_deform_conv,
           .evaluate = evaluate_deform_conv,
           .bound = bound_deform_conv}};
}

}  // namespace opdiff
