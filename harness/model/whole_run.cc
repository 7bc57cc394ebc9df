#include "harness/model/whole_run.h"

#include "harness/model/host_trial.h"
#include "harness/model/input_check.h"
#include "harness/model/output_difference.h"
#include "harness/model/piece_verdict.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// The reference holds all values of a model at once, so it judges only small ones as a whole.
bool is_small_model(const Case& model) {
  constexpr int64_t kMostBytesOfWeights = 16 << 20;
  constexpr int64_t kNodesOfAnyWidth = 1000;
  constexpr int64_t kMostNodesTimesElements = 1 << 24;
  int64_t bytes = 0;
  for (const auto& constant : model.graph.constants) bytes += std::ssize(constant.second.bytes());
  int64_t elements = 0;
  for (const auto& input : model.calls.at(0)) elements += input.second.size();
  const int64_t nodes = std::ssize(model.graph.nodes);
  // No bound says anything after this many products, and the segments are judged anyway.
  constexpr int64_t kMostProducts = 8;
  const auto is_product = [](const Node& node) {
    return node_kind(node) == OperatorKind::kSumOfProducts;
  };
  if (std::ranges::count_if(model.graph.nodes, is_product) > kMostProducts) return false;
  return bytes <= kMostBytesOfWeights &&
         (nodes <= kNodesOfAnyWidth || nodes * elements <= kMostNodesTimesElements);
}

// Whether the test holds of the node, or of any node in its subgraphs and functions.
bool holds_within(const Node& node, const ModelSource* source, bool (*test)(const Node&)) {
  const auto holds_in = [&](const Graph& graph, const ModelSource* own) {
    return std::ranges::any_of(graph.nodes,
                               [&](const Node& inner) { return holds_within(inner, own, test); });
  };
  if (node.calls_function && source) {
    const std::unique_ptr<ModelSource> function = source->inner(node, "");
    return holds_in(function->graph(), function.get());
  }
  return test(node) || std::ranges::any_of(node.attributes, [&](const auto& attribute) {
           const auto* subgraph = std::get_if<Subgraph>(&attribute.second);
           return subgraph && holds_in(**subgraph, nullptr);
         });
}

// The results of the nodes that pass the test, and all that is computed from them.
std::set<std::string> values_after(const Graph& graph,
                                   const std::function<bool(const Node&)>& test) {
  std::set<std::string> names;
  for (const Node& node : graph.nodes) {
    if (std::ranges::any_of(reads_of(node),
                            [&](const std::string& name) { return names.contains(name); }) ||
        test(node))
      names.insert(node.outputs.begin(), node.outputs.end());
  }
  return names;
}

// Whether a difference of rounding in the node's inputs can change the shape of its result.
bool selects_by_value(const Node& node) {
  return has_property(node, OpProperty::kSelectsByValue) || is_nondeterministic(node);
}

bool takes_shape_from_data(const Node& node, const Values& values) {
  for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
    if (role_of(node, slot) == OperandRole::kSetting && !values.is_fixed(node.inputs[slot]) &&
        values.cutter().wiring().producer(node.inputs[slot]))
      return true;
  }
  return holds_within(node, &values.source(), selects_by_value);
}

// A tensor that the port accepts, and that is otherwise as much like `actual` as it can be.
Tensor of_declared_form(const Port& port, const Tensor& actual) {
  Shape shape = actual.shape();
  if (port.dimensions) shape.resize(port.dimensions->size(), 1);
  for (size_t axis = 0; port.dimensions && axis < shape.size(); ++axis)
    shape[axis] = (*port.dimensions)[axis].length.value_or(shape[axis]);
  return {port.type, shape};
}

bool is_as_declared(const Port& port, const Tensor& tensor) {
  return !port.has_type || port.accepts(tensor);
}

}  // namespace

bool is_quantized_model(const Graph& graph) {
  return std::ranges::any_of(
             graph.nodes,
             [](const Node& node) { return has_property(node, OpProperty::kQuantizes); }) ||
         std::ranges::any_of(graph.declared, [](const auto& declared) {
           return !declared.second.quantization.scales.empty();
         });
}

std::set<std::string> random_values_of(const ModelSource& source) {
  return values_after(source.graph(), [&](const Node& node) {
    return holds_within(node, &source, is_nondeterministic);
  });
}

WholeRun::WholeRun(Case whole, Values& values, const TargetSession& target_session)
    : model_(std::move(whole)),
      target_session_(target_session),
      support_(model_.graph.outputs.size()) {
  // The second call shows whether a state lives on.
  if (!model_.graph.variables.empty() && model_.calls.size() == 1)
    model_.calls.push_back(model_.calls[0]);
  target_session.show_progress("running the model");
  execution_ = target_session.run(model_);
  if (execution_.failure && (!execution_.only_accepts || !target_session.is_predicted)) {
    require_suitable_inputs(model_, *execution_.failure, values.hosts().at(0)(model_),
                            values.source(), values.hosts());
  }
  if (!is_small_model(model_)) {
    std::string().swap(model_.model_bytes);
  } else if (!execution_.failure && execution_.limitation.empty()) {
    trial_ = judge_if_able(model_, target_session, &execution_);
  }
}

