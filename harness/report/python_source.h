#pragma once

#include "targets/case.h"

// Tensors and models as Python source, for NumPy (as `np`) and onnx.
namespace opdiff {

// A script in the making. Its functions throw an Error if a value is too large to write out.
class PythonSource {
 public:
  // Marks a place in brackets at which a long line may be broken.
  static constexpr char kBreak = '\t';

  void add_import(const std::string& line);
  void add(const std::string& lines);

  // Expressions that keep every bit.
  std::string dtype(ElementType type);
  std::string array(const Tensor& tensor);
  std::string arrays(const std::vector<std::pair<std::string, Tensor>>& named);  // a dict

  // Adds lines that set `model` to the bytes of the case's file. Returns true if they build it node
  // by node, and false if they only decode it.
  bool add_model(const Case& test);

  [[nodiscard]] bool needs_onnx() const;
  [[nodiscard]] std::string text() const;

 private:
  std::string attribute(const Attribute& value);
  void add_graph(const Graph& graph);
  void add_bytes(const std::string& bytes);

  std::set<std::string> modules_{"import numpy as np"};
  std::map<std::string, std::set<std::string>> names_;  // by "from MODULE import "
  Strings lines_;
};

std::string python_float(double value);
std::string python_tuple(const Ints& values);

}  // namespace opdiff
