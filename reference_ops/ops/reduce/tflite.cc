#include <bit>

#include "reference_ops/numerics/fixed_point.h"
#include "reference_ops/ops/quantize/lowered.h"
#include "reference_ops/ops/reduce/groups.h"
#include "reference_ops/schema/lowering.h"

// The reductions, and the other operators that take their axes as a second input.
namespace opdiff::tfl {
namespace {

// In order. TFLite lets a list repeat an axis, and ignores the list if the data is a scalar.
Ints axes_to_reduce(const Invocation& call) {
  const Tensor& given = call.input(1);
  require_type(given, "axis", {ElementType::kInt32, ElementType::kInt64});
  const int64_t rank = call.input(0).rank();
  std::set<int64_t> axes;
  for (const int64_t axis : rank == 0 ? Ints{} : given.ints())
    axes.insert(resolve_axis(axis, rank, "axis"));
  return {axes.begin(), axes.end()};
}

reduce::Groups groups_to_reduce(const Invocation& call) {
  reduce::Groups groups(call.input(0).shape(), axes_to_reduce(call));
  OPDIFF_REQUIRE(groups.length() > 0, "a reduced axis of quantised data must not be empty");
  return groups;
}

RealFormula reducing_as(std::string_view onnx_op) {
  return [onnx_op](const Lowering& onnx) {
    const Invocation& call = onnx.call();
    return onnx.apply(onnx_op, {onnx.input(0), Bound(Tensor::list(axes_to_reduce(call)))},
                      {{"keepdims", int64_t{flag_of(call.node, "keep_dims")}},
                       {"noop_with_empty_axes", int64_t{1}}});
  };
}

RealFormula extreme_as(std::string_view onnx_op) {
  return [reduce = reducing_as(onnx_op)](const Lowering& onnx) {
    require_quantized_like_output(onnx.call(), 0);
    return reduce(onnx);
  };
}

RealFormula truth_as(std::string_view onnx_op) {
  return [reduce = reducing_as(onnx_op)](const Lowering& onnx) {
    require_type(onnx.call().input(0), "the input", {ElementType::kBool});
    return reduce(onnx);
  };
}

// From the sum of the stored integers of one group, and its place, to steps of the output.
using SumKernel = std::function<int64_t(int64_t sum, int64_t group)>;

// LiteRT has an optimised kernel for the mean over the height and the width of 8-bit images.
bool averages_images(const Invocation& call) {
  return call.input(0).type_info().bits == 8 && call.input(0).rank() == 4 &&
         flag_of(call.node, "keep_dims") && axes_to_reduce(call) == Ints{1, 2};
}

// It rounds the input's zero point apart from the sum.
SumKernel image_mean(const Invocation& call, const Affine& in, const Affine& out, int64_t count) {
  const Multiplier to_out = Multiplier::of(in.scale / (static_cast<float>(count) * out.scale));
  const float zero = static_cast<float>(in.zero_point) * in.scale / out.scale;
  const auto offset = static_cast<int64_t>(
      info(ElementType::kInt32).round(std::trunc(zero > 0 ? zero + 0.5F : zero - 0.5F)));
  return [=, channels = call.input(0).shape()[3]](int64_t sum, int64_t group) {
    const bool in_vector = group % channels < channels / 16 * 16;
    return (in_vector ? to_out.times_ties_up(sum) : to_out.times(sum)) - offset;
  };
}

SumKernel rescaling_of_sums(const Invocation& call, int64_t count, bool is_mean) {
  const Affine in = Affine::of_input(call, 0);
  const Affine out = Affine::of_output(call);
  const float ratio = in.scale / out.scale;
  if (profile_of(call) == Profile::kXnnpack && in.type != ElementType::kInt16 &&
      call.input(1).size() > 0 && call.input(0).rank() > 0 &&
      call.graph.constants.contains(call.node.inputs[1])) {
    const float factor = is_mean ? ratio * (1 / static_cast<float>(count)) : ratio;
    const float offset =
        static_cast<float>(out.zero_point) - static_cast<float>(count * in.zero_point) * factor;
    return [=](int64_t sum, int64_t) {
      const double stored = info(out.type).round(static_cast<float>(sum) * factor + offset);
      return static_cast<int64_t>(stored) - out.zero_point;
    };
  }
  if (runs_optimized_kernels(call) && !is_mean) {
    const float offset = static_cast<float>(-in.zero_point) * ratio * static_cast<float>(count);
    return [=](int64_t sum, int64_t) {
      return out.from_steps(std::round(static_cast<float>(sum) * ratio + offset)) - out.zero_point;
    };
  }
  if (runs_optimized_kernels(call) && averages_images(call))
    return image_mean(call, in, out, count);
  Multiplier to_out = Multiplier::of(double{in.scale} / out.scale);
  if (is_mean) {
    // The count divides the mantissa, which keeps as many bits as the exponent allows.
    const int width = static_cast<int>(std::bit_width(static_cast<uint64_t>(count)));
    const int shift = std::min(width - 1, 31 + to_out.exponent);
    to_out = {(to_out.mantissa << shift) / count, to_out.exponent - shift};
  }
  return [=](int64_t sum, int64_t) { return to_out.times(sum - count * in.zero_point); };
}

IntegerKernel summing_kernel(bool is_mean) {
  using enum ElementType;
  const auto steps = [is_mean](const Invocation& call, const Shape& /*shape*/) {
    const reduce::Groups groups = groups_to_reduce(call);
    const SumKernel kernel = rescaling_of_sums(call, groups.length(), is_mean);
    const Ints values = call.input(0).ints();
    Ints results;
    for (int64_t group = 0; group < groups.count(); ++group) {
      int64_t sum = 0;
      for (int64_t k = 0; k < groups.length(); ++k) sum += values[groups.position(group, k)];
      results.push_back(kernel(static_cast<int32_t>(sum), group));
    }
    return results;
  };
  const auto allow = [is_mean](const BoundInvocation& bounding, Intervals& reals) {
    const Invocation& call = bounding.call;
    if (!is_mean || !averages_images(call) || Affine::of_input(call, 0).zero_point == 0) return;
    const double rounded_zero_point = Affine::of_output(call).scale / 2;
    for (Interval& range : reals) range = widen(range, rounded_zero_point);
  };
  return {.in_litert = {kInt8, kUint8, kInt16},
          .in_micro = {kInt8, kInt16},
          .steps = steps,
          .allow = allow};
}

// A product is rescaled after each factor, by an equal share of the whole ratio of scales.
double share_of_product_scale(const Invocation& call, int64_t count) {
  const auto scalar = [](double x) { return Tensor::from_reals(ElementType::kFloat64, {}, {x}); };
  const Tensors root = run_as_onnx(
      call, "Pow", {scalar(Affine::of_output(call).scale), scalar(1 / static_cast<double>(count))});
  return Affine::of_input(call, 0).scale / root[0].real_at(0);
}

Ints reduced_product_steps(const Invocation& call, const Shape& /*shape*/) {
  const reduce::Groups groups = groups_to_reduce(call);
  const Multiplier share = Multiplier::of(share_of_product_scale(call, groups.length()));
  const Ints factors = input_steps(call, 0, call.input(0).shape());
  Ints results;
  for (int64_t group = 0; group < groups.count(); ++group) {
    int64_t product = factors[groups.position(group, 0)];
    for (int64_t k = 1; k < groups.length(); ++k)
      product = share.times_wide(product * factors[groups.position(group, k)]);
    results.push_back(share.times_wide(product));
  }
  return results;
}

// The later factors multiply each rounding, and the share has only 15 bits.
void allow_reduced_product(const BoundInvocation& bounding, Intervals& reals) {
  const Invocation& call = bounding.call;
  const reduce::Groups groups = groups_to_reduce(call);
  const double share = share_of_product_scale(call, groups.length());
  const Interval zero = Interval::point(static_cast<double>(Affine::of_input(call, 0).zero_point));
  const double step = Affine::of_output(call).scale;
  const double relative = static_cast<double>(groups.length()) * 0x1p-15;
  for (int64_t group = 0; group < groups.count(); ++group) {
    double error = 0;
    for (int64_t k = 1; k < groups.length(); ++k) {
      const Interval factor = bounding.inputs[0]->range(groups.position(group, k)) - zero;
      error = error * factor.magnitude() * share + 0.5;
    }
    reals[group] = widen(reals[group], error * share * step + relative * reals[group].magnitude());
  }
}

int64_t only_axis(const Invocation& call) {
  const Tensor& axis = call.input(1);
  require_type(axis, "axis", {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(axis.size() == 1, "axis must have 1 element, but has {}", axis.size());
  return axis.int_at(0);
}

RealFormula index_as(std::string_view onnx_op) {
  return [onnx_op](const Lowering& onnx) {
    const ElementType type = output_type(onnx.call());
    OPDIFF_REQUIRE(type == ElementType::kInt32 || type == ElementType::kInt64,
                   "the output must be int32 or int64, but is {}", name_of(type));
    Bound data = onnx.input(0);
    if (data.nominal().type() == ElementType::kBool)
      data = onnx.apply("Cast", {data}, {{"to", static_cast<int64_t>(ElementType::kUint8)}});
    const Bound index =
        onnx.apply(onnx_op, {data}, {{"axis", only_axis(onnx.call())}, {"keepdims", int64_t{0}}});
    return onnx.apply("Cast", {index}, {{"to", static_cast<int64_t>(type)}});
  };
}

Bound running_sum_formula(const Lowering& onnx) {
  const Node& node = onnx.call().node;
  return onnx.apply("CumSum",
                    {onnx.input(0), Bound(Tensor::list({only_axis(onnx.call())}).reshaped({}))},
                    {{"exclusive", int64_t{flag_of(node, "exclusive")}},
                     {"reverse", int64_t{flag_of(node, "reverse")}}});
}

Operator along_axes(std::string_view op_type, OperatorKind kind, OperandRole role,
                    std::vector<AttributeRule> attributes = {
                        {.name = "keep_dims", .default_value = 0}}) {
  return {.op_type = op_type,
          .family = "reduce",
          .kind = kind,
          .inputs = {{"input", role}, {"axis", OperandRole::kSetting}},
          .attributes = std::move(attributes)};
}

}  // namespace

Operators reduce_operators() {
  using enum OperandRole;
  using enum OperatorKind;
  return {
      lowered(along_axes("tfl.MEAN", kReduction, kData), reducing_as("ReduceMean"),
              summing_kernel(true)),
      lowered(along_axes("tfl.SUM", kReduction, kData), reducing_as("ReduceSum"),
              summing_kernel(false)),
      lowered(along_axes("tfl.REDUCE_PROD", kReduction, kData), reducing_as("ReduceProd"),
              {.in_litert = {ElementType::kInt8, ElementType::kInt16},
               .steps = reduced_product_steps,
               .allow = allow_reduced_product}),
      lowered(along_axes("tfl.REDUCE_MAX", kSelect, kMoved), extreme_as("ReduceMax")),
      lowered(along_axes("tfl.REDUCE_MIN", kSelect, kMoved), extreme_as("ReduceMin")),
      lowered(along_axes("tfl.REDUCE_ANY", kSelect, kData), truth_as("ReduceMax")),
      lowered(along_axes("tfl.REDUCE_ALL", kSelect, kData), truth_as("ReduceMin")),
      lowered(along_axes("tfl.ARG_MAX", kSelect, kData, {{"output_type"}}), index_as("ArgMax")),
      lowered(along_axes("tfl.ARG_MIN", kSelect, kData, {{"output_type"}}), index_as("ArgMin")),
      lowered(along_axes("tfl.CUMSUM", kReduction, kData,
                         {{.name = "exclusive", .default_value = 0},
                          {.name = "reverse", .default_value = 0}}),
              running_sum_formula),
  };
}

}  // namespace opdiff::tfl
