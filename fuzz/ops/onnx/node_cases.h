#pragma once

#include "fuzz/case/as_line.h"
#include "fuzz/case/key_parts.h"
#include "fuzz/case/traits.h"
#include "fuzz/ops/onnx/operand_types.h"
#include "fuzz/ops/registry.h"
#include "reference_ops/core/collections.h"

// What the stages of single ONNX nodes share. Each operator is a stage and a family under its own
// name in lower case, and belongs to the group that its definition names.
namespace opdiff {

// A case of one node, while it is drawn. The type, the opset, the style of values and the
// attributes that have choices are drawn already. If the builder refuses it, another is drawn.
struct NodeDraw {
  Draw& draw;
  ElementType type;
  int opset;
  std::string_view values;
  Stage stage;

  [[nodiscard]] std::string_view op_type() const { return stage.kind().op_type; }
  [[nodiscard]] bool has_key(std::string_view key) const { return find_key(stage.keys(), key); }
  // These draw a key and return its value. The axis may be written from the end.
  Shape shape(const Ints& ranks = {1, 2, 2, 3, 3, 4, 4, 5}, int64_t elements = 2000);
  int64_t axis(int64_t rank);
  // Sets the flag in that share of cases, if the stage has it.
  void flag(std::string_view key, int64_t percent);
};

// Adds the stage's node with these inputs and further attributes, once the operator is known to
// take the data `x`. Outputs after the first become outputs of the model.
std::string add_node(Builder& builder, const Stage& stage, const std::string& x, Strings inputs,
                     Attributes attributes = {}, size_t outputs = 1);
std::string add_node_of_one_input(Builder& builder, const Stage& stage, const std::string& x);

// The styles of values that suit an operator. Wide integers are drawn apart from these.
inline const Words kMovedValues{"special", "count", "large"};
inline const Words kComputedValues{"grid", "large", "sparse", "negative", "positive", "wide"};
inline const Words kRankedValues{"grid", "grid", "sparse", "negative", "large", "offset"};

struct NodeCases {
  Words op_types;
  Keys keys{};  // beside the attributes of the newest opset, or in place of those of their names
  BuildStage<Builder> build = add_node_of_one_input;
  void (*draw)(NodeDraw& node) = nullptr;  // null: any shape
  // Null if its keys are only attributes. Otherwise a stage without it stands for no user's node.
  decltype(StageKind::read_node) read_node = nullptr;
  decltype(StageKind::observe) observe = nullptr;
  decltype(StageKind::simplify) simplify = nullptr;
  Words values = kMovedValues;
  size_t weight = 3;
  Words never_exported{};
  Words unused_attributes{};  // they get no key, since `build` sets them or leaves them out
};

// Adds the stages, families and common faults. Returns the stages, for any further hooks.
std::span<StageKind> add_node_cases(OperatorCases& cases, const NodeCases& node);

// The value of the key `axis`, or else its default, counted from 0.
int64_t axis_of(const Stage& stage, int64_t rank);
// A list of int64, which reaches the node as params= says.
std::string add_list(Builder& builder, std::string_view name, const Ints& values);
std::string add_scalar(Builder& builder, std::string_view name, ElementType type, double value);
// For each element of `shape`, a number from 0 to below `limit`.
Ints random_below(const Builder& builder, std::string_view key, const Shape& shape, int64_t limit);
// Throws if the value has an infinity or a NaN, since backends owe nothing for those.
std::string require_finite(const Builder& builder, const std::string& y);
void require_not_empty(const Builder& builder, const std::string& x);
// For a result whose shape depends on values: a model that declares that shape takes one call.
void require_one_call_or_symbolic_shapes(const Builder& builder);

// An integer attribute that is no switch.
Key number_key(std::string_view name, std::string implied = "0",
               KeyRole role = KeyRole::kAttribute);
// The key `second`, which says whether the other operand is a parameter or a run-time input.
Key second_key(const Words& choices = {"parameter", "input"});
// The keys `other` and `other_rank`, and the shape that they give to a second operand.
Keys other_shape_keys();
Shape other_shape(const Stage& stage, const Shape& in);
// Draws them, and may give `shape` axes of length 1 that the other operand fills.
void draw_other_shape(NodeDraw& node, Shape shape, bool may_grow);
void read_other_shape(const Shape& own, const Shape& other, Stage& stage);
void simplify_other_shape(const Editor& editor, const Shape& in, const Shape& out);

// For StageKind::repair: the last two axes get the same length.
void make_square(Stage& stage);

// Records where the key `axis` lies, and how long it is.
void observe_axis(const Observer& observer, const Stage& stage, const Shape& in, const Shape& out);
// Suspects that the node computes the other operator.
void add_computed_as(Hypotheses& faults, std::string_view op_type, std::string_view other);

}  // namespace opdiff
