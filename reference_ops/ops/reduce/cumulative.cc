#include "reference_ops/ops/reduce/totals.h"
#include "reference_ops/schema/operator.h"

// The running sums and products along one axis.
namespace opdiff::reduce {
namespace {

int64_t running_axis(const Invocation& call) {
  require_number(call.input(0), "x");
  const Tensor& axis = call.input(1);
  require_type(axis, "axis", {ElementType::kInt32, ElementType::kInt64});
  OPDIFF_REQUIRE(axis.size() == 1, "axis must be a scalar, but has shape {}",
                 to_text(axis.shape()));
  return resolve_axis(axis.int_at(0), call.input(0).rank(), "axis");
}

// The lines of the input along the axis.
struct Lines {
  explicit Lines(const Invocation& call)
      : x(call.input(0)),
        groups(x.shape(), {running_axis(call)}),
        is_reversed(flag_of(call.node, "reverse")),
        is_exclusive(flag_of(call.node, "exclusive")) {}

  // Calls `include(position)` for each element of a line, and `emit(position)` when the total is
  // the result for that position.
  template <class Include, class Emit>
  void walk(int64_t line, Include include, Emit emit) const {
    for (int64_t k = 0; k < groups.length(); ++k) {
      const int64_t at = groups.position(line, is_reversed ? groups.length() - 1 - k : k);
      if (is_exclusive) emit(at);
      include(at);
      if (!is_exclusive) emit(at);
    }
  }

  const Tensor& x;
  Groups groups;
  bool is_reversed;
  bool is_exclusive;
};

template <class Running>
WholeWriter running_wholes(const Lines& lines) {
  WholeWriter y(lines.x.type(), lines.x.shape());
  for (int64_t line = 0; line < lines.groups.count(); ++line) {
    typename Running::OfWholes total;
    lines.walk(
        line, [&](int64_t at) { total.include(whole_at(lines.x, at)); },
        [&](int64_t at) { y.set(at, total.result()); });
  }
  return y;
}

// Takes each result from `quick(enclosure)`. A line where that gives none is done by the
// definition.
template <class Running, class Quick>
Tensor running_floats(const Lines& lines, Quick quick) {
  const RealReader x(lines.x);
  RealWriter y(lines.x.type(), lines.x.shape());
  bool is_decided = true;
  const auto store = [&](int64_t at, std::optional<double> result) {
    is_decided = is_decided && result;
    y.set(at, result.value_or(0));
  };
  for (int64_t line = 0; line < lines.groups.count(); ++line) {
    Running total;
    lines.walk(
        line, [&](int64_t at) { total.include(Interval::point(x[at])); },
        [&](int64_t at) { store(at, quick(total.enclose({}))); });
    if (is_decided) continue;
    with_enough_bits([&](int bits) {
      is_decided = true;
      Real exact(Running::kIdentity, bits);
      lines.walk(
          line, [&](int64_t at) { Running::include(exact, x[at]); },
          [&](int64_t at) { store(at, exact.round(lines.x.type_info().format)); });
      return is_decided ? std::optional(true) : std::nullopt;
    });
  }
  return y.take();
}

template <class Running>
Tensors evaluate_running(const Invocation& call) {
  const Lines lines(call);
  if (lines.x.type_info().is_integer()) return {running_wholes<Running>(lines).tensor()};
  return {running_floats<Running>(lines, [&](Interval enclosure) {
    return call.options.definition_only ? std::nullopt
                                        : decide_quickly(enclosure, lines.x.type_info());
  })};
}

template <class Running>
Bounds bound_running(const BoundInvocation& bounding) {
  const Lines lines(bounding.call);
  const ErrorModel model = bounding.model();
  const RangeReader x(*bounding.inputs[0], model);
  if (lines.x.type_info().is_integer()) {
    WholeWriter y = running_wholes<Running>(lines);
    for (int64_t line = 0; !bounding.inputs[0]->exact() && line < lines.groups.count(); ++line) {
      Running total;
      lines.walk(
          line, [&](int64_t at) { total.include(x[at]); },
          [&](int64_t at) { y.allow(at, total.enclose({})); });
    }
    return only(y.bound());
  }
  Intervals ranges(lines.x.size());
  for (int64_t line = 0; line < lines.groups.count(); ++line) {
    Running total;
    lines.walk(
        line, [&](int64_t at) { total.include(x[at]); },
        [&](int64_t at) { ranges[at] = model.store(total.enclose(model)); });
  }
  const auto middle = [](Interval enclosure) {
    return enclosure.bounded() ? std::optional(enclosure.middle()) : std::nullopt;
  };
  return only({running_floats<Running>(lines, middle), std::move(ranges)});
}

template <class Running>
Operator cumulative(std::string_view op_type, int since) {
  const auto infer = [](const Invocation& call) {
    running_axis(call);
    return Tensors{Tensor::placeholder(call.input(0).type(), call.input(0).shape())};
  };
  return {.op_type = op_type,
          .since = since,
          .family = "reduce",
          .kind = OperatorKind::kReduction,
          .inputs = {{"x", OperandRole::kData}, {"axis", OperandRole::kSetting}},
          .attributes = {{.name = "exclusive", .default_value = 0},
                         {.name = "reverse", .default_value = 0}},
          .infer = infer,
          .evaluate = evaluate_running<Running>,
          .bound = bound_running<Running>};
}

}  // namespace

Operators cumulative_operators() {
  return {cumulative<RunningSum>("CumSum", 11), cumulative<RunningProduct>("CumProd", 26)};
}

}  // namespace opdiff::reduce
