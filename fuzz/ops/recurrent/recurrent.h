#pragma once

#include "fuzz/faults/hypothesis.h"
#include "fuzz/generate/family.h"
#include "fuzz/translate/translate.h"
#include "reference_ops/ops/recurrent/recurrence.h"

// The parts of recurrent_cases().
namespace opdiff {

constexpr int64_t kMaxLayers = 8;  // of one stage

inline const OpTypes kRecurrentOps{"LSTM", "GRU", "RNN"};

// These two are for an ONNX stage.
inline Cell cell_of(const Stage& stage) { return cell_of(stage.kind().op_type).value(); }
inline Strings default_activations(const Stage& stage) {
  return default_activations(cell_of(stage));
}

std::string add_recurrent(Builder& builder, const Stage& stage, const std::string& x);
std::string add_tflite_lstm(TfliteBuilder& builder, const Stage& stage, const std::string& x);
std::string add_tflite_gru(TfliteBuilder& builder, const Stage& stage, const std::string& x);
// Throws unless TFLite can run a layer of these sizes on the case's data.
void check_tflite_layer(const TfliteBuilder& builder, const Stage& stage, const std::string& x);

void read_recurrent_node(const NodeWithValues& source, Stage& stage);
void read_tflite_lstm_node(const NodeWithValues& source, Stage& stage);
Twin recurrent_as_tflite(const StageInCase& own);
Twin recurrent_as_onnx(const StageInCase& own);

void observe_recurrent(const Observer& observer, const Stage& stage, const Shape& in,
                       const Shape& out);
void simplify_recurrent(const Editor& editor, const Shape& in, const Shape& out);
void vary_recurrent(const Editor& editor);
// The rows that a batch gains have the full length.
void follow_batch(Stage& stage, size_t axis, int64_t before, int64_t length);
void repair_recurrent(Stage& stage);

std::vector<Family> recurrent_families();
// `input.shape` is [t, batch, input], whichever layout is drawn.
Stage draw_recurrent(Draw& draw, std::string_view op, const StageInput& input, int64_t hidden);
Stage draw_tflite_lstm(Draw& draw, const StageInput& input, int64_t hidden);
Stage draw_tflite_gru(Draw& draw, const StageInput& input, int64_t hidden);

Hypotheses recurrent_faults();
Hypotheses activation_faults();
Hypotheses tflite_lstm_faults();

}  // namespace opdiff
