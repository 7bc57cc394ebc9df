#pragma once

#include <climits>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "reference_ops/core/graph.h"
#include "reference_ops/numerics/bound.h"
#include "reference_ops/schema/operand_roles.h"
#include "reference_ops/schema/readings.h"

// The definition of an operator, and what its functions are given.
namespace opdiff {

struct Operator;

struct EvaluationOptions {
  Readings readings{};
  // Skips the fast path. Tests use this to show that both paths give the same bits.
  bool definition_only = false;
  // When unset, it is litert, or tflm for what LiteRT cannot run.
  std::optional<Profile> profile{};
};

// One node with its inputs. The counts of inputs and outputs are already checked. Errors call an
// input by its name in the operator's definition.
struct Invocation {
  const Node& node;
  const Graph& graph;
  int opset;
  const EvaluationOptions& options;
  std::vector<const Tensor*> inputs;  // null where left out

  [[nodiscard]] bool reads(const Reading& reading) const { return options.readings.has(reading); }
  [[nodiscard]] const Tensor* optional_input(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
  // Each throws if the input is left out.
  [[nodiscard]] const Tensor& input(size_t slot) const;
  [[nodiscard]] const Tensor& input(size_t slot, std::string_view name_in_errors) const;
  // The elements of a 1-D int32 or int64 input.
  [[nodiscard]] Ints list_input(size_t slot) const;
  // The same for an optional list that older opsets give as an attribute of the same name.
  [[nodiscard]] std::optional<Ints> list_parameter(size_t slot) const;
};

// One node with the bounds of its inputs. `call` holds each input's nominal value.
struct BoundInvocation {
  const Invocation& call;
  std::vector<const Bound*> inputs;
  const Precision& precision;
  std::vector<const Tensor*> observed{};  // the backend's own outputs; null where not known
  // The quantisation step of each output, where an NPU may round to it between time steps.
  std::vector<double> steps{};

  // The backend's output, or null unless it is known and has this type and shape.
  [[nodiscard]] const Tensor* observed_as(size_t slot, ElementType type, const Shape& shape) const {
    const Tensor* tensor = slot < observed.size() ? observed[slot] : nullptr;
    return tensor && tensor->type() == type && tensor->shape() == shape ? tensor : nullptr;
  }

  [[nodiscard]] ErrorModel model() const {
    return ErrorModel::of(call.inputs.at(0)->type(), precision);
  }
};

// What an operator does with its data. No kind is 0, so the registry can refuse a forgotten one.
enum class OperatorKind {
  kCopy = 1,       // moves elements to places that do not depend on their values
  kSelect,         // picks among elements by their values, as Max does
  kElementwise,    // computes each result from one element of each input
  kConvert,        // changes the element type
  kSumOfProducts,  // weighs and adds elements, as MatMul and linear Resize do
  kReduction,      // adds elements along axes
  kRecurrent,
  kConstant,  // reads no data: its result follows from attributes and shapes
  kControl,   // runs subgraphs
};

enum class Arity { kRequired, kOptional, kVariadic };

struct InputRule {
  std::string_view name;
  OperandRole role;
  Arity arity = Arity::kRequired;  // only the last input can be variadic
  int since = 1;                   // before this opset, it is an attribute of the same name
};

// How the entries of an attribute go with the axes of the first input.
enum class AttributeLayout {
  kScalar,
  kPerAxis,
  kPerSpatialAxis,  // one for each axis after the batch and the channels
  kSpatialPairs,    // the begins of all spatial axes, and then their ends
  kList,
};

struct AttributeRule {
  std::string_view name;
  int since = 1;
  int until = INT_MAX;  // the last opset that has it
  // Absent if the attribute is required, has `choices`, or has a default that depends on the node.
  std::optional<Attribute> default_value{};
  std::vector<std::string_view> choices{};  // the words that it may be; the first is the default
  AttributeLayout layout = AttributeLayout::kScalar;
};

constexpr size_t kAnyNumber = SIZE_MAX;

// All that the project knows of an operator, but for how to generate its cases. The registry
// refuses a definition without a family, a kind, `infer`, `evaluate`, or a `bound` that it needs.
struct Operator {
  std::string_view op_type;
  int since = 1;
  // The word that `--op` takes. An ONNX operator and its TFLite counterpart share it.
  std::string_view family{};
  OperatorKind kind{};
  std::vector<InputRule> inputs{};  // as the newest opset has them
  size_t max_outputs = 1;
  std::vector<AttributeRule> attributes{};  // in TFLite, named like the fields of its options
  std::vector<const Reading*> readings{};