void WholeRun::compare_outputs(const std::vector<bool>& verified, Values& values) {
  if (execution_.failure || execution_.only_accepts) {
    support_.assign(support_.size(),
                    {OutputSupport::Level::kNone, "the whole model gave no outputs"});
    return;
  }
  const Graph& graph = model_.graph;
  if (!verified.empty() && !contains(verified, false)) return;
  target_session_.show_progress("running the model on the host");
  const Execution on_host = values.hosts().at(0)(
      model_.model_bytes.empty() ? Case{graph, model_.calls, values.source().write_part(graph)}
                                 : model_);
  random_values_ = random_values_of(values.source());
  values_of_varying_shape_ =
      values_after(graph, [&](const Node& node) { return takes_shape_from_data(node, values); });
  is_quantized_ = is_quantized_model(graph) || target_session_.policy.precision.quantized;
  const bool passes_whole = trial_ && trial_->outcome == Outcome::kPass;

  std::vector<Tensors> expected(model_.calls.size());
  for (size_t call = 0; call < expected.size(); ++call) {
    const Tensors& actual = execution_.outputs.at(call);
    if (actual.size() != graph.outputs.size()) {
      // With a sequence or a string among the outputs, a worker passes on none of them.
      const auto is_opaque = [&](const Port& port) { return graph.opaque.contains(port.name); };
      support_.assign(support_.size(), {std::ranges::any_of(graph.outputs, is_opaque)
                                            ? OutputSupport::Level::kNotComparable
                                            : OutputSupport::Level::kNone,
                                        "the target did not give all outputs"});
      continue;
    }
    const bool has_host = !on_host.failure && on_host.outputs.at(call).size() == actual.size();
    for (size_t k = 0; k < actual.size(); ++k) {
      const Tensor* other = has_host ? &on_host.outputs[call][k] : nullptr;
      const bool is_verified = passes_whole || verified[k];
      // The reference has settled the form, but not whether an undefined value may be NaN.
      const bool is_settled = is_verified && (!other || !have_one_form(*other, actual[k]));
      expected[call].push_back(is_settled ? actual[k] : expected_output(k, actual[k], other));
      if (is_verified) continue;
      if (!has_host && call == 0) {
        values.capture({graph.outputs[k].name});
        other =
            values.is_made_up(graph.outputs[k].name) ? nullptr : values.find(graph.outputs[k].name);
      }
      OutputSupport support = support_of(k, actual[k], other, has_host);
      if (support.level < support_[k].level) support_[k] = std::move(support);
    }
  }
  Trial trial = held_to_host({graph, model_.calls}, execution_, expected);
  if (trial.failed()) against_host_ = std::move(trial);
}

// The tensor whose type and shape the target's output must have. Where nothing can be required, it
// is that output itself.
Tensor WholeRun::expected_output(size_t output, const Tensor& actual, const Tensor* on_host) const {
  const Port& port = model_.graph.outputs[output];
  if (!on_host) return is_as_declared(port, actual) ? actual : of_declared_form(port, actual);
  const bool may_differ_in_shape = values_of_varying_shape_.contains(port.name) &&
                                   actual.type() == on_host->type() &&
                                   actual.rank() == on_host->rank();
  const bool is_excused = is_as_declared(port, actual) && !have_one_form(*on_host, actual) &&
                          (may_differ_in_shape || !is_as_declared(port, *on_host));
  return is_excused ? actual : *on_host;
}

OutputSupport WholeRun::support_of(size_t output, const Tensor& actual, const Tensor* other,
                                   bool is_host) {
  using enum OutputSupport::Level;
  const Port& port = model_.graph.outputs[output];
  const std::string subject = fmt::format("the output '{}'", port.title());
  if (random_values_.contains(port.name))
    return {kNotComparable, subject + " is random", ", so it cannot be compared"};
  if (!other) return {kNone, "nothing could compute " + subject, ", to compare it"};
  const OutputDifference difference(actual, *other);
  if (!difference.is_rounding(target_session_.policy)) {
    const bool is_noise = is_quantized_ && difference.is_quantization_noise();
    differs_from_host_ = differs_from_host_ || (is_host && !is_noise);
    return {is_host && is_noise ? kCompared : kNone,
            subject + " differs from " + (is_host ? "the host's" : "what its nodes give in pieces"),
            " " + difference.text() + (is_noise ? ". That is usual in a quantised model" : "")};
  }
  if (is_as_declared(port, actual)) return {is_host ? kAgrees : kRepeated};
  return {is_host ? kCompared : kNone, subject + " is not as the model declares it",
          fmt::format(": it is {}{}, and not {}", actual.describe(),
                      is_host ? " on the host too" : "", port.describe())};
}

Strings WholeRun::notes() const {
  Strings notes;
  if (!execution_.limitation.empty())
    notes.push_back(
        (execution_.only_accepts ? "Unknown: " : "opdiff could not get the model's outputs: ") +
        execution_.limitation);
  for (const OutputSupport& each : support_) {
    if (each.detail.empty()) continue;
    std::string& note = notes.emplace_back(each.reason + each.detail + ".");
    note[0] = static_cast<char>(std::toupper(note[0]));
  }
  return notes;
}

}  // namespace opdiff
