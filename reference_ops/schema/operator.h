#pragma once

#include <climits>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "reference_ops/core/graph.h"
#include "reference_ops/numerics/bound.h"
#include "reference_ops/schema/readings.h"

namespace opdiff {

struct EvaluationOptions {
  Readings readings{};
  // Skips the fast path. The bits are the same: this is how tests show it.
  bool definition_only = false;
  // Unset: litert, and tflm for what LiteRT cannot run.
  std::optional<Profile> profile{};
};

// One node with its inputs. The counts of inputs and outputs are already checked.
struct Invocation {
  const Node& node;
  const Graph& graph;
  int opset;
  const EvaluationOptions& options;
  std::vector<const Tensor*> inputs;  // null where left out

  [[nodiscard]] bool reads(Reading reading) const { return options.readings.has(reading); }
  [[nodiscard]] const Tensor* optional_input(size_t slot) const {
    return slot < inputs.size() ? inputs[slot] : nullptr;
  }
  [[nodiscard]] const Tensor& input(size_t slot, std::string_view name) const;
  // A 1-D int32 or int64 input.
  [[nodiscard]] Ints list_input(size_t slot, std::string_view name) const;
  // A list that is an attribute before `input_since`, and an input from then on.
  [[nodiscard]] std::optional<Ints> list_parameter(size_t slot, std::string_view name,
                                                   int input_since) const;
};

// The same, for bounding. `call` holds each input's typical value.
struct BoundInvocation {
  const Invocation& call;
  std::vector<const Bound*> inputs;
  const Precision& precision;
  std::vector<const Tensor*> observed{};  // the backend's own outputs; null where not known

  std::vector<double> steps{};  // of each output, where an NPU may round to it between time steps

  // Null unless it is known, and has this type and shape.
  [[nodiscard]] const Tensor* observed_as(size_t slot, ElementType type, const Shape& shape) const {
    const Tensor* tensor = slot < observed.size() ? observed[slot] : nullptr;
    return tensor && tensor->type() == type && tensor->shape() == shape ? tensor : nullptr;
  }

  [[nodiscard]] ErrorModel model() const {
    return ErrorModel::of(call.inputs.at(0)->type(), precision);
  }
};

struct AttributeRule {
  std::string_view name;
  int since = 1;
  int until = INT_MAX;  // the last opset that has it
};

struct Operator {
  std::string_view op_type;
  int since;
  size_t max_inputs;
  size_t max_outputs;
  std::vector<AttributeRule> attributes;
  Tensors (*evaluate)(const Invocation&);
  // Null for an operator that only copies elements of `data_inputs` inputs, from `first_data` on.
  Bounds (*bound)(const BoundInvocation&) = nullptr;
  size_t data_inputs = 1;
  size_t first_data = 0;
};

using Operators = std::vector<Operator>;
constexpr size_t kAnyNumber = SIZE_MAX;

void require_type(const Tensor& tensor, std::string_view name,
                  std::initializer_list<ElementType> allowed);
void require_same_type(const Tensor& a, std::string_view a_name, const Tensor& b,
                       std::string_view b_name);
void require_type_since(const Tensor& tensor, int since, int opset);

// The position of a string attribute's value in `choices`. The first is the default.
int choice(const Node& node, std::string_view attribute,
           const std::vector<std::string_view>& choices);

}  // namespace opdiff
