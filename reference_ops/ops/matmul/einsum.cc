#include <map>

#include "reference_ops/numerics/contraction/rounded_sums.h"
#include "reference_ops/numerics/contraction/sum_bounds.h"
#include "reference_ops/numerics/decide.h"
#include "reference_ops/numerics/real.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

// A letter is its own label. The axes of an ellipsis are -1, -2, ... from its end.
using EinsumLabels = std::vector<int>;
constexpr int kEllipsis = 0;

EinsumLabels labels_of_term(std::string_view term) {
  EinsumLabels labels;
  for (std::string_view rest = term; !rest.empty();) {
    const bool is_ellipsis = rest.starts_with("...") && std::ranges::count(labels, kEllipsis) == 0;
    OPDIFF_REQUIRE(
        is_ellipsis || (rest[0] >= 'a' && rest[0] <= 'z') || (rest[0] >= 'A' && rest[0] <= 'Z'),
        "a term of the equation may have only letters and one ellipsis, but is '{}'", term);
    labels.push_back(is_ellipsis ? kEllipsis : rest[0]);
    rest.remove_prefix(is_ellipsis ? 3 : 1);
  }
  return labels;
}

EinsumLabels with_ellipsis_of(EinsumLabels labels, int64_t axes) {
  auto place = std::ranges::find(labels, kEllipsis);
  if (place == labels.end()) return labels;
  place = labels.erase(place);
  for (int back = 1; back <= axes; ++back) place = labels.insert(place, -back);
  return labels;
}

struct EinsumAxis {
  int64_t length = 1;
  Ints steps{};  // through each input
  int uses = 0;
};

struct EinsumPlan {
  explicit EinsumPlan(const Invocation& call) {
    auto equation = call.node.required<std::string>("equation");
    std::erase(equation, ' ');
    const size_t arrow = equation.find("->");
    std::string_view terms = std::string_view(equation).substr(0, arrow);
    OPDIFF_REQUIRE(std::ranges::count(terms, ',') + 1 == std::ssize(call.inputs),
                   "the equation '{}' must have one term for each of the {} inputs", equation,
                   call.inputs.size());
    require_number(call.input(0), "the input");
    std::map<int, EinsumAxis> axes;
    for (size_t slot = 0; slot < call.inputs.size(); ++slot) {
      require_same_type(call.input(0), "the first input", call.input(slot), "another");
      const std::string_view term = terms.substr(0, terms.find(','));
      terms.remove_prefix(std::min(terms.size(), term.size() + 1));
      add_term(axes, term, call, slot);
    }
    EinsumLabels result{kEllipsis};
    for (const auto& [label, axis] : axes) {
      if (label > 0 && axis.uses == 1) result.push_back(label);
    }
    if (arrow != std::string::npos) result = labels_of_term(equation.substr(arrow + 2));
    for (const int label : with_ellipsis_of(result, axes.empty() ? 0 : -axes.begin()->first)) {
      auto axis = axes.extract(label);
      OPDIFF_REQUIRE(axis, "each letter of the result must be one of an input, and come once: '{}'",
                     equation);
      shape.push_back(axis.mapped().length);
      kept.push_back(std::move(axis.mapped()));
    }
    for (auto& [label, axis] : axes) {
      if (axis.length == 1) continue;
      depth.push_back(axis.length);
      summed.push_back(std::move(axis));
    }
    element_count(shape);
    // Three small inputs can ask for more work than any tensor could hold elements.
    Shape all = depth;
    if (call.inputs.size() > 2) all.push_back(element_count(shape));
    element_count(all);
  }

  static void add_term(std::map<int, EinsumAxis>& axes, std::string_view term,
                       const Invocation& call, size_t slot) {
    const Shape& lengths = call.input(slot).shape();
    EinsumLabels labels = labels_of_term(term);
    labels = with_ellipsis_of(labels, std::ssize(lengths) - std::ssize(labels) + 1);
    OPDIFF_REQUIRE(labels.size() == lengths.size(), "the term '{}' does not fit the shape {}", term,
                   to_text(lengths));
    const Ints steps = broadcast_steps(lengths, lengths);
    for (size_t k = 0; k < labels.size(); ++k) {
      EinsumAxis& axis = axes[labels[k]];
      // An axis of length 1 broadcasts between inputs, but not along a diagonal.
      const int64_t first = lengths[std::ranges::find(labels, labels[k]) - labels.begin()];
      OPDIFF_REQUIRE(
          lengths[k] == first && (axis.length == 1 || first == 1 || axis.length == first),
          "axis {} of the term '{}' has length {}, which does not fit {}", k, term, lengths[k],
          lengths[k] == first ? axis.length : first);
      if (first != 1) axis.length = first;
      axis.steps.resize(std::max<size_t>(call.inputs.size(), 2));
      axis.steps[slot] += steps[k];
      ++axis.uses;
    }
  }

  // For one or two inputs. The second factor of a single input is the scalar 1.
  [[nodiscard]] ProductSums sums() const {
    Contraction whole;
    const Ints in_y = row_major_strides(shape);
    for (size_t k = 0; k < kept.size(); ++k)
      whole.add_result_axis({kept[k].length, {kept[k].steps[0], kept[k].steps[1], 0, in_y[k]}});
    for (const EinsumAxis& axis : summed)
      whole.depth.push_back({axis.length, {axis.steps[0], axis.steps[1]}});
    return ProductSums::of(shape, std::move(whole));
  }

