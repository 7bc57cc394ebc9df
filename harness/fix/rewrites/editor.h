#pragma once

#include "harness/model/values.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {

// Replaces one node of a graph, in either format. It evaluates each new node as it comes, so shapes
// are always at hand. Every function throws an Error that says why the rewrite does not apply.
class GraphEditor {
 public:
  // `serial` numbers the new nodes and values, and must be shared by all edits of one model.
  GraphEditor(const Graph& graph, int64_t place, Values& values, int64_t& serial);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] bool is_onnx() const { return graph_.format == Format::kOnnx; }
  [[nodiscard]] const Node* producer(const std::string& name) const;
  [[nodiscard]] std::vector<const Node*> readers(const std::string& name) const;

  [[nodiscard]] const Tensor& value(const std::string& name) const;
  [[nodiscard]] Shape shape(const std::string& name) const { return value(name).shape(); }
  // The value of an operand. Throws if it depends on an input of the model.
  [[nodiscard]] const Tensor& fixed(const std::string& name) const;
  // The node with the values that reach it, in the form that the reference's functions take.
  [[nodiscard]] Invocation invocation(const Node& node) const;

  std::string constant(Tensor value);
  std::string list(const Ints& values);
  std::string number(double value, const std::string& like);
  // A new name for a result that is like the `old` one, but has its axes in the order of `perm`.
  std::string like(const std::string& old, const Ints& perm);
  // Adds a node, and returns the names of its results. `op` is given without the prefix "tfl.". In
  // TFLite, the results get the first input's type and quantisation.
  Strings add_many(std::string_view op, Strings inputs, Attributes attributes, size_t results);
  std::string add(std::string_view op, Strings inputs, Attributes attributes = {});
  // Adds an elementwise node in either format, by the name that ONNX has for it.
  std::string apply(std::string_view onnx_op, Strings inputs);
  std::string reshape(const std::string& x, const Shape& shape);
  std::string transpose(const std::string& x, const Ints& perm);
  std::string gather(const std::string& x, int64_t axis, const Ints& picks);
  Strings split(const std::string& x, int64_t axis, const Ints& lengths);
  std::string concat(const Strings& parts, int64_t axis);

  // The new value takes the place, and the name, of an old one. An empty name is passed over.
  void give(const std::string& old, const std::string& fresh);
  // Replaces the node with a copy that has other inputs or attributes.
  void replace_with(Node changed);
  void remove(const Node& other) { removed_.insert(other.origin); }
  // These two change the model's own inputs and outputs.
  void make_input(const std::string& old, const std::string& name);
  void replace_output(const std::string& old, const std::string& fresh);

  struct Result {
    Graph graph;
    Strings interface_changes;
  };
  Result finish() &&;

 private:
  std::string fresh_name(std::string_view what);
  void drop_what_is_unused(Strings candidates);

  Graph graph_;
  Wiring wiring_;
  Node node_;
  Values& values_;
  int64_t& serial_;
  std::vector<Node> added_;
  std::set<int64_t> removed_;  // by origin
  std::map<std::string, std::string> renamed_;
  std::map<std::string, std::string> rewired_;
  Strings interface_changes_;
};

}  // namespace opdiff
