#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace opdiff {

// A model's local functions. The model must outlive this.
class LocalFunctions {
 public:
  explicit LocalFunctions(const onnx::ModelProto& model);

  // The function that the node calls, found by domain, name and overload. Null if it calls none.
  [[nodiscard]] const onnx::FunctionProto* called_by(const onnx::NodeProto& node) const;
  // The nodes of the function that `call` calls, under their own names. References to attributes
  // are replaced by the caller's, or by the function's defaults. An input that is left out is no
  // input of the graph.
  [[nodiscard]] onnx::GraphProto body_of(const onnx::NodeProto& call) const;
  // Puts the bodies in place of all calls, in subgraphs too.
  void expand(onnx::GraphProto& graph) const;
  // Throws if expanding the calls would never end, or would give too many nodes.
  void check_calls(const onnx::GraphProto& graph) const;

 private:
  struct Function {
    const onnx::FunctionProto* proto;
    std::vector<onnx::AttributeProto> defaults;
  };
  struct Expansion;

  [[nodiscard]] const Function* find(const onnx::NodeProto& node) const;

  std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
};

// Adds a function to the model that only this call uses. `body` is an edit of body_of(call).
void call_own_function(onnx::NodeProto& call, const onnx::GraphProto& body,
                       onnx::ModelProto& model);

}  // namespace opdiff
