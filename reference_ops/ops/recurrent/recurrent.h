#pragma once

#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {

// These functions give Y, Y_h and (for an LSTM) Y_c. TFLite's LSTMs use them too.

// The operands are points, and so are the correctly rounded results.
std::vector<Intervals> evaluate_recurrence(const Recurrence& op, const RecurrentOperands& operands,
                                           bool definition_only);
// `observed` is a backend's own Y, or empty.
std::vector<Intervals> bound_recurrence(const Recurrence& op, const RecurrentOperands& operands,
                                        const ErrorModel& model,
                                        const std::vector<double>& observed,
                                        const std::vector<double>& steps = {});

std::vector<double> values_of(std::span<const Interval> points);

}  // namespace opdiff
