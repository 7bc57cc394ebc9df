#pragma once

#include "harness/model/values.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

// Why a rewrite is refused that would not hold at other values of a symbolic length.
constexpr std::string_view kNeedsFixedLengths =
    "it would hold only for these lengths; --shape allows that";

// What all edits of one graph share.
struct EditContext {
  Values& values;
  int64_t& serial;  // numbers the new nodes and values of the whole model, so that names are unique
  // The same graph with other symbolic lengths, which a rewrite must suit too. May be null.
  Values* other_shapes = nullptr;
  // Whether a node is among those that fail together, or has been added for them.
  std::function<bool(const Node&)> is_suspect = [](const Node&) { return true; };
};

// Replaces one node of a graph, in either format. It evaluates each new node as it comes, so shapes
// are always at hand. Every function throws an Error that says why the rewrite does not apply.
class GraphEditor {
 public:
  GraphEditor(const Graph& graph, int64_t place, EditContext context);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] bool is_onnx() const { return graph_.format == Format::kOnnx; }
  [[nodiscard]] const Node* producer(const std::string& name) const;
  [[nodiscard]] std::vector<const Node*> readers(const std::string& name) const;
  [[nodiscard]] bool is_suspect(const Node* node) const {
    return node && context_.is_suspect(*node);
  }

  [[nodiscard]] const Tensor& value(const std::string& name) const;
  [[nodiscard]] Shape shape(const std::string& name) const { return value(name).shape(); }
  [[nodiscard]] bool is_fixed(const std::string& name) const { return values_.is_fixed(name); }
  // Whether the file stores the value, and no input may replace it.
  [[nodiscard]] bool is_constant(const std::string& name) const {
    return graph_.constants.contains(name) && !has_port(graph_.inputs, name);
  }
  // The value of an operand. Throws if it depends on an input of the model.
  [[nodiscard]] const Tensor& fixed(const std::string& name) const;
  // False if the length of that axis follows from a symbolic one.
  [[nodiscard]] bool has_fixed_length(const std::string& name, int64_t axis) const;
  // The node with the values that reach it, in the form that the reference's functions take.
  [[nodiscard]] Invocation invocation(const Node& node) const;

  std::string constant(Tensor value, Quantization quantization = {});
  std::string list(const Ints& values);
  std::string number(double value, const std::string& like);
  // A new name for a result that is like the `old` one, but has its axes in the order of `perm`.
  std::string like(const std::string& old, const Ints& perm);
  // Adds a node, and returns the names of its results. `op` is given without the prefix "tfl.". In
  // TFLite, the results get the first input's type and quantisation.
  Strings add_many(std::string_view op, Strings inputs, Attributes attributes, size_t results);
  std::string add(std::string_view op, Strings inputs, Attributes attributes = {});
  // These two add a TFLite node whose results have the type and quantisation of `result`.
  Strings add_many_as(const Declaration& result, std::string_view op, Strings inputs,
                      Attributes attributes, size_t results);
  std::string add_as(const Declaration& result, std::string_view op, Strings inputs,
                     Attributes attributes = {});
  // Adds a node of the edited one's operator, whose result is quantised like that one's.
  std::string add_variant(Strings inputs, Attributes attributes);
  // Adds an elementwise node in either format, by the name that ONNX has for it.
  std::string apply(std::string_view onnx_op, Strings inputs);
  std::string reshape(const std::string& x, const Shape& shape);
  // Reshapes a list so that it broadcasts along axis 1 of `data`.
  std::string along_channels(const std::string& list, const std::string& data);
  std::string transpose(const std::string& x, const Ints& perm);
  std::string gather(const std::string& x, int64_t axis, const Ints& picks);
  // Reverses the first axis, in ONNX.
  std::string reverse(const std::string& x);
  Strings split(const std::string& x, int64_t axis, const Ints& lengths);
  // Splits an axis evenly. The parts of a constant are constants.
  Strings equal_parts(const std::string& x, int64_t axis, int64_t count);
  std::string concat(const Strings& parts, int64_t axis);
  // In these, `amounts` has one entry for the start of each axis, and then one for each end.
  std::string pad(const std::string& x, const Ints& amounts, double value);
  std::string crop(const std::string& x, const Ints& amounts);

  // A name for an input of a subgraph, with a value that it could have.
  std::string parameter(Tensor example);
  // The nodes that `write` adds go into an ONNX subgraph, and it returns that graph's outputs.
  // Constants stay outside.
  Subgraph subgraph(const Strings& parameters, const std::function<Strings()>& write);

  // The new value takes the place, and the name, of an old one. An empty name is passed over.
  void give(const std::string& old, const std::string& fresh);
  // Replaces the node with a copy that has other inputs or attributes.
  void replace_with(Node changed);
  // Keeps the node as it is in the file, but for its inputs.
  void rewire(Strings inputs);
  void remove(const Node& other) { removed_.insert(other.origin); }
  // These three change the model's own inputs and outputs.
  void make_input(const std::string& old, const std::string& name);
  void replace_output(const std::string& old, const std::string& fresh);
  void add_output(const std::string& name);

  struct Result {
    Graph graph;
    Strings interface_changes;
    bool needs_fixed_lengths;  // a new input or output has the lengths of this run
  };
  Result finish() &&;

 private:
  std::string fresh_name(std::string_view what);
  // Null if nothing can compute the value at the other lengths.
  [[nodiscard]] const Tensor* at_other_lengths(const std::string& name) const;
  // An ONNX port that has the lengths of the value that are fixed.
  [[nodiscard]] Port port_for(const std::string& name) const;
  void drop_what_is_unused(Strings candidates);

  Graph graph_;
  Wiring wiring_;
  Node node_;
  EditContext context_;
  Values& values_;
  std::vector<Node> added_;
  std::set<int64_t> removed_;  // by origin
  std::map<std::string, std::string> renamed_;
  std::map<std::string, std::string> rewired_;
  Strings interface_changes_;
  bool needs_fixed_lengths_ = false;
};

}  // namespace opdiff
