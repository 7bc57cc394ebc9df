#pragma once

#include <variant>

#include "fuzz/case/keys.h"

namespace opdiff {

class Builder;
class Draw;
class Editor;
class TfliteBuilder;
struct NodeWithValues;
struct Observer;
struct StageInCase;

// Adds the stage's nodes, which read the value `x`. Returns the value that the next stage reads.
template <class FormatBuilder>
using BuildStage = std::string (*)(FormatBuilder& builder, const Stage& stage,
                                   const std::string& x);

// How a stage that reads a sequence lays it out.
struct SequenceForm {
  bool batch_first = false;
  bool is_one_step = false;  // it has no axis of time
};

// All that is particular to one kind of stage in a case line. The code outside fuzz/ops reads these
// records, and names no operator. Each function after `build` may be null: the generic code then
// goes by the keys alone.
struct StageKind {
  std::string name;
  // The family that its cases count for. Empty if it only stands beside other stages.
  std::string family{};
  // The operator, if the stage can stand for one node of a user's model.
  std::string_view op_type{};
  bool is_deprecated = false;  // its findings are listed under its successor
  Keys keys{};
  std::variant<BuildStage<Builder>, BuildStage<TfliteBuilder>> build;
  // Draws the keys of a case that is this stage alone. Without it, its family's generator does so.
  void (*draw)(Draw& draw, ElementType type, Stage& stage) = nullptr;
  // Sets the keys that are neither the input's shape nor attributes of the same name.
  void (*read_node)(const NodeWithValues& node, Stage& stage) = nullptr;
  // False if its keys cannot be worked out from a node, although it has an operator.
  bool reads_nodes = true;

  // Set for a stage whose input is given by t, batch and input, and not by shape.
  SequenceForm (*sequence_form)(const Stage& stage) = nullptr;
  // The opset of a line that names none, where the usual one would not do.
  std::optional<int> (*default_opset)(ElementType type) = nullptr;
  // The feature that the stage is by itself, as a key and a value, if its family has several kinds.
  std::pair<std::string_view, std::string_view> form{};

  // Records the facts and sizes that a finding's conditions may speak of.
  void (*observe)(const Observer& observer, const Stage& stage, const Shape& in,
                  const Shape& out) = nullptr;

  // Offers simpler values of its keys, the boldest first.
  void (*simplify)(const Editor& editor, const Shape& in, const Shape& out) = nullptr;
  // Offers other values of its keys, to learn which of them a fault needs.
  void (*vary)(const Editor& editor) = nullptr;
  // Makes the stage valid again after any edit.
  void (*repair)(Stage& stage) = nullptr;
  // Adjusts its keys, where one axis of its input changes from `before` to `length`.
  void (*follow_length)(Stage& stage, size_t axis, int64_t before, int64_t length) = nullptr;
  // Takes the place of drop_axis_from_keys, for a stage that moves or removes axes.
  int64_t (*drop_axis)(Stage& stage, int64_t axis, int64_t rank) = nullptr;
  bool has_fixed_rank = false;

  // The stages that compute the same in the other format, if there are any.
  std::optional<std::vector<Stage>> (*twin)(const StageInCase& own) = nullptr;

  // What no exporter writes, each as a key or as `key=value`. The function refuses anything more.
  Words never_exported{};
  bool (*is_exported)(const Stage& stage) = nullptr;
};

std::span<const StageKind> all_stage_kinds();
// Throws if there is none of that name.
const StageKind& stage_kind(std::string_view name);

// The families of the default campaign. A chain counts for the first of these that it holds.
const Words& core_families();
// A chain counts for this family if its stages belong to several, and none is of the core.
constexpr std::string_view kFusionFamily = "fusion";
// The family in the definition of a node's operator. Empty if the reference lacks the operator.
std::string family_of_operator(std::string_view op_type);

}  // namespace opdiff
