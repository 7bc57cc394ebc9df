#pragma once

#include "reference_ops/core/wiring.h"
#include "targets/case.h"

namespace opdiff {

class Values;

// Makes some nodes of a user's model into a piece: a model of their own, fed with what really
// reaches them. Nodes are given by their places, in order. A piece costs time by its own size, not
// by the model's.
class PieceCutter {
 public:
  // The graph must outlive this.
  explicit PieceCutter(const Graph& graph);

  [[nodiscard]] const Wiring& wiring() const { return wiring_; }
  // The names of the values that enter and leave these nodes.
  [[nodiscard]] Strings border_of(const Ints& nodes) const;
  // Cuts a piece without writing its file. Its outputs are `outputs`, or else all its values that
  // the rest of the graph uses. Empty if a value that it reads is unknown.
  [[nodiscard]] std::optional<Case> cut_with_known(const Ints& nodes, const Values& values,
                                                   const Strings& outputs = {}) const;
  // The same, but it first captures the values that it needs, and writes the file.
  std::optional<Case> cut(const Ints& nodes, Values& values, const Strings& outputs = {}) const;

 private:
  using Ports = std::map<std::string_view, const Port*>;
  struct Border {
    Strings entering;
    Strings leaving;
  };

  [[nodiscard]] Border find_border(const Ints& nodes) const;
  [[nodiscard]] Port port_for(const Ports& declared, const std::string& name,
                              const Tensor* value) const;

  const Graph& graph_;
  Wiring wiring_;
  Ports inputs_;
  Ports outputs_;
};

// A key that is equal for pieces that differ only in names, and in the values of their inputs and
// weights.
std::string structure_of(const Case& piece);

}  // namespace opdiff
