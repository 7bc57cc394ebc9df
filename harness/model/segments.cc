#include "harness/model/segments.h"

#include "harness/model/neighbourhood.h"
#include "reference_ops/interpreter/evaluator.h"
#include "reference_ops/interpreter/inference.h"
#include "reference_ops/ops/properties.h"
#include "reference_ops/ops/unimplemented.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Bounds widen with each node that rounds, so a longer chain of them is cut. A quantised product
// with its layer norm written out has about twenty.
constexpr int kLongestRoundingChain = 32;
// The cut waits for up to this many more nodes, so that it does not fall inside such a formula.
constexpr int kMostNodesToAGoodCut = 12;

bool is_fixed_node(const Node& node, const Values& values) {
  return !node.outputs.empty() && values.is_fixed(node.outputs[0]);
}

bool decides_shape_or_place(const Node& node, size_t slot) {
  const OperandRole role = role_of(node, slot);
  return role == OperandRole::kSetting || role == OperandRole::kIndex;
}

class SegmentPlanner {
 public:
  explicit SegmentPlanner(const Values& values)
      : values_(values),
        graph_(values.graph()),
        wiring_(values.cutter().wiring()),
        is_end_(graph_.nodes.size()) {}

  Ints plan() && {
    for (const Port& port : graph_.outputs) {
      const std::optional<int64_t> producer = wiring_.producer(port.name);
      if (producer) is_end_[*producer] = true;
    }
    std::vector<int> chain(graph_.nodes.size());
    // For each node, the last reader of any value before it in its chain, but for those of
    // residuals and masks, which are far away.
    Ints last_reader(graph_.nodes.size());
    for (int64_t place = 0; place < std::ssize(graph_.nodes); ++place) {
      tap_around(place);
      const Node& node = graph_.nodes[place];
      for (const std::string& name : varying_reads(node)) {
        const std::optional<int64_t> producer = wiring_.producer(name);
        if (!producer || is_end_[*producer]) continue;
        chain[place] = std::max(chain[place], chain[*producer]);
        last_reader[place] = std::max(last_reader[place], last_reader[*producer]);
        for (const int64_t reader : wiring_.readers(name)) {
          if (reader <= *producer + kMostNodesToAGoodCut)
            last_reader[place] = std::max(last_reader[place], reader);
        }
      }
      if (is_fixed_node(node, values_) || node_kind(node) == OperatorKind::kCopy) continue;
      // A backend may compute a tap inside a fused formula apart from the value that it goes on
      // with.
      const bool is_inside_formula = last_reader[place] > place || is_only_scaled_or_shifted(node);
      if (++chain[place] >= kLongestRoundingChain + (is_inside_formula ? kMostNodesToAGoodCut : 0))
        is_end_[place] = true;
    }
    tap_shared_values();
    Ints ends = iota(std::ssize(graph_.nodes));
    std::erase_if(ends, [&](int64_t place) { return !is_end_[place]; });
    return ends;
  }

 private:
  [[nodiscard]] Strings varying_reads(const Node& node) const {
    Strings names = reads_of(node);
    std::erase_if(names, [&](const std::string& name) { return values_.is_fixed(name); });
    return names;
  }

  // Whether the one reader of the node's result combines it with a constant.
  [[nodiscard]] bool is_only_scaled_or_shifted(const Node& node) const {
    if (!node.has_output(0) || wiring_.readers(node.outputs[0]).size() != 1) return false;
    const Node& reader = graph_.nodes[wiring_.readers(node.outputs[0])[0]];
    return node_kind(reader) == OperatorKind::kElementwise && reader.inputs.size() == 2 &&
           varying_reads(reader).size() == 1;
  }

  void tap(const std::string& name) {
    const std::optional<int64_t> producer = wiring_.producer(name);
    if (producer && !values_.is_fixed(name)) is_end_[*producer] = true;
  }

  // Whether an optimiser may merge the node into a product that reads its result. Attention scales
  // a transposed operand, but a factor after other arithmetic may be the end of a GELU.
  [[nodiscard]] bool belongs_to_reader(const Node& node) const {
    const Strings reads = varying_reads(node);
    if (reads.size() != 1) return false;
    if (has_property(node, OpProperty::kFusesIntoProduct) ||
        has_property(node, OpProperty::kRearrangesAxes))
      return true;
    const std::optional<int64_t> producer = wiring_.producer(reads[0]);
    return has_property(node, OpProperty::kScales) && producer &&
           has_property(graph_.nodes[*producer], OpProperty::kRearrangesAxes);
  }

  void tap_before_product(std::string name) {
    for (std::optional<int64_t> producer = wiring_.producer(name);
         producer && !is_end_[*producer] && belongs_to_reader(graph_.nodes[*producer]);
         producer = wiring_.producer(name))
      name = varying_reads(graph_.nodes[*producer])[0];
    tap(name);
  }

