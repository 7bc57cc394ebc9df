#pragma once

#include "fuzz/case/as_line.h"
#include "fuzz/case/tflite_builder.h"
#include "fuzz/ops/registry.h"

// What the stages of TFLite's builtins share. Each has a `draw` of its own, and a family is a list
// of them.
namespace opdiff {

inline const std::vector<ElementType> kQuantizedTypes{ElementType::kInt8, ElementType::kUint8,
                                                      ElementType::kInt16};

// The stage for one node of the operator, such as tfl.mirror_pad for "tfl.MIRROR_PAD".
StageKind builtin_stage(std::string_view op_type, std::string_view family, Keys keys,
                        BuildStage<TfliteBuilder> build, decltype(StageKind::draw) draw);
// The name of the stage's operator, as TfliteBuilder takes it.
std::string_view builtin_of(const Stage& stage);

// The family of all stages that name it. It also draws the stages `others`, which have no family
// since a default campaign puts them beside its operators.
Family builtin_family(std::string_view name, const Words& others = {});
// Draws a case of one of these stages.
std::function<Spec(Draw&)> builtin_drawer(std::vector<const StageKind*> kinds);
// A valid case of one stage, with one of these types. Empty if the operator takes none of them.
std::optional<Spec> draw_builtin_case(Draw& draw, const StageKind& kind,
                                      const std::vector<ElementType>& types);

// Throws unless the case has ordinary float32 or quantised values.
void require_numbers(const TfliteBuilder& builder, const std::string& x);
// Whether the case has int32 or int64 data, which has no scale.
bool has_plain_integers(const TfliteBuilder& builder);
// As require_numbers, for an operator that takes those too.
void require_numbers_or_integers(const TfliteBuilder& builder, const std::string& x);
// A count that is 1 unless it is given.
Key count_key(std::string_view name, KeyRole role);
void draw_any_shape(Draw& draw, ElementType type, Stage& stage);
void draw_fused_activation(Draw& draw, Stage& stage);
// Adds a cause for ignoring each attribute that the stages have a key for.
void add_ignored_options(Hypotheses& faults, std::span<const StageKind> stages);

}  // namespace opdiff