  // Checks the node, and gives the types and shapes of its results, as Tensor::placeholder makes
  // them. Any input may be a placeholder too, so it must read the elements of settings only.
  std::function<Tensors(const Invocation&)> infer{};
  // The reference's results.
  std::function<Tensors(const Invocation&)> evaluate{};
  // What a correct backend may return. An operator of kind kCopy or kConstant has none, since the
  // interpreter finds out where the elements of its kMoved inputs go. The exception is one that
  // requantises those inputs that are not quantised like its output.
  std::function<Bounds(const BoundInvocation&)> bound{};

  // Whether this node is of kind kCopy although its operator is not, as a nearest Resize is.
  bool (*only_copies)(const Node&) = nullptr;
  // Whether a quantiser gives the result the scale and zero point of the first input.
  bool keeps_quantization = false;
  // Whether a backend's coarse arithmetic may be named as the cause of a wrong result, if the kind
  // is one that computes. Where little is rounded, a wider bound would excuse faults of logic.
  bool has_precision_causes = true;

  // The rule of an input. The last rule also stands for any inputs after it.
  [[nodiscard]] const InputRule& input(size_t slot) const {
    return inputs.at(std::min(slot, inputs.size() - 1));
  }
  [[nodiscard]] size_t max_inputs() const {
    return !inputs.empty() && inputs.back().arity == Arity::kVariadic ? kAnyNumber : inputs.size();
  }
  // Null if the operator has no such attribute in any opset.
  [[nodiscard]] const AttributeRule* find_attribute(std::string_view name) const;
};

using Operators = std::vector<Operator>;

// Completes the definition of an operator of kind kCopy. Its `evaluate` is also its `infer`, since
// the copying functions of core/gather.h turn a placeholder into a placeholder.
Operator copying(Operator op);

// The default in the definition of the node's operator. It is a bug to ask where there is none.
const Attribute& default_of(const Node& node, std::string_view attribute);

// The attribute as the node gives it, or else its default.
template <class T>
const T& attribute_of(const Node& node, std::string_view attribute) {
  const T* given = node.find<T>(attribute);
  return given ? *given : std::get<T>(default_of(node, attribute));
}

// Whether an integer attribute, or else its default, is other than 0.
inline bool flag_of(const Node& node, std::string_view attribute) {
  return attribute_of<int64_t>(node, attribute) != 0;
}

// The position of a string attribute's value among its rule's choices, or among the given ones. It
// is 0 if the node leaves the attribute out.
int choice(const Node& node, std::string_view attribute);
int choice(const Node& node, std::string_view attribute,
           const std::vector<std::string_view>& choices);

void require_type(const Tensor& tensor, std::string_view name,
                  std::initializer_list<ElementType> allowed);
// These take the floats of 16 bits or more. A number may also be an integer.
void require_float(const Tensor& tensor, std::string_view name);
void require_number(const Tensor& tensor, std::string_view name);
void require_same_type(const Tensor& a, std::string_view a_name, const Tensor& b,
                       std::string_view b_name);
// `since` is the first opset that allows the tensor's type, or INT_MAX if none does.
void require_type_since(const Tensor& tensor, int since, int opset);

}  // namespace opdiff