  void tap_around(int64_t place) {
    const Node& node = graph_.nodes[place];
    const bool is_outside = is_outside_segments(node, graph_.opset);
    if (is_fixed_node(node, values_) && !is_outside) return;
    // An uncertain value must not decide a shape or an index, so the target's own is taken.
    if (is_outside || has_property(node, OpProperty::kSelectsByValue)) {
      is_end_[place] = true;
      for (const std::string& name : varying_reads(node)) tap(name);
      return;
    }
    // An integer layer is compared bit for bit, so it is judged alone, from exact inputs.
    const bool is_integer = follows_profile(node, graph_);
    if (is_integer) is_end_[place] = true;
    const bool is_product = is_integer || node_kind(node) == OperatorKind::kSumOfProducts;
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      if (!node.has_input(slot) || values_.is_fixed(node.inputs[slot])) continue;
      if (decides_shape_or_place(node, slot)) {
        tap(node.inputs[slot]);
      } else if (is_product) {
        tap_before_product(node.inputs[slot]);
      }
    }
  }

  // A value that several segments read, such as a residual, ends a segment of its own. A node that
  // belongs to its readers is repeated in each of them.
  void tap_shared_values() {
    constexpr int64_t kSeveral = -1;
    Ints owners(graph_.nodes.size());
    for (int64_t place = std::ssize(graph_.nodes); place-- > 0;) {
      const Node& node = graph_.nodes[place];
      if (is_fixed_node(node, values_)) continue;
      std::set<int64_t> reading;
      for (const std::string& name : node.outputs) {
        for (const int64_t reader : name.empty() ? Ints{} : wiring_.readers(name)) {
          if (!is_fixed_node(graph_.nodes[reader], values_)) reading.insert(owners[reader]);
        }
      }
      const bool has_one_owner = reading.size() == 1 && !reading.contains(kSeveral);
      if (!has_one_owner && (reading.empty() || !belongs_to_reader(node))) is_end_[place] = true;
      owners[place] = is_end_[place] ? place : has_one_owner ? *reading.begin() : kSeveral;
    }
  }

  const Values& values_;
  const Graph& graph_;
  const Wiring& wiring_;
  std::vector<bool> is_end_;
};

// For each node, whether it is fixed and either follows from a shape or leads to a setting. Other
// fixed nodes, such as those that dequantise weights, stay in the segments that read them.
std::vector<bool> nodes_of_settings(const Values& values) {
  const Graph& graph = values.graph();
  const Wiring& wiring = values.cutter().wiring();
  std::vector<bool> chosen(graph.nodes.size());
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    const Node& node = graph.nodes[place];
    chosen[place] = is_fixed_node(node, values) &&
                    (has_property(node, OpProperty::kReadsOnlyShape) ||
                     std::ranges::any_of(node.inputs, [&](const std::string& name) {
                       const std::optional<int64_t> producer = wiring.producer(name);
                       return producer && chosen[*producer];
                     }));
  }
  for (size_t place = graph.nodes.size(); place-- > 0;) {
    const Node& node = graph.nodes[place];
    for (size_t slot = 0; slot < node.inputs.size(); ++slot) {
      const std::optional<int64_t> producer = wiring.producer(node.inputs[slot]);
      if (producer && values.is_fixed(node.inputs[slot]) &&
          (chosen[place] || decides_shape_or_place(node, slot)))
        chosen[*producer] = true;
    }
  }
  return chosen;
}

}  // namespace

bool is_outside_segments(const Node& node, int opset) {
  return !is_in_reference(node, opset) || has_subgraph(node) || is_nondeterministic(node) ||
         node_kind(node) == OperatorKind::kRecurrent;
}

Ints segment_ends(const Values& values) { return SegmentPlanner(values).plan(); }

Ints segment_nodes(int64_t end, const Values& taps) {
  Ints nodes = taps.ancestors(reads_of(taps.graph().nodes[end]), Values::Extent::kUpToKnown);
  nodes.push_back(end);
  return nodes;
}

NamedTensors inferred_values(const Values& known) {
  const Graph& graph = known.graph();
  const std::vector<bool> is_evaluated = nodes_of_settings(known);
  NamedTensors values;
  for (size_t place = 0; place < graph.nodes.size(); ++place) {
    const Node& node = graph.nodes[place];
    ValueInfos inputs;
    bool has_all = true;
    for (const std::string& name : reads_of(node)) {
      if (const Tensor* value = known.find(name)) values.insert_or_assign(name, *value);
      const auto found = values.find(name);
      has_all = has_all && found != values.end();
      if (has_all) inputs.emplace(name, ValueInfo::of(found->second));
    }
    // Taps after a recurrent layer need their types too, or ONNX's checker refuses the model.
    const bool is_recurrent = node_kind(node) == OperatorKind::kRecurrent;
    if (!has_all || (is_outside_segments(node, graph.opset) && !is_recurrent)) continue;
    try {
      if (is_evaluated[place]) {
        evaluate_node(node, graph, values);
        continue;
      }
      const std::vector<ValueInfo> results = infer_node(node, graph, inputs);
      for (size_t slot = 0; slot < std::min(results.size(), node.outputs.size()); ++slot) {
        if (node.has_output(slot))
          values.emplace(node.outputs[slot],
                         Tensor::placeholder(results[slot].type, results[slot].shape));
      }
    } catch (const Error&) {
      continue;  // its shape depends on data that is not known
    }
  }
  return values;
}

}  // namespace opdiff