  // For any number of inputs: adds up the products of `factor(slot, position)` for result i.
  template <class Number, class Factor>
  Number sum(int64_t i, size_t inputs, Number total, Factor factor) const {
    if (element_count(depth) == 0) return total;
    const Ints outer = unflatten(i, shape);
    Ints inner(depth.size());
    const auto read = [&](size_t slot) {
      int64_t position = 0;
      for (size_t k = 0; k < kept.size(); ++k) position += outer[k] * kept[k].steps[slot];
      for (size_t k = 0; k < summed.size(); ++k) position += inner[k] * summed[k].steps[slot];
      return factor(slot, position);
    };
    do {
      Number product = read(0);
      for (size_t slot = 1; slot < inputs; ++slot) product = product * read(slot);
      total = std::move(total) + product;
    } while (advance(inner, depth));
    return total;
  }

  Shape shape;
  std::vector<EinsumAxis> kept;
  Shape depth;
  std::vector<EinsumAxis> summed;
};

Tensor einsum_one(const Invocation& call) {
  return Tensor::from_reals(call.input(0).type(), {}, {1});
}

Tensor evaluate_long_einsum(const EinsumPlan& plan, const Invocation& call) {
  const std::vector<const Tensor*>& inputs = call.inputs;
  const TypeInfo& type = inputs[0]->type_info();
  Tensor y(type.type, plan.shape);
  for (int64_t i = 0; i < y.size(); ++i) {
    if (type.is_integer()) {
      y.set_bits(i, plan.sum(i, inputs.size(), uint64_t{0}, [&](size_t slot, int64_t at) {
        return static_cast<uint64_t>(inputs[slot]->int_at(at));
      }));
      continue;
    }
    const auto decided = decide(plan.sum(i, inputs.size(), Interval{},
                                         [&](size_t slot, int64_t at) {
                                           return Interval::point(inputs[slot]->real_at(at));
                                         }),
                                type);
    const auto real = [&](int bits) {
      return plan.sum(i, inputs.size(), Real(0, bits), [&](size_t slot, int64_t at) {
        return Real(inputs[slot]->real_at(at), bits);
      });
    };
    y.set_real(i, decided && !call.options.definition_only ? *decided
                                                           : correctly_rounded(type.format, real));
  }
  return y;
}

Tensors evaluate_einsum(const Invocation& call) {
  const EinsumPlan plan(call);
  if (call.inputs.size() > 2) return {evaluate_long_einsum(plan, call)};
  return {rounded_sums(plan.sums(), call.input(0),
                       call.inputs.size() == 2 ? call.input(1) : einsum_one(call), nullptr,
                       call.options.definition_only)};
}

// A backend contracts two inputs at a time, in any order, and stores each partial result. What it
// flushes to zero there is multiplied by the remaining inputs.
Bound bound_long_einsum(const EinsumPlan& plan, const BoundInvocation& bounding) {
  const Tensor nominal = evaluate_long_einsum(plan, bounding.call);
  const bool is_float = nominal.type_info().is_float();
  const ErrorModel model = is_float ? bounding.model() : ErrorModel{};
  std::vector<Intervals> operands;
  for (const Bound* input : bounding.inputs) operands.push_back(input->loaded(model));
  const auto count = static_cast<double>(operands.size());
  const auto terms = static_cast<double>(element_count(plan.depth));
  const double error = std::expm1(count * (model.sum_error(terms + 1) + model.storage));
  Intervals ranges(nominal.size());
  for (int64_t i = 0; i < nominal.size(); ++i) {
    const auto magnitudes = [&](double least) {
      return plan.sum(i, operands.size(), 0.0, [&](size_t slot, int64_t at) {
        return std::max(operands[slot][at].magnitude(), least);
      });
    };
    const Interval sum = plan.sum(i, operands.size(), Interval{},
                                  [&](size_t slot, int64_t at) { return operands[slot][at]; });
    ranges[i] =
        is_float
            ? model.store(widen(sum, error * magnitudes(0) + count * model.flushed * magnitudes(1)))
            : Interval{std::ceil(sum.low), std::floor(sum.high)};
    const auto fits = [&](double end) { return nominal.type_info().round(end) == end; };
    if (!is_float && !(fits(ranges[i].low) && fits(ranges[i].high)))
      ranges[i] = Interval::unbounded();
  }
  return {nominal, std::move(ranges)};
}

Bounds bound_einsum(const BoundInvocation& bounding) {
  const EinsumPlan plan(bounding.call);
  const std::vector<const Bound*>& inputs = bounding.inputs;
  const Bound one(einsum_one(bounding.call));
  Bounds results;
  results.push_back(inputs.size() > 2
                        ? bound_long_einsum(plan, bounding)
                        : bound_sums(plan.sums(),
                                     {*inputs[0], inputs.size() == 2 ? *inputs[1] : one},
                                     bounding.model()));
  return results;
}

Tensors infer_einsum(const Invocation& call) {
  const EinsumPlan plan(call);
  return {Tensor::placeholder(call.input(0).type(), plan.shape)};
}

}  // namespace

Operators einsum_operators() {
  return {{.op_type = "Einsum",
           .since = 12,
           .family = "matmul",
           .kind = OperatorKind::kSumOfProducts,
           .inputs = {{"Inputs", OperandRole::kData, Arity::kVariadic}},
           .attributes = {{.name = "equation"}},
           .infer = infer_einsum,
           .evaluate = evaluate_einsum,
           .bound = bound_einsum}};
}

}  // namespace opdiff
