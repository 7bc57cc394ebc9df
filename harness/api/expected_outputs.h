#pragma once

#include "harness/api/model_session.h"

// `check --expect`: the outputs of the source framework.
namespace opdiff::api {

// By the output's place, with a value for each call.
using ExpectedOutputs = std::map<size_t, Tensors>;

// Each argument is NAME=FILE. Throws unless the user gave the inputs that the values belong to.
ExpectedOutputs read_expected_outputs(const Strings& arguments, const ModelEntry& entry);

// Compares them with the model's, and adds the result to the report and to its verdict.
void judge_export(const ExpectedOutputs& expected, const ModelOptions& options,
                  const ModelSession& session, CheckReport& report);

}  // namespace opdiff::api
