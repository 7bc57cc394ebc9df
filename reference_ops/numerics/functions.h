#pragma once

#include "reference_ops/numerics/error_model.h"

// Enclosures of the smooth activations, as an implementation under `model` may compute them.
namespace opdiff {

// For any non-decreasing function that libm computes. It is allowed the error of an activation.
Interval increasing(Interval x, const ErrorModel& model, double (*function)(double));

Interval sigmoid(Interval x, const ErrorModel& model);
Interval tanh(Interval x, const ErrorModel& model);
Interval expm1(Interval x, const ErrorModel& model);
Interval softplus(Interval x, const ErrorModel& model);
Interval softsign(Interval x, const ErrorModel& model);

}  // namespace opdiff
